#include "app/core/tools/compare_volumes.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/core/output/report.hpp"
#include "io/volumes/nrrd_writer.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::app {
namespace {

std::string describe_grid_difference(const VolumeGrid& a, const VolumeGrid& b) {
  if (a.size != b.size)
    return fmt::format("{} voxels against {}", fmt::join(a.size, " x "), fmt::join(b.size, " x "));
  // Formats round their coordinates, so a thousandth of a voxel is tolerated.
  const double slack = 1e-3 * std::ranges::min(a.voxel_mm);
  for (int axis = 0; axis < 3; ++axis) {
    if (norm(a.step(axis) - b.step(axis)) * static_cast<double>(a.size[axis]) > slack) {
      return fmt::format("the voxels differ in size or direction: {:.6g} mm against {:.6g} mm",
                         fmt::join(a.voxel_mm, " x "), fmt::join(b.voxel_mm, " x "));
    }
  }
  const double apart = norm(a.origin() - b.origin());
  return apart > slack ? fmt::format("the origins are {:.6g} mm apart", apart) : "";
}

template <class Value>
void compare_slices(const io::ImageFile& a, const io::ImageFile& b, Comparison& result, VolumeSink* output,
                    const std::stop_token& stop) {
  const Threads threads(available_cores());
  const auto [width, lines, depth] = result.grid.size;
  const std::array files{&a, &b};
  std::array<std::vector<Value>, 2> slices{std::vector<Value>(width * lines),
                                           std::vector<Value>(width * lines)};
  std::vector<float> difference(output != nullptr ? width * lines : 0);
  for (Index k = 0; k < depth; ++k) {
    throw_if_stopped(stop);
    threads.for_each(2, [&](Index n) { files[n]->read(k, {0, lines}, std::span(slices[n])); });
    result.slices.push_back(
        compare_slice<Value>(slices[0], slices[1], width, k, result.tolerance.value_or(0), threads));
    for (const double value : slices[0]) result.sum_of_squares += value * value;
    if (output == nullptr) continue;
    std::ranges::transform(slices[0], slices[1], difference.begin(),
                           [](Value x, Value y) { return static_cast<float>(x - y); });
    output->write({k, k + 1}, difference);
  }
  result.total = total_difference(result.slices);
}

}  // namespace

Comparison compare_volumes(const CompareRequest& request, const std::stop_token& stop) {
  const auto a = io::open_volume(request.a);
  return compare_volumes(*a, *io::open_volume(request.b), request, stop);
}

Comparison compare_volumes(const io::ImageFile& a, const io::ImageFile& b, const CompareRequest& request,
                           const std::stop_token& stop) {
  Comparison result;
  result.grid = a.layout().volume_grid();
  result.grid_difference = describe_grid_difference(result.grid, b.layout().volume_grid());
  result.unit_suffix = a.layout().unit_suffix();
  result.tolerance = request.tolerance;
  result.warnings = {a.layout().warning, b.layout().warning};
  std::erase(result.warnings, "");
  result.same_unit = a.layout().hounsfield() == b.layout().hounsfield();
  if (!result.same_unit)
    result.warnings.emplace_back("one volume is in Hounsfield units, and the other is not");
  if (result.grid.size != b.layout().volume_grid().size) return result;

  io::Json fields{{"recon_difference_of", {request.a.filename().string(), request.b.filename().string()}}};
  if (a.layout().hounsfield()) fields["recon_unit"] = "HU";
  std::optional<io::PendingFile> file;
  std::optional<io::NrrdWriter> writer;
  if (!request.output.empty()) {
    io::require_extension(request.output, ".nrrd");
    io::refuse_overwriting(request.output, std::array{request.a, request.b});
    writer.emplace(file.emplace(request.output, request.replace), result.grid, fields);
  }
  // Floats are compared as they are. Doubles hold every other type exactly.
  const bool floats =
      a.layout().type == io::SampleType::float32 && b.layout().type == io::SampleType::float32;
  (floats ? compare_slices<float> : compare_slices<double>)(a, b, result, writer ? &*writer : nullptr, stop);
  if (writer && file) {
    writer->finish(fields);
    file->publish();
  }
  return result;
}

io::Json comparison_json(const Comparison& comparison) {
  io::Json json{{"identical", comparison.identical()},
                {"passes", comparison.passes()},
                {"same_grid", comparison.grid_difference.empty()}};
  if (!comparison.grid_difference.empty()) json["grid_difference"] = comparison.grid_difference;
  io::Json figures = difference_json(comparison.total);
  figures["voxels"] = comparison.total.voxels;
  figures["relative_l2"] = comparison.relative_l2();
  if (comparison.tolerance) figures["voxels_over_tolerance"] = comparison.total.over_tolerance;
  io::Json& slices = figures["slices"];
  for (const Difference& slice : comparison.slices) {
    slices["differing_voxels"].push_back(slice.differing);
    slices["max_abs"].push_back(slice.max_abs);
    slices["rmse"].push_back(slice.rmse());
  }
  // Volumes of different sizes have no figures, and zeros would read as agreement.
  for (const auto& [key, value] : figures.items()) json[key] = comparison.slices.empty() ? io::Json() : value;
  return json;
}

}  // namespace recon::app
