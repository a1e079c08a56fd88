#include "recon/iterative/sample_extent.hpp"

#include <numeric>

#include "recon/core/quantile.hpp"
#include "recon/core/threads.hpp"

#include "recon/core/math.hpp"
#include "recon/projectors/rays.hpp"

namespace recon {
namespace {

constexpr Index kBlocks = 96;  // A shadow has this many blocks along each edge.
constexpr Index kCells = 64;   // The searched space has this many cells along each edge.
/// These are shares of the greatest line integral. Between the first two, noise decides what is matter.
constexpr float kAlwaysAir = 0.001F;
constexpr float kNeverAir = 0.02F;
constexpr float kCutOff = 0.1F;
/// A sample that is wider than the field of view is followed out to between these multiples of the field.
constexpr double kLeastWidening = 1.4;
constexpr double kMostWidening = 2.5;

/// Returns the radius, in those of the field, of a disc whose shadow has this share of its peak at the sides.
double disc_radius(double share) { return 1 / std::sqrt(std::max(1 - share * share, 1e-4)); }

/// Records where some views show more than air.
class Shadows {
 public:
  Shadows(const Scan& scan, const IterativeSetup& setup, std::span<const Index> views, Range rows,
          const Context& context) {
    const ImageSize real{setup.geometry.size.columns, rows.size()};
    size_ = {std::min(real.columns, kBlocks), std::min(real.rows, kBlocks)};
    const std::vector<Index> picked = spread_indices(std::ssize(views), setup.helical ? 64 : 16);
    geometry = {setup.geometry.size, {}};
    for (const Index n : picked) {
      geometry.views.push_back(setup.geometry.views[views[n]]);
      if (!setup.open_edges.empty()) open_edges_.push_back(setup.open_edges[views[n]]);
    }
    geometry.crop({0, rows.begin, 0, geometry.size.rows - rows.end});
    means_.resize(picked.size() * size_.pixels());
    Threads(reading_threads(scan.images().info(), 3 * real.pixels() * kFloatBytes, context))
        .for_each(std::ssize(picked), [&](Index n) {
          throw_if_stopped(context.stop);
          average_blocks(scan.line_integrals(views[picked[n]], rows),
                         std::span(means_).subspan(n * size_.pixels(), size_.pixels()));
        });
    peak_ = std::max(std::ranges::max(means_), 0.0F);
    std::vector<float> steps(means_.size());
    std::adjacent_difference(means_.begin(), means_.end(), steps.begin(),
                             [](float a, float b) { return std::abs(a - b); });
    constexpr float kNoiseSteps = 12;  // This is about five deviations.
    threshold_ = std::clamp(kNoiseSteps * quantile(steps, 0.25), kAlwaysAir * peak_, kNeverAir * peak_);
  }

  /// Looks at the block at these shares of the image's width and height, and at its neighbours.
  [[nodiscard]] bool shows_matter(Index view, float across, float down) const {
    const auto near = [](float share, Index count) {
      const auto block = static_cast<Index>(share * static_cast<float>(count));
      return Range{block - 1, block + 2}.clamped(count);
    };
    const Range columns = near(across, size_.columns);
    const Range rows = near(down, size_.rows);
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index column = columns.begin; column < columns.end; ++column) {
        if (means_[(view * size_.rows + row) * size_.columns + column] > threshold_) return true;
      }
    }
    return false;
  }

  /// Returns how far most shadows reach, in radii of the field. Returns nothing unless one runs off a side.
  [[nodiscard]] std::optional<double> usual_reach() const {
    bool cut_off = false;
    double all_sides = 0;
    double all_peaks = 0;
    for (Index view = 0; view < geometry.view_count(); ++view) {
      for (const Edge edge : {Edge::left, Edge::right}) {
        if (!open_edges_.empty() && open_edges_[view] == edge) continue;
        for (Index row = view * size_.rows; row < (view + 1) * size_.rows; ++row) {
          const auto line = std::span(means_).subspan(row * size_.columns, size_.columns);
          const float side = edge == Edge::left ? line.front() : line.back();
          cut_off = cut_off || side > kCutOff * peak_;
          all_sides += side;
          all_peaks += std::ranges::max(line);
        }
      }
    }
    if (!cut_off || !(all_peaks > 0)) return std::nullopt;
    return disc_radius(all_sides / all_peaks);
  }

