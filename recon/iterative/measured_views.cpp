#include "recon/iterative/measured_views.hpp"

#include <numeric>

#include "recon/core/threads.hpp"
#include "recon/iterative/margins.hpp"
#include "recon/projectors/view_steps.hpp"

namespace recon {
namespace {

/// More would only hold more of a GPU's memory.
constexpr int kMostGpuReaders = 4;

/// Gives one of the problem's views as the projectors' detector would have recorded it.
std::shared_ptr<float> rebinned_view(const Site& site, LineIntegralReader& reader, const Problem& problem,
                                     Index view, ViewTally& tally) {
  auto image = site.allocate<float>(problem.rows.read.size() * problem.columns.read.size());
  tally = reader.read(problem.views[view], problem.rows.read, image.get());
  image = problem.rows.applied(site, std::move(image), view, problem.columns.read.size(), true);
  image = problem.columns.applied(site, std::move(image), view, problem.rows.count(), false);
  image = with_margins(site, std::move(image), problem, view);
  return problem.shear.applied(site, std::move(image));
}

/// Weights a view and puts it in a plane of the padded layout. Returns the sum of the measured squares.
double lay_out(const Site& site, float* image, const Problem& problem, Index view, float* plane) {
  const Geometry& geometry = problem.shear.geometry();
  const PaddedLayout layout = PaddedLayout::of(geometry);
  const std::vector<RowCosines> cosines = row_cosines(geometry, geometry.views[view]);
  const auto lent_cosines = site.lend(cosines);
  site.run(steps::WeighByCosine{image, layout.lines, lent_cosines.get(), false}, layout.length, layout.lines);

  const Index groups = ceil_div(layout.pitch(), steps::LayOutView::kGroupRows);
  const Index lines = layout.lines + 2;
  const auto first_columns = site.lend(problem.shear.first_columns());
  const auto squares = site.allocate<float>(groups * lines);
  site.run(
      steps::LayOutView{image, layout, first_columns.get(), problem.measured_columns, plane, squares.get()},
      groups, lines);
  std::vector<double> sums(lines);
  site.fetch(std::as_writable_bytes(std::span(sums)), [&](std::span<std::byte> there) {
    site.run(steps::SumColumns{squares.get(), groups, lines, bytes_as<double>(there).data()}, 1, lines);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

LoadedViews load_views(const Scan& scan, const Problem& problem, Projector& projector, float* pixels,
                       const Context& context) {
  const PaddedLayout layout = PaddedLayout::of(problem.shear.geometry());
  const Index plane = layout.plane_floats();
  const Site site = projector.shared_with(scan.images().home());
  const bool on_host = site.gpu() == nullptr;
  const int fitting_threads = reading_threads(scan.images().info(), view_loading_bytes(problem), context);
  const Threads threads(on_host ? fitting_threads : std::min(fitting_threads, kMostGpuReaders));
  const std::span<float> exchange = projector.exchange();
  const Index fitting = std::ssize(exchange) / plane;
  const Index at_once = fitting > threads.count() ? fitting / threads.count() * threads.count() : fitting;
  LoadedViews loaded{0, std::vector<ViewTally>(scan.geometry().view_count())};
  std::vector readers(threads.count(), LineIntegralReader(scan, site));
  std::vector<double> squares(layout.planes);
  projector.wait();
  for (Index first = 0; first < layout.planes; first += at_once) {
    const Range batch = Range{0, layout.planes}.piece(first, at_once);
    float* planes = pixels + (first + 1) * plane;
    threads.for_each(batch.size(), [&](Index n) {
      throw_if_stopped(context.stop);
      const Index view = first + n;
      const auto image =
          rebinned_view(site, readers[Threads::worker()], problem, view, loaded.tallies[problem.views[view]]);
      squares[view] =
          lay_out(site, image.get(), problem, view, (on_host ? exchange.data() : planes) + n * plane);
    });
    if (on_host) projector.upload(planes, exchange.first(batch.size() * plane));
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
