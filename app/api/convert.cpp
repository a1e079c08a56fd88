#include "app/api/convert.hpp"

#include "io/volumes/open_volume.hpp"

namespace recon::api {
namespace {

static_assert(static_cast<int>(Sample::float64) == static_cast<int>(io::SampleType::float64));

VolumeGrid placed(const Grid& grid, const Array& voxels, std::string_view name) {
  const auto vector = [](const std::array<double, 3>& parts) { return Vec3{parts[0], parts[1], parts[2]}; };
  const VolumeGrid own{{voxels.shape[2], voxels.shape[1], voxels.shape[0]},
                       grid.voxel_mm,
                       vector(grid.center_mm),
                       {vector(grid.axes[0]), vector(grid.axes[1]), vector(grid.axes[2])}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!(own.voxel_mm[axis] > 0 && std::abs(norm(own.axes[axis]) - 1) < 1e-6 &&
          std::isfinite(norm(own.origin()))))
      throw InputError("the grid of {} needs voxels above 0 mm, axes of length 1, and a finite centre", name);
  }
  return own;
}

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

io::Array to_engine(const Array& array) {
  const auto [pages, rows, columns] = array.shape;
  if (array.data == nullptr || std::ranges::min(array.shape) < 1)
    throw InputError("an array of {} x {} x {} values is empty", pages, rows, columns);
  if (std::ranges::max(array.shape) > io::kMostPages)
    throw InputError("an array of {} x {} x {} values is past recon's limits", pages, rows, columns);
  const auto type = static_cast<io::SampleType>(array.type);
  const Index bytes = io::sample_bytes(type);
  return {static_cast<const std::byte*>(array.data),
          type,
          array.shape,
          array.strides.value_or(std::array{rows * columns * bytes, columns * bytes, bytes}),
          {},
          array.owner};
}

Grid from_engine(const VolumeGrid& grid) {
  const auto parts = [](Vec3 v) { return std::array{v.x, v.y, v.z}; };
  return {
      grid.voxel_mm, parts(grid.center_mm), {parts(grid.axes[0]), parts(grid.axes[1]), parts(grid.axes[2])}};
}

std::unique_ptr<io::ImageFile> open_volume(const AnyVolume& volume, std::string_view name) {
  const auto* view = std::get_if<VolumeView>(&volume);
  if (view == nullptr) return io::open_volume(std::get<std::filesystem::path>(volume));
  io::Array array = to_engine(view->voxels);
  array.grid = placed(view->grid, view->voxels, name);
  array.hounsfield = view->hounsfield;
  return io::open_array(name, std::move(array));
}

app::Job job_for(const Scan& scan, const Options& options) {
  if (options.threads < 0 || options.threads > app::Resources::kMostThreads)
    throw InputError("threads must lie between 0, for all cores, and {}", app::Resources::kMostThreads);
  if (options.memory_limit.value_or(1) < 1 || options.device_memory_limit.value_or(1) < 1)
    throw InputError("a memory limit must be above 0");
  app::Job job;
  job.settings = scan.state().settings;
  job.device = options.device;
  job.quality = options.quality;
  job.resources = {options.threads, options.memory_limit, options.device_memory_limit};
  return job;
}

void throw_public(const std::exception& error) {
  using enum Error::Kind;
  Error::Kind kind = resource;
  if (is<InputError>(error)) kind = input;
  if (is<DeviceError>(error)) kind = device;
  if (is<ResultError>(error)) kind = result;
  if (is<Cancelled>(error)) kind = cancelled;
  throw Error(kind, message_of(error));
}

}  // namespace recon::api
