#include "recon/iterative/measured_views.hpp"

#include <numeric>

#include "recon/core/threads.hpp"
#include "recon/iterative/margins.hpp"

namespace recon {
namespace {

/// Fills a plane of the padded layout, border and all, and returns the sum of the measured squares.
double lay_out(const std::vector<float>& image, const PaddedLayout& layout, const Problem& problem,
               std::span<float> plane) {
  constexpr Index kRowsAtOnce = 8;  // More rows would evict one another if a row's length is a power of two.
  std::ranges::fill(plane.first(layout.pitch()), 0);
  std::ranges::fill(plane.last(layout.pitch()), 0);
  for (Index column = 0; column < layout.lines; ++column)
    plane[layout.start(column, -1) - 1] = plane[layout.start(column, -1) + layout.length] = 0;
  double squares = 0;
  for (Index first = 0; first < layout.length; first += kRowsAtOnce) {
    const Index count = std::min(kRowsAtOnce, layout.length - first);
    // The rows are shifted by so nearly the same that the first may stand for all in this sum.
    const Index shift = problem.shear.first_columns()[first];
    for (Index column = 0; column < layout.lines; ++column) {
      float some = 0;
      for (Index row = first; row < first + count; ++row) {
        const float value = plane[layout.start(column, -1) + row] = image[row * layout.lines + column];
        some += value * value;
      }
      if (problem.measured_columns.contains(column - shift)) squares += some;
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
  const Geometry& geometry = problem.shear.geometry();
  const PaddedLayout layout = PaddedLayout::of(geometry);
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
      reader.read(view, problem.rows.read, image, &loaded.tallies[view]);
      image = problem.rows.applied(std::move(image), first + n, 1, problem.columns.read.size());
      image = problem.columns.applied(std::move(image), first + n, problem.rows.count(), 1);
      image = problem.shear.applied(with_margins(std::move(image), problem, first + n));
      const std::span<float> place = exchange.subspan(n * plane, plane);
      ray_cosines(geometry, geometry.views[first + n], place);
      std::ranges::transform(image, place, image.begin(), std::multiplies{});
      squares[first + n] = lay_out(image, layout, problem, place);
    });
    projector.upload(pixels + (first + 1) * plane, exchange.first(batch.size() * plane));
  }
  loaded.squares = std::accumulate(squares.begin(), squares.end(), 0.0);
  if (std::vector<ViewTally> whole = scan.images().tallies(); !whole.empty())
    loaded.tallies = std::move(whole);
  return loaded;
}

Index view_loading_bytes(const Problem& problem) {
  const Index real = problem.columns.real.size() * problem.rows.read.widened(kRepairRows).size();
  return 3 *
         std::max({real, problem.shear.geometry().size.pixels(),
                   problem.columns.real.size() * problem.rows.count()}) *
         kFloatBytes;
}

}  // namespace recon
