#include "io/images/dicom/dicom_header.hpp"
#include "io/volumes/own_fields.hpp"
#include "io/volumes/readers/readers.hpp"

namespace recon::io {

void describe_own_dicom(const std::filesystem::path& path, ImageLayout& layout) {
  const DicomHeader header(path);
  add_json_fields(layout, header.text(kImageComments), path);
  if (layout.fields.empty()) return;
  add_json_fields(layout, header.text(kOwnLongFields), path);
  const std::vector<double> first = header.numbers(0x0020'0032);
  const std::vector<double> axes = header.numbers(0x0020'0037);
  const std::vector<double> spacing = header.numbers(0x0028'0030);
  if (first.size() != 3 || axes.size() != 6 || spacing.size() != 2) return;
  const Vec3 u{axes[0], axes[1], axes[2]};
  const Vec3 v{axes[3], axes[4], axes[5]};
  const double thickness = header.number({0x0018'0050}).value_or(0);
  layout.grid = grid_from_steps(layout, {first[0], first[1], first[2]},
                                {spacing[1] * u, spacing[0] * v, thickness * cross(u, v)});
}

}  // namespace recon::io
