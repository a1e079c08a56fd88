#include "recon/calibration/beads/beads.hpp"

#include <numeric>

#include "recon/core/quantile.hpp"
#include "recon/core/threads.hpp"

namespace recon {
namespace {

constexpr Index kMostViews = 72;
/// If a view has more spots than this, they are the grain of some sample.
constexpr std::size_t kMostShadows = 100;
constexpr Index kImagesAtOnce = 4;

using Shadows = std::vector<std::vector<Shadow>>;

/// Returns the shadows in the pixels of `plain`, which has the same rays as the scan.
Shadows read_shadows(const Acquisition& scan, const Geometry& plain, const Context& context) {
  const SourceInfo& info = scan.projections->info();
  const Scan flat_fielded = Scan(scan).corrected(context.muted());
  Shadows shadows(info.views);
  Threads(reading_threads(info, kImagesAtOnce * info.size.pixels() * kFloatBytes, context))
      .for_each(info.views, [&](Index n) {
        throw_if_stopped(context.stop);
        shadows[n] =
            find_shadows(flat_fielded.line_integrals(n, {0, info.size.rows}), info.size,
                         scan.geometry.views[n].pixel_mm()[1] / scan.geometry.views[n].pixel_mm()[0]);
        if (shadows[n].size() > kMostShadows) shadows[n].clear();
        for (Shadow& shadow : shadows[n]) {
          const auto [column, row] = plain.locate(
              plain.views[n], scan.geometry.pixel(scan.geometry.views[n], shadow.column, shadow.row));
          shadow = {column, row, shadow.area};
        }
      });
  return shadows;
}

/// Beads that go round are on average at the axis.
double mean_column(const Shadows& shadows) {
  double sum = 0;
  double count = 0;
  for (const std::vector<Shadow>& view : shadows) {
    for (const Shadow& shadow : view) sum += shadow.column;
    count += static_cast<double>(view.size());
  }
  return sum / std::max(count, 1.0);
}

/// Shadows of two beads that nearly coincide pass as one, in the wrong place.
void drop_strays(BeadModel& model) {
  const std::vector<double> errors = model.errors_px();
  const double limit = std::max(5 * median(errors), 0.5);
  std::vector<Sighting> kept;
  for (std::size_t n = 0; n < errors.size(); ++n) {
    if (errors[n] <= limit) kept.push_back(model.sightings[n]);
  }
  model.sightings = std::move(kept);
}

/// Tracks and fits in turn, ever more strictly.
BeadModel converge(BeadModel model, const Shadows& shadows, const BeadNumbers& leeway, double width_px) {
  const CircularScan start = model.scan;
  for (const double share : {0.05, 0.025, 0.012, 0.006, 0.0}) {
    model.track(shadows, std::max({share * width_px, 4 * std::min(model.rms_px(), 0.003 * width_px), 2.0}));
    if (model.beads.size() < 2) return model;
    model.adjust(start, leeway);
    drop_strays(model);
    model.adjust(start, leeway);
  }
  return model;
}

void sort_from_the_top(BeadModel& model) {
  std::vector<Index> order(model.beads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index bead) { return model.beads[bead].z; });
  for (Sighting& seen : model.sightings) seen.bead = std::ranges::find(order, seen.bead) - order.begin();
  std::ranges::stable_sort(model.beads, std::greater{}, &Vec3::z);
}

}  // namespace

BeadFit fit_beads(const Acquisition& scan, const CircularScan& given, const Context& context) {
  Acquisition some = scan;
  some.keep_views(spread_indices(scan.geometry.view_count(), kMostViews));
  BeadModel start{given, source_angles(some.geometry, some.orbit), {}, {}};
  std::ranges::transform(start.angles_deg, start.angles_deg.begin(), degrees);
  const Shadows shadows = read_shadows(some, start.geometry(), context);

  const double width_px = static_cast<double>(std::max(scan.geometry.size.columns, scan.geometry.size.rows)) *
                          scan.geometry.views.front().pixel_mm()[0] / given.pixel_mm[0];
  BeadNumbers leeway{0.2 * given.source_to_detector_mm, width_px / 4, width_px / 4, 5, 5, 2};
  BeadFit fit;
  for (const std::vector<Shadow>& view : shadows) fit.shadows += std::ssize(view);
  double best = 0;
  for (const bool reversed : {false, true}) {
    for (const double axis : {given.axis_column_px, mean_column(shadows)}) {
      throw_if_stopped(context.stop);
      start.scan.axis_column_px = axis;
      BeadModel model = converge(start, shadows, leeway, width_px);
      // The given direction wins a tie, as in a nearly parallel beam.
      const double merit =
          static_cast<double>(model.sightings.size()) / (1 + model.rms_px()) * (reversed ? 0.9 : 1);
      if (model.beads.size() < 2 || merit <= best) continue;
      best = merit;
      fit.model = std::move(model);
      fit.reversed = reversed;
    }
    std::ranges::transform(start.angles_deg, start.angles_deg.begin(), std::negate{});
  }
  if (best == 0) {
    throw InputError(
        "fewer than two beads could be followed through the scan ({} round shadows in {} views). It needs a "
        "few dense beads at different heights, off the axis, and distances and angles that are roughly right",
        fit.shadows, shadows.size());
  }

  // A parameter that the beads leave open keeps its given value, so that it does not drag the others along.
  const BeadNumbers free = fit.model.adjust(given, leeway);
  std::array<bool, kBeadParameters.size()> open{};
  for (std::size_t n = 0; n < free.size(); ++n) {
    open[n] = !(free[n] < leeway[n] / 4);
    if (open[n]) leeway[n] *= 1e-6;
  }
  const BeadNumbers deviations = fit.model.adjust(given, leeway);
  for (std::size_t n = 0; n < free.size(); ++n) {
    if (open[n]) {
      fit.model.scan.*kBeadParameters[n] = given.*kBeadParameters[n];
    } else {
      fit.deviations[n] = deviations[n];
    }
  }
  sort_from_the_top(fit.model);
  return fit;
}

Index fit_beads_bytes(const Acquisition& scan) {
  const SourceInfo& info = scan.projections->info();
  return Scan(scan).outline().kept_bytes + info.resident_bytes + info.scratch_bytes +
         kImagesAtOnce * info.size.pixels() * kFloatBytes;
}

}  // namespace recon
