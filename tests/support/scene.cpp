#include "tests/support/scene.hpp"

#include "recon/core/threads.hpp"
#include "recon/phantom/catalogue.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::test {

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

Phantom Scene::phantom() const { return balls_phantom(phantom_radius_mm); }

Acquisition Scene::scan_of(const Phantom& sample) const {
  Acquisition acquisition = simulate_scan(sample, geometry(), orbit(), detector, rays);
  make_editable(acquisition.projections);
  return acquisition;
}

MemorySource::MemorySource(const ProjectionSource& source)
    : info_(source.info()), bytes_(info_.views * info_.view_bytes()) {
  Threads(available_cores()).for_each(info_.views, [&](Index view) {
    source.read(view, {0, info_.size.rows}, view_bytes(view));
  });
}

std::span<std::byte> MemorySource::view_bytes(Index view) {
  const Index bytes = info_.view_bytes();
  return std::span(bytes_).subspan(view * bytes, bytes);
}

void MemorySource::read(Index view, Range rows, std::span<std::byte> out) const {
  if (before_read) before_read(view);
  rows_read += rows.size();
  const Index row_bytes = info_.row_bytes();
  if (rows.begin < 0 || rows.end > info_.size.rows || std::ssize(out) != rows.size() * row_bytes) {
    throw Error("a read of rows {} to {} is out of bounds", rows.begin, rows.end);
  }
  std::copy_n(&bytes_[(view * info_.size.rows + rows.begin) * row_bytes], out.size(), out.begin());
}

MemorySource& make_editable(std::shared_ptr<const ProjectionSource>& source) {
  const auto copy = std::make_shared<MemorySource>(*source);
  source = copy;
  return *copy;
}

Acquisition edited(Acquisition scan, const std::function<float(Place, float)>& change) {
  MemorySource& images = make_editable(scan.projections);
  const Index columns = images.info().size.columns;
  for (Index view = 0; view < images.info().views; ++view) {
    for (Index n = 0; float& pixel : bytes_as<float>(images.view_bytes(view))) {
      pixel = change({view, n % columns, n / columns}, pixel);
      ++n;
    }
  }
  return scan;
}

Budget budget_of(Index bytes, int threads) { return {{bytes, true}, {bytes, true}, threads}; }

Volume run(const Device& device, const Acquisition& scan, const FdkSetup& setup, const Budget& budget,
           std::optional<std::uint8_t> poison) {
  Volume volume{setup.grid, {}, make_plan(scan, setup, device, budget), {}, {}};
  MemorySink sink(setup.grid);
  RunOptions options;
  options.threads = budget.threads;
  options.poison = poison;
  options.warn = [&](const std::string& warning) { volume.warnings.push_back(warning); };
  volume.result = reconstruct(scan, setup, volume.plan, device, sink, options);
  volume.voxels = sink.take();
  return volume;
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

}  // namespace recon::test
