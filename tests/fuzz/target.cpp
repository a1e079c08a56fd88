// Puts libFuzzer's bytes in the place of FUZZ_FILE, and opens FUZZ_SUBJECT: a scan or a Zarr folder that has
// this file, or the file itself as images or as a journal. Any end but an InputError is a finding.

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/scan/open_scan.hpp"
#include "io/scan/scan_file.hpp"
#include "io/system/journal.hpp"
#include "io/volumes/own_fields.hpp"

namespace {

using namespace recon;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void read_images(const std::filesystem::path& path) {
  const auto file = io::open_image_file(path);
  const io::ImageLayout& layout = file->layout();
  io::compact_text(io::provenance_fields(layout));
  if (layout.page_bytes() + layout.scratch_bytes + layout.resident_bytes > 16 * kMiB) return;
  std::vector<float> pixels(layout.size.pixels());
  file->read(layout.pages - 1, {0, layout.size.rows}, std::span(pixels));
}

void read_scan(const std::filesystem::path& path) {
  const io::OpenScan scan = io::open_scan(io::load_settings(path), io::Absent::warn);
  io::scan_file_text(scan.settings);
  io::compact_text(io::scan_json(scan));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::string file = setting("FUZZ_FILE");
  static const std::string subject = setting("FUZZ_SUBJECT");
  std::ofstream(file, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  try {
    if (subject == "journal") {
      const io::Journal journal(file);
    } else if (subject == "images") {
      read_images(file);
    } else if (subject.ends_with(".zarr")) {
      read_images(subject);
    } else {
      read_scan(subject);
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