  Geometry geometry;

 private:
  void average_blocks(const std::vector<float>& image, std::span<float> out) const {
    const auto [columns, rows] = geometry.size;
    for (Index block = 0; block < size_.pixels(); ++block) {
      const auto part = [](Index n, Index blocks, Index pixels) {
        return Range{n * pixels / blocks, (n + 1) * pixels / blocks};
      };
      const Range across = part(block % size_.columns, size_.columns, columns);
      const Range down = part(block / size_.columns, size_.rows, rows);
      for (Index row = down.begin; row < down.end; ++row)
        out[block] +=
            std::accumulate(&image[row * columns] + across.begin, &image[row * columns] + across.end, 0.0F);
      out[block] /= static_cast<float>(across.size() * down.size());
    }
  }

  ImageSize size_;
  OpenEdges open_edges_;
  std::vector<float> means_;
  float peak_ = 0;
  float threshold_ = 0;
};

/// This is a cylinder about the axis. Its ends are heights above the grid's middle.
struct Space {
  double radius = 0;
  double bottom = 0;
  double top = 0;
};

/// Returns all the space that the rays cross within `radius` of the axis.
Space along_the_axis(const Problem& problem, const Orbit& orbit, double radius) {
  Space space{radius, 0, 0};
  for (const View& view : problem.geometry.views) {
    for (const auto& [origin, ray] : problem.geometry.corner_rays(view)) {
      for (const double distance : {std::max(orbit.radius_mm - radius, 0.0), orbit.radius_mm + radius}) {
        const double height = dot(
            origin + distance / norm(flattened(ray, orbit.axis)) * ray - problem.grid.center_mm, orbit.axis);
        space.bottom = std::min(space.bottom, height);
        space.top = std::max(space.top, height);
      }
    }
  }
  return space;
}

/// A plate is as thick as the volume, and as wide as the rays reach within that.
Space across_the_axis(const Problem& problem, const Orbit& orbit, double most_radius) {
  const double half = (problem.grid.middle(2) + 0.5) * problem.grid.voxel_mm[2];
  Space space{0, -half, half};
  for (const View& view : problem.geometry.views) {
    for (const auto& [origin, ray] : problem.geometry.corner_rays(view)) {
      for (const double height : {-half, half}) {
        const double along =
            (height - dot(origin - problem.grid.center_mm, orbit.axis)) / dot(ray, orbit.axis);
        const double radius = norm(flattened(origin + along * ray - orbit.center, orbit.axis));
        space.radius = std::max(space.radius, along > 0 && radius < most_radius ? radius : most_radius);
      }
    }
  }
  return space;
}

bool may_hold_matter(const Shadows& shadows, const ProjectorGeometry& cells,
                     const std::array<int, 3>& index) {
  const auto [x, y, z] = from_middle(cells.volume, index);
  bool seen = false;
  for (Index view = 0; view < cells.views.planes; ++view) {
    const PixelMatrix& m = cells.matrices[view];
    const float w = applied(m.w, x, y, z);
    const float across = applied(m.u, x, y, z) / w;
    const float down = applied(m.v, x, y, z) / w;
    if (!(w > 0 && across > 0 && across < 1 && down > 0 && down < 1)) continue;
    if (!shadows.shows_matter(view, across, down)) return false;
    seen = true;
  }
  return seen;
}

