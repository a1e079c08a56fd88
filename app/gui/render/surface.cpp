#include "app/gui/render/surface.hpp"

#include <vtkCellArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPolyData.h>

#include <cstring>

#include "io/system/pending_file.hpp"

namespace recon::gui {
namespace {

constexpr Index kStlHeaderBytes = 80;
constexpr Index kStlTriangleBytes = 50;
constexpr Index kSurfaceSlabDepth = 16;

/// Fills `slab` with some slices of the part, within a border of `air`. Its coordinates are the part's
/// indices.
void fill_bordered(vtkImageData& slab, const io::ImageFile& volume, const std::array<Range, 3>& part,
                   Range slices, float air) {
  const auto [across, lines, all_slices] = part;
  const auto edge = [](Index index) { return static_cast<int>(index); };
  slab.SetExtent(-1, edge(across.size()), -1, edge(lines.size()), edge(slices.begin), edge(slices.end - 1));
  slab.AllocateScalars(VTK_FLOAT, 1);
  std::fill_n(static_cast<float*>(slab.GetScalarPointer()), slab.GetNumberOfPoints(), air);
  const Index width = volume.layout().size.columns;
  std::vector<float> rows(lines.size() * width);
  for (Index k = std::max<Index>(slices.begin, 0); k < std::min(slices.end, all_slices.size()); ++k) {
    volume.read(all_slices.begin + k, lines, std::span(rows));
    for (Index j = 0; j < lines.size(); ++j) {
      const auto line = std::span(rows).subspan(j * width + across.begin, across.size());
      std::ranges::replace_copy_if(
          line, static_cast<float*>(slab.GetScalarPointer(0, edge(j), edge(k))),
          [](float value) { return !std::isfinite(value); }, air);
    }
  }
}

std::vector<std::byte> stl_triangles(vtkPolyData& surface, const VolumeGrid& grid) {
  const bool mirrored = dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0;
  const Vec3 origin = grid.origin();
  std::vector<std::byte> bytes(surface.GetNumberOfPolys() * kStlTriangleBytes);
  vtkNew<vtkIdList> ids;
  for (vtkIdType n = 0; n < surface.GetNumberOfPolys(); ++n) {
    surface.GetPolys()->GetCellAtId(n, ids);
    const auto corner = [&](int which) {
      const double* index = surface.GetPoint(ids->GetId(mirrored ? 2 - which : which));
      return origin + index[0] * grid.step(0) + index[1] * grid.step(1) + index[2] * grid.step(2);
    };
    const std::array corners{corner(0), corner(1), corner(2)};
    const Vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    std::byte* at = &bytes[n * kStlTriangleBytes];
    for (const Vec3 v : {norm(normal) > 0 ? unit(normal) : normal, corners[0], corners[1], corners[2]}) {
      const std::array parts{static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
      at = static_cast<std::byte*>(std::memcpy(at, parts.data(), sizeof(parts))) + sizeof(parts);
    }
  }
  return bytes;
}

}  // namespace

// VTK's own writer is not used, because it needs the whole surface in memory.
void export_surface(const io::ImageFile& volume, const app::ExportRequest& request, double threshold,
                    const std::stop_token& stop, const std::function<void(double)>& progress) {
  io::require_extension(request.output, ".stl");
  const VolumeGrid grid = app::part_of(volume.layout().volume_grid(), request.voxels);
  io::refuse_overwriting(request.output, request.inputs);
  io::PendingFile file(request.output, request.replace);
  const auto air = static_cast<float>(threshold - std::max(std::abs(threshold), 1e-9));
  Index triangles = 0;
  for (Index first = -1; first < grid.size[2]; first += kSurfaceSlabDepth) {
    throw_if_stopped(stop);
    const vtkNew<vtkImageData> slab;
    fill_bordered(*slab, volume, request.voxels,
                  {first, std::min(first + kSurfaceSlabDepth, grid.size[2]) + 1}, air);
    const vtkNew<vtkFlyingEdges3D> contour;
    contour->SetInputData(slab);
    contour->SetValue(0, threshold);
    contour->ComputeNormalsOff();
    contour->ComputeScalarsOff();
    contour->Update();
    file.write(kStlHeaderBytes + 4 + triangles * kStlTriangleBytes,
               stl_triangles(*contour->GetOutput(), grid));
    triangles += contour->GetOutput()->GetNumberOfPolys();
    progress(static_cast<double>(first + 1) / static_cast<double>(grid.size[2] + 1));
  }
  if (triangles == 0)
    throw InputError("no voxel lies above {:g}, so there is no surface. Choose a lower threshold", threshold);
  if (triangles > UINT32_MAX)
    throw InputError("the surface has more triangles than STL can count. Choose a threshold above the noise");
  file.write_text(fmt::format(
      "{:<{}}",
      fmt::format("recon: the surface at {:g}{}, in mm. SPACE=LPS", threshold, volume.layout().unit_suffix()),
      kStlHeaderBytes));
  const auto count = static_cast<std::uint32_t>(triangles);
  file.write(kStlHeaderBytes, std::as_bytes(std::span(&count, 1)));
  file.publish();
}

}  // namespace recon::gui
