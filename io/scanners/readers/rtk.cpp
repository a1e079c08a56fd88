// RTK's geometry file is a key of the scan file, so all that is left to find is the images.

#include "io/scanners/reader.hpp"
#include "io/scanners/rtk_xml.hpp"

namespace recon::io {
namespace {

bool is_rtk_file(const std::filesystem::path& file) { return mentions(file, "rtkthreedcirculargeometry"); }

void read_rtk(ScanSettings& scan) {
  find_images_for(scan, std::ssize(read_rtk_xml(scan.file)));
  scan.geometry.rtk_file = scan.file.filename().string();
}

}  // namespace

extern const Reader kRtkReader{.format = "RTK",
                               .extensions = {".xml"},
                               .read = read_rtk,
                               .recognizes = is_rtk_file,
                               .for_exchange = true};

}  // namespace recon::io
