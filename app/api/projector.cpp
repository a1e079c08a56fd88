#include <fmt/ranges.h>

#include <cstring>

#include "app/api/convert.hpp"
#include "app/core/jobs/in_memory.hpp"
#include "app/core/setup/projected_scan.hpp"
#include "app/core/tools/project.hpp"
#include "gpu/cuda_device.hpp"
#include "gpu/device_memory.hpp"
#include "recon/projectors/matched/matched_projector.hpp"

namespace recon::api {
namespace {

using Shape = MatchedPlan::Shape;

VolumeGrid grid_for(const std::optional<Grid>& given, app::ProjectedScan& scan) {
  if (!given) return scan.default_grid();
  VolumeGrid grid = to_engine(*given, given->size.value_or(Shape{1, 1, 1}), "the projector");
  const std::optional<VolumeGrid> usual = given->size ? std::nullopt : std::optional(scan.default_grid());
  for (int axis = 0; axis < 3; ++axis) {
    auto count = static_cast<double>(grid.size[axis]);
    if (usual)
      count = std::max(
          std::round(static_cast<double>(usual->size[axis]) * usual->voxel_mm[axis] / grid.voxel_mm[axis]),
          1.0);
    if (!(count >= 1 && count <= kLongestEdge))
      throw InputError("the grid has {} voxels along {}, and must have from 1 to {}", count, "xyz"[axis],
                       kLongestEdge);
    grid.size[axis] = std::lround(count);
  }
  app::require_right_angles(grid, "the grid");
  return grid;
}

std::string place_of(std::optional<int> gpu) { return gpu ? gpu::name_of(*gpu) : "the host"; }

void require_shape(Shape found, Shape wanted, std::string_view what) {
  if (found != wanted)
    throw InputError("{} must have the shape ({}), not ({})", what, fmt::join(wanted, ", "),
                     fmt::join(found, ", "));
}

/// Returns the lowest and the highest address of an array's values.
std::array<const std::byte*, 2> ends_of(const io::Array& array) {
  std::array ends{array.first, array.first};
  for (int axis = 0; axis < 3; ++axis)
    ends[array.strides[axis] < 0 ? 0 : 1] += array.strides[axis] * (array.shape[axis] - 1);
  return ends;
}

/// A saved projector is this, and then its views.
struct SavedHead {
  VolumeGrid grid;
  ImageSize size;
  Beam beam = Beam::cone;
  DetectorShape shape = DetectorShape::flat;
};

Stack packed_floats(const Array& array) {
  Stack copy = Stack::allocate(array.shape);
  const auto file = io::open_array("the array", to_engine(array));
  fill_pages(copy,
             [&](Index page, std::span<float> values) { file->read(page, {0, array.shape[1]}, values); });
  return copy;
}

}  // namespace

class Projector::State {
 public:
  State(Geometry geometry, const VolumeGrid& grid, const app::Job& job, const Context& context)
      : geometry_(std::move(geometry)),
        grid_(grid),
        plan_(geometry_, grid),
        resources_(job.resources),
        threads_(context.threads),
        follows_arrays_(means_any_gpu(job.device)) {
    app::require_rays_to_meet(geometry_, grid, "the grid");
    Warnings warnings;
    device_ = app::choose_device(job.device, warnings);
    context.warn(warnings);
  }

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] const MatchedPlan& plan() const { return plan_; }

  void apply(bool adjoint, Array given, const Stack& result, const Launch& launch) {
    const std::array<std::string_view, 2> names{"the volume, as (z, y, x),",
                                                "the projections, as (view, row, column),"};
    const std::array shapes{plan_.volume_shape(), plan_.projections_shape()};
    const std::size_t from = adjoint ? 1 : 0;
    require_shape(given.shape, shapes[from], names[from]);
    require_shape(result.shape, shapes[1 - from], names[1 - from]);
    if (given.gpu != result.gpu)
      throw InputError("the argument lies on {}, but the result on {}", place_of(given.gpu),
                       place_of(result.gpu));
    if (!given.gpu && !is_packed_floats(given)) given = packed_floats(given).array();
    if (given.type != Sample::float32) throw InputError("an array on a GPU must hold float32");

    const io::Array input = described(given);
    const auto [lowest, highest] = ends_of(input);
    const auto [first, last] = ends_of(described(result.array()));
    if (std::less_equal{}(lowest, last) && std::less_equal{}(first, highest))
      throw InputError("the result must not overlap the argument");
    MatchedCall call{adjoint, {static_cast<const float*>(given.data)}, result.values.get(), {}, launch.stop};
    for (int axis = 0; axis < 3; ++axis) {
      if (input.strides[axis] % kFloatBytes != 0)
        throw InputError("an array on a GPU must have whole floats as its strides");
      call.input.strides[axis] = input.strides[axis] / kFloatBytes;
    }
    if (given.gpu) call.stream = launch.stream;
    projector_for(given.gpu).apply(call);
    if (given.gpu && launch.wait) gpu::wait_for_stream(*given.gpu, launch.stream);
  }

