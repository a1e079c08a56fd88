#include "recon/iterative/rebinning.hpp"

#include <cmath>

#include "recon/core/math.hpp"
#include "recon/iterative/loading_steps.hpp"
#include "recon/projectors/filtered/voxel_span.hpp"

namespace recon {
namespace {

/// A quadratic B-spline reaches this many of its widths to each side.
constexpr double kSplineReach = 1.5;

struct TapTable {
  std::vector<steps::Tap> taps;
  std::vector<int> firsts;
};

/// Returns the integral of the quadratic B-spline up to x.
double spline_integral(double x) {
  const double distance = std::min(std::abs(x), kSplineReach);
  const double beyond = distance > 0.5 ? math::pow(kSplineReach - distance, 3) / 6
                                       : 0.5 - 0.75 * distance + math::pow(distance, 3) / 3;
  return x > 0 ? 1 - beyond : beyond;
}

/// The forward projector interpolates linearly between voxels. So their values come out as means if the view
/// is blurred by both the mean over a voxel and that interpolation, which together make a quadratic B-spline.
TapTable taps_for(const Rebinning& how, Index view) {
  const double shift = how.shifts.empty() ? 0 : how.shifts[view];
  TapTable table;
  auto& taps = table.taps;
  for (Index n = 0; n < how.count(); ++n) {
    table.firsts.push_back(static_cast<int>(taps.size()));
    const auto add = [&](Index pixel, double weight) {
      const Index from = std::clamp<Index>(how.real.begin + pixel - how.read.begin, 0, how.read.size() - 1);
      taps.push_back({static_cast<int>(from), static_cast<float>(weight)});
    };
    const double at = (static_cast<double>(n) + 0.5 + shift) * static_cast<double>(how.merge) /
                          static_cast<double>(how.split) -
                      0.5;
    if (how.voxel_widths.empty()) {
      add(std::lround(std::floor(at)), 1 - (at - std::floor(at)));
      add(std::lround(std::floor(at)) + 1, at - std::floor(at));
      continue;
    }
    const double width = how.voxel_widths[view];
    for (Index pixel = std::lround(at - kSplineReach * width);
         pixel <= std::lround(at + kSplineReach * width); ++pixel) {
      const double offset = static_cast<double>(pixel) - at;
      add(pixel, spline_integral((offset + 0.5) / width) - spline_integral((offset - 0.5) / width));
    }
  }
  table.firsts.push_back(static_cast<int>(taps.size()));
  return table;
}

}  // namespace

Rebinning::Rebinning(Range used, Index pixels, double pixels_a_voxel, std::vector<double> widths)
    : real(used), read(used) {
  constexpr double kMostSplit = 16;
  if (used.size() == 1) return;
  // The two projectors match only while a pixel is about as large as a voxel.
  merge = std::clamp<Index>(std::lround(std::min(pixels_a_voxel, 1e6) - 1e-3), 1, used.size());
  split = std::max(std::lround(std::min(1 / pixels_a_voxel, kMostSplit) - 1e-3), 1L);
  if (merge == 1 && !needs_averaging(std::ranges::max(widths))) return;

  // A spline that is much narrower than the new pixels would leave out some of the real ones.
  for (double& width : widths)
    width = std::clamp(width, std::max(0.75 * static_cast<double>(merge), 1.0), static_cast<double>(pixels));
  read = used.widened(std::lround(kSplineReach * std::ranges::max(widths))).clamped(pixels);
  voxel_widths = std::move(widths);
}

std::shared_ptr<float> Rebinning::applied(const Site& site, std::shared_ptr<float> image, Index view,
                                          Index lines, bool down) const {
  if (split == 1 && voxel_widths.empty()) return image;
  const TapTable table = taps_for(*this, view);
  const auto taps = site.lend(table.taps);
  const auto firsts = site.lend(table.firsts);
  auto result = site.allocate<float>(lines * count());
  const Index columns = down ? lines : count();
  site.run(steps::Rebin{image.get(), down ? lines : read.size(), down, taps.get(), firsts.get(), result.get(),
                        columns},
           down ? count() : lines, columns);
  return result;
}

}  // namespace recon
