// A CT series is encoded by the GDCM that ITK bundles. ITK's own writer draws identifiers at random and
// stamps the time, so that no two runs would give the same files.

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <gdcmTrace.h>
#include <gdcmWriter.h>

#include <cstring>
#include <fstream>
#include <map>

#include "io/images/dicom/dicom_header.hpp"
#include "io/volumes/format_sink.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/volume/hash.hpp"

namespace recon::io {
namespace {

/// The identifier is a hash of its subject, under the root for UUIDs.
std::string uid_for(const std::string& subject) {
  __uint128_t number = 0;
  const Digest digest = digest_of(std::as_bytes(std::span(subject)));
  std::memcpy(&number, digest.data(), sizeof(number));
  return fmt::format("2.25.{}", number);
}

/// A decimal string has at most 16 characters a number.
std::string decimals(std::initializer_list<double> numbers) {
  std::vector<std::string> words;
  for (const double number : numbers) {
    std::string& word = words.emplace_back();
    for (int digits = 12; word.empty() || word.size() > 16; --digits)
      word = fmt::format("{:.{}g}", number + 0.0, digits);
  }
  return fmt::format("{}", fmt::join(words, "\\"));
}

class DicomElements {
 public:
  explicit DicomElements(gdcm::DataSet& set) : set_(&set) {}

  void add(DicomTag tag, gdcm::VR kind, std::string_view bytes) {
    std::string padded;
    if (bytes.size() % 2 != 0) bytes = padded = std::string(bytes) + (kind == gdcm::VR::UI ? '\0' : ' ');
    gdcm::DataElement element(gdcm::Tag(tag), 0, kind);
    // For an empty value GDCM would hand memcpy a null pointer.
    element.SetByteValue(bytes.empty() ? nullptr : bytes.data(), static_cast<std::uint32_t>(bytes.size()));
    set_->Insert(element);
  }
  void add(DicomTag tag, Index number) {
    add(tag, gdcm::VR::US, std::string{static_cast<char>(number & 255), static_cast<char>(number >> 8)});
  }

