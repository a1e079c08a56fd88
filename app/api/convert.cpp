#include "app/api/convert.hpp"

#include "gpu/cuda_device.hpp"
#include "gpu/device_memory.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::api {
namespace {

static_assert(static_cast<int>(Sample::float64) == static_cast<int>(io::SampleType::float64));

/// The stride along an axis of one value means nothing.
bool has_no_gaps(const io::Array& array) {
  Index bytes = io::sample_bytes(array.type);
  for (int axis = 2; axis >= 0; bytes *= array.shape[axis--]) {
    if (array.shape[axis] > 1 && array.strides[axis] != bytes) return false;
  }
  return true;
}

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

io::Array described(const Array& array) {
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

io::Array to_engine(const Array& array) {
  io::Array own = described(array);
  if (!array.gpu) return own;
  const auto is_aligned = [&](Index bytes) { return bytes % io::sample_bytes(own.type) == 0; };
  if (!is_aligned(reinterpret_cast<std::intptr_t>(own.first)) ||
      !std::ranges::all_of(own.strides, is_aligned))
    throw InputError("the address and the strides of an array on a GPU must be multiples of a value's size");
  own.home = gpu::open_site(*array.gpu);
  return own;
}

bool is_packed_floats(const Array& array) {
  return array.type == Sample::float32 && has_no_gaps(described(array));
}

void fill_pages(const Stack& stack, const std::function<void(Index, std::span<float>)>& read,
                const std::function<void(double)>& step) {
  const auto [pages, rows, columns] = stack.shape;
  for (Index page = 0; page < pages; ++page) {
    read(page, std::span(stack.values.get() + page * rows * columns, rows * columns));
    if (step) step(static_cast<double>(page + 1) / static_cast<double>(pages));
  }
}

VolumeGrid to_engine(const Grid& grid, std::array<std::int64_t, 3> size, std::string_view name) {
  const auto vector = [](const std::array<double, 3>& parts) { return Vec3{parts[0], parts[1], parts[2]}; };
  const VolumeGrid own{size,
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

Grid from_engine(const VolumeGrid& grid) {
  const auto parts = [](Vec3 v) { return std::array{v.x, v.y, v.z}; };
  return {grid.voxel_mm,
          parts(grid.center_mm),
          {parts(grid.axes[0]), parts(grid.axes[1]), parts(grid.axes[2])},
          grid.size};
}

std::unique_ptr<io::ImageFile> open_volume(const AnyVolume& volume, std::string_view name) {
  const auto* view = std::get_if<VolumeView>(&volume);
  if (view == nullptr) return io::open_volume(std::get<std::filesystem::path>(volume));
  io::Array array = to_engine(view->voxels);
  array.grid = to_engine(view->grid, {array.shape[2], array.shape[1], array.shape[0]}, name);
  array.hounsfield = view->hounsfield;
  return io::open_array(name, std::move(array));
}

app::Job job_for(const Scan& scan, const Options& options, std::optional<int> gpu) {
  if (options.threads < 0 || options.threads > app::Resources::kMostThreads)
    throw InputError("threads must lie between 0, for all cores, and {}", app::Resources::kMostThreads);
  if (options.memory_limit.value_or(1) < 1 || options.device_memory_limit.value_or(1) < 1)
    throw InputError("a memory limit must be above 0");
  app::Job job;
  job.settings = scan.state().opened_settings();
  if (!gpu) gpu = scan.state().gpus.front();
  job.device = gpu && means_any_gpu(options.device) ? gpu::name_of(*gpu) : options.device;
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