 private:
  /// A device takes its working memory when it is first used.
  MatchedProjector& projector_for(std::optional<int> gpu) {
    const std::string name = gpu ? gpu::name_of(*gpu) : device_->name();
    if (name != device_->name() && !follows_arrays_)
      throw InputError("the array lies on {}, but the projector was made for {}", name, device_->name());
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<MatchedProjector>& projector = projectors_[name];
    if (projector) return *projector;
    const Worker worker =
        app::make_worker(gpu ? gpu::make_cuda_device(*gpu) : device_, resources_, {threads_, {}, {}});
    const bool on_host = worker.device->card().empty();
    require_memory(plan_.bytes(), on_host ? worker.host : worker.gpu, on_host ? "on the host" : "on the GPU");
    projector = worker.device->open_matched(plan_, threads_);
    return *projector;
  }

  Geometry geometry_;
  VolumeGrid grid_;
  MatchedPlan plan_;
  app::Resources resources_;
  int threads_;
  bool follows_arrays_;
  std::shared_ptr<const Device> device_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<MatchedProjector>> projectors_;
};

Projector::Projector(const Scan& scan, const std::optional<Grid>& grid, const Options& options)
    : state_(guarded([&] {
        const app::Job job = job_for(scan, options);
        Listener listener(options);
        const Context context = app::host_context(job.resources, options.stop, &listener);
        app::ProjectedScan projected(job.settings, context.without_progress());
        context.warn(projected.open().warnings);
        return std::make_shared<State>(projected.all_views(), grid_for(grid, projected), job, context);
      })) {}

std::string Projector::saved() const {
  const Geometry& geometry = state_->geometry();
  const SavedHead head{state_->grid(), geometry.size, geometry.beam, geometry.shape};
  std::string bytes(sizeof head + geometry.views.size() * sizeof(View), 0);
  std::memcpy(bytes.data(), &head, sizeof head);
  std::memcpy(bytes.data() + sizeof head, geometry.views.data(), bytes.size() - sizeof head);
  return bytes;
}

Projector Projector::restored(const std::string& saved, const Options& options) {
  return guarded([&] {
    SavedHead head;
    if (saved.size() <= sizeof head || (saved.size() - sizeof head) % sizeof(View) != 0)
      throw InputError("these bytes are not those of a saved projector");
    std::memcpy(static_cast<void*>(&head), saved.data(), sizeof head);
    Geometry geometry{head.size, std::vector<View>((saved.size() - sizeof head) / sizeof(View)), head.beam,
                      head.shape};
    std::memcpy(static_cast<void*>(geometry.views.data()), saved.data() + sizeof head,
                saved.size() - sizeof head);
    const app::Job job = job_for(Scan(std::make_shared<Scan::State>()), options);
    Listener listener(options);
    return Projector(std::make_shared<State>(std::move(geometry), head.grid, job,
                                             app::host_context(job.resources, options.stop, &listener)));
  });
}

Grid Projector::grid() const { return from_engine(state_->grid()); }
Shape Projector::volume_shape() const { return state_->plan().volume_shape(); }
Shape Projector::projections_shape() const { return state_->plan().projections_shape(); }

void Projector::forward(const Array& volume, const Stack& projections, const Launch& launch) const {
  guarded([&] { state_->apply(false, volume, projections, launch); });
}

void Projector::adjoint(const Array& projections, const Stack& volume, const Launch& launch) const {
  guarded([&] { state_->apply(true, projections, volume, launch); });
}

Stack Projector::forward(const Array& volume) const {
  Stack projections = Stack::allocate(projections_shape(), volume.gpu);
  forward(volume, projections);
  return projections;
}

Stack Projector::adjoint(const Array& projections) const {
  Stack volume = Stack::allocate(volume_shape(), projections.gpu);
  adjoint(projections, volume);
  return volume;
}

}  // namespace recon::api
