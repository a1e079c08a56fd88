#include "recon/iterative/measured_views.hpp"

#include <numeric>

#include "recon/core/threads.hpp"

namespace recon {
namespace {

/// `image` holds `outer` blocks, each of the rebinning's pixels times `inner` values.
std::vector<float> rebinned(std::vector<float> image, const Rebinning& how, Index outer, Index inner) {
  if (!how.changes()) return image;
  std::vector<float> result(outer * how.count() * inner);
  for (Index line = 0; line < outer * how.count(); ++line) {
    const Index n = line % how.count();
    const auto add = [&](Index pixel, double weight) {
      const float* from =
          &image[(line / how.count() * how.real.size() + std::clamp<Index>(pixel, 0, how.real.size() - 1)) *
                 inner];
      for (Index k = 0; k < inner; ++k) result[line * inner + k] += static_cast<float>(weight) * from[k];
    };
    if (how.split == 1) {
      for (Index part = 0; part < how.merge; ++part)
        add(n * how.merge + part, 1 / static_cast<double>(how.merge));
      continue;
    }
    const double at = (static_cast<double>(n) + 0.5) / static_cast<double>(how.split) - 0.5;
    add(std::lround(std::floor(at)), 1 - (at - std::floor(at)));
    add(std::lround(std::floor(at)) + 1, at - std::floor(at));
  }
  return result;
}

/// Fills a plane of the padded layout, border and all, and returns the sum of its squares.
double lay_out(const std::vector<float>& image, const PaddedLayout& layout, std::span<float> plane) {
  constexpr Index kRowsAtOnce = 8;  // More rows would evict one another if a row's length is a power of two.
  std::ranges::fill(plane, 0);
  double squares = 0;
  for (Index first = 0; first < layout.length; first += kRowsAtOnce) {
    const Index count = std::min(kRowsAtOnce, layout.length - first);
    for (Index column = 0; column < layout.lines; ++column) {
      float some = 0;
      for (Index row = first; row < first + count; ++row) {
        const float value = plane[layout.start(column, -1) + row] = image[row * layout.lines + column];
        some += value * value;
      }
      squares += some;
    }
  }
  return squares;
}

struct ViewLoader {
  LineIntegralReader reader;
  std::vector<float> image;
};

}  // namespace

LoadedViews load_views(const Scan& scan, const Problem& problem, Projector& projector, float* pixels,
                       const Context& context) {
  const PaddedLayout layout = PaddedLayout::of(problem.geometry);
  const Index plane = layout.plane_floats();
  const Threads threads(reading_threads(scan.images().info(), view_loading_bytes(problem), context));
  const std::span<float> exchange = projector.exchange();
  const Index fitting = std::ssize(exchange) / plane;
  const Index at_once = fitting > threads.count() ? fitting / threads.count() * threads.count() : fitting;
  LoadedViews loaded{0, std::vector<ViewTally>(scan.geometry().view_count())};
  std::vector<ViewLoader> loaders(threads.count(), {LineIntegralReader(scan), {}});
  std::vector<double> squares(layout.planes);
  for (Index first = 0; first < layout.planes; first += at_once) {
    const Range batch = Range{0, layout.planes}.piece(first, at_once);
    threads.for_each(batch.size(), [&](Index n) {
      throw_if_stopped(context.stop);
      const Index view = problem.views[first + n];
      auto& [reader, image] = loaders[Threads::worker()];
      reader.read(view, problem.rows.real, image, &loaded.tallies[view]);
      image = rebinned(std::move(image), problem.rows, 1, problem.columns.real.size());
      image = rebinned(std::move(image), problem.columns, problem.rows.count(), 1);
      const std::span<float> place = exchange.subspan(n * plane, plane);
      ray_cosines(problem.geometry, problem.geometry.views[first + n], place);
      std::ranges::transform(image, place, image.begin(), std::multiplies{});
      squares[first + n] = lay_out(image, layout, place);
    });
    projector.upload(pixels + (first + 1) * plane, exchange.first(batch.size() * plane));
  }
  loaded.squares = std::accumulate(squares.begin(), squares.end(), 0.0);
  if (std::vector<ViewTally> whole = scan.images().tallies(); !whole.empty())
    loaded.tallies = std::move(whole);
  return loaded;
}

Index view_loading_bytes(const Problem& problem) {
  const Index real = problem.columns.real.size() * problem.rows.real.widened(kRepairRows).size();
  return 3 *
         std::max(
             {real, problem.geometry.size.pixels(), problem.columns.real.size() * problem.rows.count()}) *
         kFloatBytes;
}

}  // namespace recon
