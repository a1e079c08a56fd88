#include "tests/support/scene.hpp"

#include "recon/core/threads.hpp"
#include "recon/corrections/catalogue.hpp"
#include "recon/phantom/catalogue.hpp"
#include "recon/pipeline/slab_task.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::test {
namespace {

/// This method back-projects whatever it is given, so that a test can set up FDK in its own way.
class GivenSetup final : public Method {
 public:
  explicit GivenSetup(const FdkSetup& setup) : Method({}), setup_(&setup) {}

  [[nodiscard]] Layout lay_out(const Scan& /*scan*/, const VolumeRequest& /*request*/,
                               const Context& /*context*/) const override {
    return {setup_->grid, options(), setup_->kind};
  }
  [[nodiscard]] VolumeMask field_of_view(const Scan& /*scan*/, const VolumeGrid& /*grid*/) const override {
    return setup_->mask;
  }
  [[nodiscard]] std::unique_ptr<Task> plan(const Scan& scan, const VolumeGrid& /*grid*/, Range slices,
                                           const Context& context) const override {
    return std::make_unique<SlabTask>(scan, static_cast<const FbpSpec&>(*setup_), slices, context);
  }

 private:
  const FdkSetup* setup_;
};

}  // namespace

std::vector<double> even_angles(int count, double step_deg, double first_deg) {
  std::vector<double> angles(count);
  for (int n = 0; n < count; ++n) angles[n] = first_deg + n * step_deg;
  return angles;
}

void Scene::resize(ImageSize pixels) {
  const double pitch =
      circle.pixel_mm[0] * static_cast<double>(size.columns) / static_cast<double>(pixels.columns);
  size = pixels;
  circle.pixel_mm = {pitch, pitch};
  circle.axis_column_px = static_cast<double>(size.columns - 1) / 2;
  circle.central_row_px = static_cast<double>(size.rows - 1) / 2;
}

Geometry Scene::with_opposite_offsets(double columns) const {
  Geometry both = geometry();
  Geometry second = both;
  both.shift_image(columns, 0);
  second.shift_image(-columns, 0);
  both.views.insert(both.views.end(), second.views.begin(), second.views.end());
  return both;
}

Phantom Scene::phantom() const { return balls_phantom(phantom_radius_mm); }

Acquisition Scene::scan_of(const Phantom& sample) const {
  Acquisition acquisition = simulate_scan(sample, geometry(), orbit(), detector, rays);
  make_editable(acquisition.projections);
  return acquisition;
}

EditableSource::EditableSource(const ProjectionSource& source)
    : MemorySource(source.info()), info_(source.info()) {
  Threads(available_cores()).for_each(info_.views, [&](Index view) {
    source.read(view, {0, info_.size.rows}, view_bytes(view));
  });
}

void EditableSource::read(Index view, Range rows, std::span<std::byte> out) const {
  if (before_read) before_read(view);
  rows_read += rows.size();
  const Index row_bytes = info_.row_bytes();
  if (rows.begin < 0 || rows.end > info_.size.rows || std::ssize(out) != rows.size() * row_bytes) {
    throw Error("a read of rows {} to {} is out of bounds", rows.begin, rows.end);
  }
  MemorySource::read(view, rows, out);
}

EditableSource& make_editable(std::shared_ptr<const ProjectionSource>& source) {
  const auto copy = std::make_shared<EditableSource>(*source);
  source = copy;
  return *copy;
}

Acquisition edited(Acquisition scan, const std::function<float(Place, float)>& change) {
  EditableSource& images = make_editable(scan.projections);
  const Index columns = images.info().size.columns;
  for (Index view = 0; view < images.info().views; ++view) {
    for (Index n = 0; float& pixel : bytes_as<float>(images.view_bytes(view))) {
      pixel = change({view, n % columns, n / columns}, pixel);
      ++n;
    }
  }
  return scan;
}

Worker budget_of(Index bytes, int threads) { return {nullptr, threads, {bytes, true}, {bytes, true}, {}}; }

Worker worker_on(const Device& device, Worker budget) {
  budget.device = {std::shared_ptr<void>(), &device};
  return budget;
}

Context context_for(const Worker& worker, Observer* observer) {
  Context context(observer);
  context.workers = {worker};
  context.threads = worker.threads;
  context.memory = worker.host;
  return context;
}

Corrections corrections_with(std::initializer_list<std::pair<std::string_view, CorrectionValue>> values) {
  Corrections corrections = all_corrections();
  for (const auto& [key, value] : values) corrections[key] = value;
  return corrections;
}

Volume run(const Device& device, const Scan& scan, const FdkSetup& setup, const Worker& budget,
           std::optional<std::uint8_t> poison) {
  Context context = context_for(worker_on(device, budget));
  context.poison = poison;
  Volume volume{setup.grid, {}, make_plan(scan, setup, context.worker(), setup.grid.slices()), {}, {}};
  MemorySink sink(setup.grid);
  // A cache of its own has each run measure again, under its own limits.
  volume.result =
      reconstruct(Scan(scan.acquisition(), scan.corrections()), GivenSetup(setup), setup.grid, sink, context);
  volume.warnings = context.warnings();
  volume.voxels = sink.take();
  return volume;
}

Volume run(const Device& device, const Acquisition& scan, const FdkSetup& setup, const Worker& budget,
           std::optional<std::uint8_t> poison) {
  return run(device, Scan(scan), setup, budget, poison);
}

Volume run(const Device& device, const Scene& scene) { return run(device, scene.scan(), scene.setup()); }

Errors errors(const Volume& volume, const Phantom& phantom, double radius_mm) {
  const VolumeGrid& grid = volume.grid;
  const double body = phantom.attenuation_at({3, -2, 0});
  const auto is_flat = [&](Vec3 at, double truth) {
    return std::ranges::all_of(std::array{-1.2, 1.2}, [&](double reach) {
      return std::ranges::all_of(
          VolumeGrid{}.axes, [&](Vec3 axis) { return phantom.attenuation_at(at + reach * axis) == truth; });
    });
  };
  Errors sums;
  double count = 0;
  for (Index n = 0; n < grid.voxels(); ++n) {
    const Vec3 at = grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels());
    if (std::abs(at.z) > 5 || std::hypot(at.x, at.y) > radius_mm) continue;
    const double truth = phantom.attenuation_at(at);
    if (truth == 0 || !is_flat(at, truth)) continue;
    const double error = (volume.voxels[n] - truth) / body;
    sums = {sums.bias + error, sums.rms + error * error};
    ++count;
  }
  return {std::abs(sums.bias / count), std::sqrt(sums.rms / count)};
}

double mass_near(const Volume& volume, Vec3 point) {
  const VolumeGrid& grid = volume.grid;
  double sum = 0;
  for (Index n = 0; n < grid.voxels(); ++n) {
    const Vec3 offset =
        grid.position(n % grid.size[0], n / grid.size[0] % grid.size[1], n / grid.slice_voxels()) - point;
    const auto is_near = [&](int axis) {
      return std::abs(dot(offset, grid.axes[axis])) < 2.51 * grid.voxel_mm[axis];
    };
    if (is_near(0) && is_near(1) && is_near(2)) sum += volume.voxels[n];
  }
  return sum * grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
}

}  // namespace recon::test
