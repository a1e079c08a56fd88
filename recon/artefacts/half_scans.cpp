#include "recon/artefacts/half_scans.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "recon/analytic/fdk.hpp"
#include "recon/artefacts/view_noise.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/calibration/region.hpp"
#include "recon/calibration/threshold.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "recon/iterative/iterative.hpp"
#include "recon/pipeline/reconstruct.hpp"

namespace recon {
namespace {

constexpr Index kBoxVoxels = Index{96} * 96 * 96;
constexpr Index kLeastHalfViews = 8;

std::array<Index, 3> box_size(const VolumeGrid& grid) {
  // A thin volume gets a wider box.
  const Index depth = std::min<Index>(grid.size[2], 96);
  const Index side = std::min<Index>(std::lround(std::sqrt(kBoxVoxels / depth)), 512);
  return {std::min(grid.size[0], side), std::min(grid.size[1], side), depth};
}

/// Gives the volume's attenuation with no correction after the images', in the part that is wanted.
Voxels attenuation_in(const Scan& scan, const Method& method, const VolumeGrid& volume,
                      const VolumeGrid& part, const Context& context) {
  Acquisition images = scan.acquisition();
  images.projections = scan.shared_images();
  const std::vector<float> values =
      reconstruct_part(Scan(std::move(images)).with(scan.calibration()), method, volume, part, context);
  return {values.begin(), values.end()};
}

struct Overview {
  VolumeGrid box;
  float surface = 0;  ///< The sample is where the volume is above this.
};

/// Finds the box in a rough volume.
Overview find_box(const Scan& scan, const VolumeGrid& grid, const Context& context) {
  constexpr Index kRoughSide = 40;
  const std::array<Index, 3> size = box_size(grid);
  const Index factor = ceil_div(std::ranges::max(grid.size), kRoughSide);
  VolumeGrid rough = grid;
  std::array<Index, 3> span{};
  for (int axis = 0; axis < 3; ++axis) {
    rough.size[axis] = ceil_div(grid.size[axis], factor);
    rough.voxel_mm[axis] *= static_cast<double>(grid.size[axis]) / static_cast<double>(rough.size[axis]);
    span[axis] = std::max<Index>(size[axis] * rough.size[axis] / grid.size[axis], 1);
  }
  rough.masked = true;
  const Fdk smooth(FdkOptions{Filter::hann, true});
  const Scan few = scan.keeping_views(sparse_views(scan, 60));
  const Voxels values = smooth.can_reconstruct(few)
                            ? attenuation_in(few, smooth, rough, rough, for_small_reconstruction(context))
                            : Voxels(rough.voxels(), 0);
  // A little metal must not pass for the whole sample.
  std::vector<float> capped(values.begin(), values.end());
  const float most = quantile(capped, 0.96);
  for (float& value : capped) value = std::min(value, most);
  const float surface = dividing_level(capped);
  const VoxelSpace space(rough, 1);
  // The edge of the field of view is no detail.
  const Voxels seen = space.least(space.each([&](Index n) { return values[n] != 0 ? 1.0F : 0.0F; }), 1);
  const Voxels interest = space.each([&](Index n) {
    return seen[n] * (std::min(space.slope(values, n), surface) + (values[n] > surface ? surface / 2 : 0));
  });
  const auto index_of = [](Index n, const std::array<Index, 3>& counts) {
    return std::array{n % counts[0], n / counts[0] % counts[1], n / (counts[0] * counts[1])};
  };
  const std::array places{rough.size[0] - span[0] + 1, rough.size[1] - span[1] + 1,
                          rough.size[2] - span[2] + 1};
  std::array best{places[0] / 2, places[1] / 2, places[2] / 2};
  double best_sum = 0;
  for (Index place = 0; place < places[0] * places[1] * places[2]; ++place) {
    const auto [i, j, k] = index_of(place, places);
    double sum = 0;
    for (Index line = 0; line < span[1] * span[2]; ++line) {
      const float* first =
          &interest[((k + line / span[1]) * rough.size[1] + j + line % span[1]) * rough.size[0] + i];
      sum += std::accumulate(first, first + span[0], 0.0F);
    }
    if (sum > best_sum) best = {i, j, k};
    best_sum = std::max(best_sum, sum);
  }
  std::array<Range, 3> part;
  for (int axis = 0; axis < 3; ++axis) {
    const Index first = (grid.size[axis] - size[axis]) * best[axis] / std::max<Index>(places[axis] - 1, 1);
    part[axis] = {first, first + size[axis]};
  }
  return {grid.part(part), surface};
}

/// If the box shows no sample, all that was seen stands in for it.
std::vector<Index> voxels_in_sample(const VoxelSpace& space, const Voxels& values, float surface) {
  const Voxels smooth = space.blurred(values, 0.25F, 3, 2);
  std::vector<Index> inside;
  for (const float least : {surface, -HUGE_VALF}) {
    for (Index n = 0; n < std::ssize(values); ++n) {
      if (smooth[n] > least && values[n] != 0) inside.push_back(n);
    }
    if (!inside.empty()) break;
  }
  return inside;
}

/// Gives the usual size of what a blur takes away.
double grain_of(const VoxelSpace& space, const Voxels& values, const std::vector<Index>& voxels) {
  const Voxels blurred = space.blurred(values);
  std::vector<float> grain(voxels.size());
  std::ranges::transform(voxels, grain.begin(), [&](Index n) { return values[n] - blurred[n]; });
  return robust_deviation(std::move(grain));
}

}  // namespace

double HalfScans::deviation(std::span<const float> values) const {
  double squares = 0;
  for (const Index n : inside) squares += double{values[n]} * values[n];
  return std::sqrt(squares / static_cast<double>(inside.size()));
}

Voxels HalfScans::noise_after(const VolumeFilters& filters, int threads) const {
  const VoxelSpace space(box, threads);
  const auto with_noise = [&](float share) {
    return filtered(filters, box,
                    space.each([&](Index n) { return mean[n] + share * true_share * noise[n]; }), threads);
  };
  const std::vector<float> more = with_noise(0.5F);
  const std::vector<float> less = with_noise(-0.5F);
  return space.each([&](Index n) { return more[n] - less[n]; });
}

namespace {

std::optional<HalfScans> measure_halves(const Scan& scan, const MethodOptions& options,
                                        const VolumeGrid& grid, const Context& context) {
  const Index views = scan.geometry().view_count();
  if (views < 2 * kLeastHalfViews) return std::nullopt;
  Context own = context.muted().reserving(4 * kBoxVoxels * kFloatBytes + scan.outline().kept_bytes);
  own.poison.reset();
  own.finish_early = {};
  // Iterations are slow enough to need the run's own devices, which give the same bits.
  std::vector<Worker> workers = own.workers;
  own = for_small_reconstruction(own);
  if (!options.is_analytic() && !workers.empty()) own.workers = std::move(workers);
  MethodOptions lenient = options;
  lenient.fdk.allow_short_arc = true;
  const std::shared_ptr<const Method> method = method_for(lenient);

  const auto [box, surface] = find_box(scan, grid, own);
  std::array<Voxels, 2> halves;
  for (const Index half : {0, 1}) {
    std::vector<Index> chosen;
    for (Index view = half; view < views; view += 2) chosen.push_back(view);
    const Scan part = scan.keeping_views(chosen);
    if (options.is_analytic() && !Fdk(lenient).can_reconstruct(part)) return std::nullopt;
    halves[half] = attenuation_in(part, *method, grid, box, own);
  }
  const VoxelSpace space(box, context.threads);
  const auto combined = [&](float sign) {
    // The halves' fields of view differ a little.
    return space.each([&](Index n) {
      const bool is_seen = !options.is_analytic() || (halves[0][n] != 0 && halves[1][n] != 0);
      return is_seen ? (halves[0][n] + sign * halves[1][n]) / 2 : 0;
    });
  };
  HalfScans found{box, combined(1), combined(-1), 1, {}, {}};
  halves = {};
  found.inside = voxels_in_sample(space, found.mean, surface);
  if (found.inside.empty()) return std::nullopt;
  const double grain = grain_of(space, found.noise, found.inside);
  if (grain > 0)
    found.true_share = static_cast<float>(std::min(grain_of(space, found.mean, found.inside) / grain, 1.0));
  if (const NoiseScan alone = noise_of(scan);
      options.is_analytic() && Fdk(lenient).can_reconstruct(alone.scan)) {
    const double real = alone.scale * found.deviation(reconstruct_part(alone.scan, *method, box, box, own));
    found.true_share =
        static_cast<float>(std::min<double>(found.true_share, real / (found.deviation(found.noise) + 1e-30)));
  }
  return found;
}

}  // namespace

std::shared_ptr<const std::optional<HalfScans>> reconstruct_halves(const Scan& scan,
                                                                   const MethodOptions& options,
                                                                   const VolumeGrid& grid,
                                                                   const Context& context) {
  const Scan images =
      scan.with(scan.corrections().only({Changes::single_pixels, Changes::levels, Changes::contrast}));
  const Vec3 first = grid.origin();
  const Vec3 last = grid.position(grid.size[0], grid.size[1], grid.size[2]);
  const std::string inputs =
      fmt::format("{} {} {} {} {}", images.fingerprint(), method_for(options)->fingerprint(grid), grid.size,
                  std::array{first.x, first.y, first.z, last.x, last.y, last.z}, grid.masked);
  return scan.cache().get("half scans", inputs, context, [&](const Context& own) {
    own.begin_measuring("the noise", half_scans_bytes(images));
    std::optional<HalfScans> halves = measure_halves(images.corrected(own.muted()), options, grid, own);
    if (halves) halves->fingerprint = inputs;
    return halves;
  });
}

Index half_scans_bytes(const Scan& scan) {
  return mean_in_ball_bytes(scan) + scan.outline().images.scratch_bytes +
         4 * scan.geometry().size.pixels() * kFloatBytes + 14 * kBoxVoxels * kFloatBytes;
}

}  // namespace recon