 private:
  gdcm::DataSet* set_;
};

void add_identity(DicomElements& set, const StoredVolume& volume, Index slice,
                  const std::string& study_time) {
  using VR = gdcm::VR;
  std::string title = volume.name.title();
  std::ranges::replace_if(
      title, [](char c) { return c < ' ' || c > '~' || c == '\\' || c == '^' || c == '='; }, '_');
  title = title.substr(0, 64);
  Json fields = volume.short_fields();
  const std::string study = title + study_time + compact_text(fields.value("recon_hash", Json()));
  const std::string series = title + study_time + compact_text({fields, placement_fields(volume.grid)});
  // An original CT image must be in Hounsfield units.
  set.add(0x0008'0008, VR::CS,
          volume.in_hounsfield_units() ? R"(ORIGINAL\PRIMARY\AXIAL)" : R"(DERIVED\PRIMARY\AXIAL)");
  set.add(0x0008'0016, VR::UI, "1.2.840.10008.5.1.4.1.1.2");  // This class is CT Image Storage.
  set.add(0x0008'0018, VR::UI, uid_for(fmt::format("{} {}", series, slice)));
  constexpr std::size_t kDateDigits = 8;
  set.add(0x0008'0020, VR::DA, study_time.substr(0, kDateDigits));
  set.add(0x0008'0030, VR::TM, study_time.substr(std::min(kDateDigits, study_time.size())));
  set.add(0x0008'0201, VR::SH, "+0000");
  set.add(0x0008'0060, VR::CS, "CT");
  set.add(0x0008'1090, VR::LO, "recon");
  set.add(0x0010'0010, VR::PN, title);
  set.add(0x0010'0020, VR::LO, title);
  set.add(0x0020'000D, VR::UI, uid_for(study));
  set.add(0x0020'000E, VR::UI, uid_for(series));
  set.add(0x0020'0010, VR::SH, "1");
  set.add(0x0020'0011, VR::IS, "1");
  set.add(0x0020'0013, VR::IS, std::to_string(slice + 1));
  set.add(0x0020'0052, VR::UI, uid_for(study + " frame"));
  fields.update(slice_fields(volume.grid, slice));
  set.add(kImageComments, VR::LT, compact_text(fields).substr(0, 10240));
  if (slice == 0 && !volume.long_fields().empty()) {
    set.add(kOwnCreator, VR::LO, "recon");
    set.add(kOwnLongFields, VR::UT, compact_text(volume.long_fields()));
  }
  // These must be there, and may be empty: people, the maker, the tube's voltage and the like.
  constexpr std::array<std::pair<DicomTag, VR::VRType>, 10> kUnknown{{{0x0008'0050, VR::SH},
                                                                      {0x0008'0070, VR::LO},
                                                                      {0x0008'0090, VR::PN},
                                                                      {0x0010'0030, VR::DA},
                                                                      {0x0010'0040, VR::CS},
                                                                      {0x0018'0060, VR::DS},
                                                                      {0x0018'5100, VR::CS},
                                                                      {0x0020'0012, VR::IS},
                                                                      {0x0020'0060, VR::CS},
                                                                      {0x0020'1040, VR::LO}}};
  for (const auto& [tag, kind] : kUnknown) set.add(tag, kind, "");
}

void add_plane(DicomElements& set, const VolumeGrid& grid, Index slice) {
  const Vec3 first = grid.position(0, 0, slice);
  const auto [u, v, w] = grid.axes;
  set.add(0x0018'0050, gdcm::VR::DS, decimals({grid.voxel_mm[2]}));
  set.add(0x0020'0032, gdcm::VR::DS, decimals({first.x, first.y, first.z}));
  set.add(0x0020'0037, gdcm::VR::DS, decimals({u.x, u.y, u.z, v.x, v.y, v.z}));
  set.add(0x0020'1041, gdcm::VR::DS, decimals({dot(first, w)}));
  set.add(0x0028'0030, gdcm::VR::DS, decimals({grid.voxel_mm[1], grid.voxel_mm[0]}));
}

void add_pixels(DicomElements& set, const StoredVolume& volume, std::span<const std::byte> pixels) {
  set.add(0x0028'0002, 1);
  set.add(0x0028'0004, gdcm::VR::CS, "MONOCHROME2");
  set.add(0x0028'0010, volume.grid.size[1]);
  set.add(0x0028'0011, volume.grid.size[0]);
  set.add(0x0028'0100, 16);
  set.add(0x0028'0101, 16);
  set.add(0x0028'0102, 15);
  set.add(0x0028'0103, 0);
  const auto [black, white] = volume.shown_range;
  set.add(0x0028'1050, gdcm::VR::DS, decimals({(black + white) / 2}));
  set.add(0x0028'1051, gdcm::VR::DS, decimals({white - black}));
  // The usual function is made for whole numbers, and allows no width below 1.
  set.add(0x0028'1056, gdcm::VR::CS, "LINEAR_EXACT");
  set.add(0x0028'1052, gdcm::VR::DS, decimals({volume.storage.intercept()}));
  set.add(0x0028'1053, gdcm::VR::DS, decimals({volume.storage.slope()}));
  set.add(0x0028'1054, gdcm::VR::LO, volume.unit());
  set.add(0x7FE0'0010, gdcm::VR::OW, {reinterpret_cast<const char*>(pixels.data()), pixels.size()});
}

/// Returns when the inputs were written, as YYYYMMDDHHMMSS in UTC. It is empty if none of them is there.
std::string dicom_study_time(const StoredVolume& volume) {
  // The middle byte of all is a projection's, however old the flats are and however new the scan file is.
  std::map<std::time_t, Index> bytes_by_time;
  Index bytes = 0;
  for (const std::filesystem::path& input : volume.inputs) {
    std::error_code error;
    const auto size = static_cast<Index>(file_size(input, error));
    if (error) continue;
    const auto written = std::chrono::file_clock::to_sys(last_write_time(input, error));
    if (error) continue;
    bytes_by_time[std::chrono::system_clock::to_time_t(written)] += size;
    bytes += size;
  }
  for (const auto& [time, own] : bytes_by_time) {
    bytes -= 2 * own;
    if (bytes <= 0) return fmt::format("{:%Y%m%d%H%M%S}", fmt::gmtime(time));
  }
  return "";
}

class DicomSink final : public FormatSink {
 public:
  DicomSink(const StoredVolume& volume, const PendingSeries& series)
      : FormatSink(volume), series_(&series), study_time_(dicom_study_time(volume)) {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  }

 private:
  void write_slice(const StoredSlice& stored) override {
    const Index slice = stored.index;
    std::ofstream file(series_->working_path(slice), std::ios::binary);
    gdcm::Writer writer;
    DicomElements set(writer.GetFile().GetDataSet());
    add_identity(set, volume(), slice, study_time_);
    add_plane(set, volume().grid, slice);
    add_pixels(set, volume(), stored.samples);
    writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ExplicitVRLittleEndian);
    writer.SetStream(file);
    const bool written = file && writer.Write();
    file.close();
    if (!written || !file) throw_cannot_write(volume().name.slice_file(slice));
  }

  const PendingSeries* series_;
  std::string study_time_;
};

std::unique_ptr<FormatSink> open_dicom_sink(const StoredVolume& volume, VolumeFiles& files) {
  return std::make_unique<DicomSink>(volume, *files.series);
}

}  // namespace

extern const VolumeFormat kDicomFormat{.key = "dcm",
                                       .label = "DICOM CT series",
                                       .endings = {".dcm"},
                                       .open = open_dicom_sink,
                                       .layout = FileLayout::series,
                                       .only_type = VoxelType::uint16,
                                       .longest_edge = INT16_MAX,
                                       .slice_copies = 3,
                                       .needs_hash = true,
                                       .whole_hounsfield_units = true};

}  // namespace recon::io
