#include "io/scanners/catalogue.hpp"

#include <set>

#include "io/images/zarr/zarr_paths.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"

// This is the table of readers. A file goes to the first that recognizes it.
#define RECON_READERS(READER) \
  READER(kNikonReader)        \
  READER(kBrukerReader)       \
  READER(kWaygateReader)      \
  READER(kFlexrayReader)      \
  READER(kRxReader)           \
  READER(kCtsimuReader)       \
  READER(kZeissReader)        \
  READER(kVarianReader)       \
  READER(kElektaReader)       \
  READER(kRtkReader)          \
  READER(kAstraReader)        \
  READER(kHdf5Reader)         \
  READER(kZarrReader)         \
  READER(kDicomReader)

namespace recon::io {

#define RECON_DECLARE_READER(name) extern const Reader name;
RECON_READERS(RECON_DECLARE_READER)

namespace {

#define RECON_READER_ADDRESS(name) &(name),
constexpr std::array kReaders{RECON_READERS(RECON_READER_ADDRESS)};

/// These files belong to no one scanner.
constexpr std::array<OtherFile, 4> kOtherFiles{{
    {".stl", "is a surface"},
    {".raw", "holds raw values, with no size and no geometry"},
    {".nii.gz", "is a volume, with no geometry of source and detector"},
    {".vgi", "is the header of a volume"},
}};

bool can_read(const Reader& reader, const std::filesystem::path& file) {
  return (reader.any_extension || std::ranges::count(reader.extensions, extension_of(file)) > 0) &&
         (reader.recognizes == nullptr || reader.recognizes(file));
}

}  // namespace

std::vector<std::string_view> scanner_extensions() {
  std::set<std::string_view> extensions;
  for (const Reader* reader : kReaders) extensions.insert(reader->extensions);
  return {extensions.begin(), extensions.end()};
}

std::string scanner_format_of(const std::filesystem::path& file) {
  for (const Reader* reader : kReaders) {
    if (can_read(*reader, file)) return std::string(reader->format);
  }
  return "";
}

void read_scanner_file(std::string_view format, ScanSettings& scan) {
  (*std::ranges::find(kReaders, format, &Reader::format))->read(scan);
}

Paths scans_among(const Paths& files) {
  Paths found;
  for (const bool for_exchange : {false, true}) {
    for (const Reader* reader : kReaders) {
      if (reader->for_exchange != for_exchange) continue;
      Paths own;
      std::ranges::copy_if(files, back_inserter(own),
                           [&](const auto& file) { return can_read(*reader, file); });
      if (reader->select_scans != nullptr && !own.empty()) reader->select_scans(own);
      std::ranges::copy(own, back_inserter(found));
    }
    if (!found.empty()) break;
  }
  return found;
}

std::string describe_unread_files(const Paths& files) {
  for (const auto& file : files) {
    if (const std::string words = describe_other_file(file); words.ends_with("cannot read"))
      return fmt::format("{} {}", file.filename().string(), words);
  }
  return "";
}

std::string describe_other_file(const std::filesystem::path& file) {
  if (is_named_as_image(file) || is_zarr(file))
    return "holds images or a volume, with no geometry of source and detector";
  std::vector others(kOtherFiles.begin(), kOtherFiles.end());
  for (const Reader* reader : kReaders) others.insert(others.end(), reader->other_files);
  const std::string name = name_of(file);
  for (const auto& [ending, description] : others) {
    if (name.ends_with(ending)) return std::string(description);
  }
  return "";
}

}  // namespace recon::io
