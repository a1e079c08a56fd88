// RTK's XML and ASTRA's vectors. Both are keys of the scan file, so all that is left to find is the images.

#include "io/scanners/reader.hpp"
#include "io/scanners/rtk_xml.hpp"
#include "io/text/tables/view_tables.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

bool is_rtk_file(const std::filesystem::path& file) {
  return extension_of(file) == ".xml" && mentions(file, "rtkthreedcirculargeometry");
}

void read_rtk(ScanSettings& scan) {
  find_images_for(scan, std::ssize(read_rtk_xml(scan.file)));
  scan.geometry.rtk_file = scan.file.filename().string();
}

bool is_astra_file(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  const bool named =
      name_of(file).find("vec") != std::string::npos || name_of(file).find("astra") != std::string::npos;
  if (extension != ".txt" && extension != ".csv") return extension == ".geom";
  if (name_of(file).find("cone_vec") != std::string::npos) return true;
  try {
    return (named || mentions(file, "cone_vec")) && !read_view_numbers(file).empty();
  } catch (const Error&) {
    return false;
  }
}

void read_astra(ScanSettings& scan) {
  find_images_for(scan, std::ssize(read_view_numbers(scan.file)));
  scan.geometry.vectors_file = scan.file.filename().string();
  scan.notes.push_back({"geometry.vectors_file",
                        "ASTRA's vectors have no unit, and are taken for millimetres. Each image must be one "
                        "view, not a sinogram"});
}

}  // namespace

const Reader kRtkReader{"RTK", is_rtk_file, read_rtk, nullptr, true};
const Reader kAstraReader{"ASTRA vectors", is_astra_file, read_astra, nullptr, true};

}  // namespace recon::io
