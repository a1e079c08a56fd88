#include "recon/phantom/simulated_source.hpp"

#include <utility>

#include "recon/phantom/random.hpp"
#include "recon/projections/halo.hpp"

namespace recon {
namespace {

Random generator_for(const SimulatedDetector& detector, Index view, Index row) {
  // Views and rows are far below 2^24, so no two rows of a scan share a seed.
  return Random(detector.seed * 0x9E3779B97F4A7C15ULL + static_cast<std::uint64_t>((view << 24) + row));
}

/// `view` seeds the noise.
void count_photons(const SimulatedDetector& detector, ImageSize size, Index view, Index row,
                   std::span<const float> integrals, std::span<std::uint16_t> out) {
  Random pattern = generator_for(detector, -1, row);
  Random noise = generator_for(detector, view, row);
  const double y = (static_cast<double>(row) + 0.5) / static_cast<double>(size.rows) - 0.5;
  for (Index column = 0; column < size.columns; ++column) {
    const double x = (static_cast<double>(column) + 0.5) / static_cast<double>(size.columns) - 0.5;
    const double gain = (1 - 0.3 * (x * x + y * y)) * (1 + 0.03 * pattern.uniform());
    const double dark = std::round(100 + 8 * pattern.uniform());
    double photons = detector.photons * gain * math::exp(-double{integrals[column]});
    if (detector.noisy && photons > 0) photons = noise.photons(photons);
    out[column] = static_cast<std::uint16_t>(std::clamp(std::round(dark + photons), 0.0, 65535.0));
  }
}

/// Moves the scanner the other way than the sample.
Geometry with_motion(Geometry geometry, const Orbit& orbit, double motion_px) {
  if (motion_px == 0) return geometry;
  const ScanDistances distances = mean_distances(geometry, orbit);
  const double reach_mm =
      motion_px * distances.pixel_mm[0] * distances.source_to_axis_mm / distances.source_to_detector_mm;
  Random jolts(1);
  for (Index number = 0; number < geometry.view_count(); ++number) {
    const double time = (static_cast<double>(number) + 0.5) / static_cast<double>(geometry.view_count());
    const Vec3 wobble{jolts.uniform(), jolts.uniform(), jolts.uniform()};
    const Vec3 moved = reach_mm * ((time * time - 1.0 / 3) * Vec3{0.6, -0.6, 0.5} + 0.2 * wobble);
    View& view = geometry.views[number];
    view.source = view.source - moved;
    view.center = view.center - moved;
  }
  return geometry;
}

}  // namespace

SimulatedSource::SimulatedSource(Phantom phantom, Geometry geometry,
                                 std::optional<SimulatedDetector> detector, int rays, SimulatedFlaws flaws)
    : phantom_(std::move(phantom)),
      geometry_(std::move(geometry)),
      detector_(detector),
      rays_(rays),
      flaws_(flaws),
      info_{.size = geometry_.size,
            .views = geometry_.view_count(),
            .type = detector ? PixelType::uint16 : PixelType::float32,
            .counts = detector.has_value()} {}

Enlarged SimulatedSource::scatter_in(Index view) const {
  const auto [columns, rows] = info_.size;
  const ImageSize block = Halo::block_of(info_.size);
  std::vector<float> lines(rows / block.rows * columns);
  for (Index n = 0; n < rows / block.rows; ++n)
    phantom_.project_row(geometry_, view, n * block.rows + block.rows / 2, 1,
                         std::span(lines).subspan(n * columns, columns), flaws_.spectrum);
  const Halo halo(geometry_, geometry_.views.front().pixel_mm()[0] * static_cast<double>(columns) / 5);
  return {halo.cast_by(block_means(lines, columns, {block.columns, 1}), flaws_.scatter), 0, block,
          info_.size};
}

void SimulatedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const Index width = info_.size.columns;
  std::vector<float> integrals(width);
  const auto scatter = flaws_.scatter > 0 ? std::make_unique<Enlarged>(scatter_in(view)) : nullptr;
  for (Index row = rows.begin; row < rows.end; ++row) {
    phantom_.project_row(geometry_, view, row, rays_, integrals, flaws_.spectrum);
    if (scatter) {
      std::ranges::transform(integrals, scatter->row(row), integrals.begin(),
                             [](float integral, float glow) { return without_scatter(integral, -glow); });
    }
    const Index first = (row - rows.begin) * width;
    if (detector_) {
      count_photons(*detector_, info_.size, view, row, integrals,
                    bytes_as<std::uint16_t>(out).subspan(first, width));
    } else {
      std::ranges::copy(integrals, bytes_as<float>(out).begin() + first);
    }
  }
}

Acquisition simulate_scan(const Phantom& phantom, const Geometry& geometry, const Orbit& orbit,
                          std::optional<SimulatedDetector> detector, int rays, SimulatedFlaws flaws) {
  Acquisition scan;
  scan.geometry = geometry;
  scan.orbit = orbit;
  scan.projections = std::make_shared<SimulatedSource>(phantom, with_motion(geometry, orbit, flaws.motion_px),
                                                       detector, rays, flaws);
  scan.values = detector ? Values::intensity : Values::line_integral;
  if (detector) {
    // Flat and dark are free of noise, like the mean of many frames.
    const auto empty_frame = [&](double photons) {
      return std::make_shared<SimulatedSource>(Phantom({}), Geometry{geometry.size, {geometry.views.front()}},
                                               SimulatedDetector{photons, false, detector->seed}, 1);
    };
    scan.flats = empty_frame(detector->photons);
    scan.darks = empty_frame(0);
  }
  return scan;
}

}  // namespace recon