/// Returns the indices of the box round the cells that may hold matter. The box is empty if there are none.
std::array<Range, 3> carve(const Shadows& shadows, const VolumeGrid& cells, int threads) {
  const ProjectorGeometry projection(shadows.geometry, cells);
  std::vector<std::uint8_t> matter(cells.voxels());
  const auto index_of = [](Index cell) {
    return std::array{cell % kCells, cell / kCells % kCells, cell / kCells / kCells};
  };
  Threads(threads).for_each(cells.size[2], [&](Index k) {
    for (Index cell = k * cells.slice_voxels(); cell < (k + 1) * cells.slice_voxels(); ++cell) {
      const auto [i, j, ignored] = index_of(cell);
      const bool within = math::hypot(static_cast<double>(i) - cells.middle(0),
                                      static_cast<double>(j) - cells.middle(1)) <= kCells / 2.0;
      matter[cell] = static_cast<std::uint8_t>(
          within && may_hold_matter(shadows, projection,
                                    {static_cast<int>(i), static_cast<int>(j), static_cast<int>(k)}));
    }
  });
  std::array<Range, 3> box;
  box.fill({kCells, 0});
  for (Index cell = 0; cell < cells.voxels(); ++cell) {
    for (int axis = 0; matter[cell] != 0 && axis < 3; ++axis)
      box[axis] = {std::min(box[axis].begin, index_of(cell)[axis]),
                   std::max(box[axis].end, index_of(cell)[axis] + 1)};
  }
  return box;
}

}  // namespace

SampleExtent find_sample_extent(const Scan& scan, const IterativeSetup& setup, Problem& problem,
                                const Context& context) {
  if (setup.field_radius_mm <= 0) return {problem.wanted, {}};
  const VolumeGrid& grid = problem.grid;
  const Orbit& orbit = setup.orbit;
  std::vector<Index> views = problem.views;
  std::ranges::sort(views);
  const Shadows shadows(scan, setup, views, problem.rows.real, context);
  std::optional<Overhang> overhang;
  if (const auto usual = setup.leaning ? std::nullopt : shadows.usual_reach()) {
    problem.layers = fit_layers(scan, setup, views, problem.rows.real, context);
    overhang = {*usual, std::clamp(1.1 * problem.layers.reach(), kLeastWidening, kMostWidening)};
  }
  const double widening = overhang ? overhang->followed : 1;
  const bool fan_beam = setup.is_fan_beam();
  const Space space = setup.leaning ? across_the_axis(problem, orbit, 3 * setup.field_radius_mm)
                                    : along_the_axis(problem, orbit, setup.field_radius_mm * widening);
  VolumeGrid cells = grid;
  const bool turned = is_turned(grid, orbit);
  if (turned) cells.axes = volume_axes(orbit, 0);
  cells.size = {kCells, kCells, fan_beam ? 1 : kCells};
  cells.voxel_mm = {2 * space.radius / kCells, 2 * space.radius / kCells,
                    (space.top - space.bottom) / kCells};
  cells.center_mm =
      orbit.center +
      (fan_beam ? 0 : dot(grid.center_mm - orbit.center, orbit.axis) + (space.bottom + space.top) / 2) *
          orbit.axis;

  const std::array<Range, 3> found = carve(shadows, cells, context.threads);
  std::array<Range, 3> voxels = problem.wanted;
  const bool only_level = !turned && (fan_beam || setup.leaning);
  for (int axis = 0; !found[0].empty() && axis < (only_level ? 2 : 3); ++axis) {
    std::array<double, 2> ends{};
    for (int along = 0; along < 3; ++along) {
      const double share =
          turned ? dot(cells.axes[along], grid.axes[axis]) : static_cast<double>(along == axis);
      const auto from_cells = [&](Index edge) {
        return (static_cast<double>(edge) - 0.5 - cells.middle(along)) * cells.voxel_mm[along] * share;
      };
      const Range part = found[along].widened(1).clamped(kCells);
      ends = {ends[0] + std::min(from_cells(part.begin), from_cells(part.end)),
              ends[1] + std::max(from_cells(part.begin), from_cells(part.end))};
    }
    const auto voxel_at = [&](double from_cells) {
      return std::lround((dot(cells.center_mm - grid.center_mm, grid.axes[axis]) + from_cells) /
                             grid.voxel_mm[axis] +
                         grid.middle(axis) + 0.5);
    };
    // A ray takes in the voxels to both sides of it.
    voxels[axis] = Range{voxel_at(ends[0]), voxel_at(ends[1])}.widened(1);
  }
  return {voxels, overhang};
}

}  // namespace recon
