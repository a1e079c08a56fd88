#include "recon/artefacts/residual_detail.hpp"

#include <Eigen/Cholesky>

#include "recon/artefacts/metal_trace.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// Gives the share of a ray's detail that is more than noise.
float unstarved(float integral) {
  constexpr float kStarved = 6;
  return 1 / (1 + math::exp(2 * (integral - kStarved)));
}

/// This says which rays cross one part by a short way. Where parts overlap, their edges would pass for
/// cracks.
class ShortRays {
 public:
  explicit ShortRays(std::span<const Raster> metal) : usual_(metal.front().size.rows) {
    const Index columns = metal.front().size.columns;
    for (Index row = 0; row < std::ssize(usual_); ++row) {
      std::vector<float> deepest;
      for (const Raster& view : metal) {
        const float most = std::ranges::max(std::span(view.values).subspan(row * columns, columns));
        if (most > kLeastMetal) deepest.push_back(most);
      }
      usual_[row] = quantile(std::move(deepest), 0.3);
    }
  }

  /// Calls `visit` with each pixel of the trace, and a share from 0 to 1.
  void for_each(const Raster& metal, const std::function<void(Index, float)>& visit) const {
    for (const Range run : trace_of(metal)) {
      const float depth = std::ranges::max(std::span(metal.values).subspan(run.begin, run.size())) /
                          usual_[run.begin / metal.size.columns];
      for (Index n = run.begin; n < run.end; ++n) visit(n, std::clamp((1.25F - depth) / 0.15F, 0.0F, 1.0F));
    }
  }

 private:
  std::vector<float> usual_;
};

}  // namespace

Voxels with_residual_detail(const Scout& scout, const TracedViews& views) {
  // What the metal adds is fitted as a function of its model and the bridged value.
  const auto terms = [&](Index view, Index n) {
    const double m = views.metal[view].values[n];
    return Eigen::Vector4d(m, m * m, m * m * m, m * views.rest[view].values[n]);
  };
  const ShortRays rays(views.metal);
  std::vector<Eigen::Matrix<double, 4, 5>> sums(views.metal.size(), Eigen::Matrix<double, 4, 5>::Zero());
  scout.for_each_view([&](Index view) {
    const Raster measured = scout.view(view);
    rays.for_each(views.metal[view], [&](Index n, float share) {
      const Eigen::Vector4d own = terms(view, n);
      sums[view].leftCols<4>() += share * own * own.transpose();
      sums[view].col(4) += share * (measured.values[n] - views.rest[view].values[n]) * own;
    });
  });
  for (std::size_t view = 1; view < sums.size(); ++view) sums[0] += sums[view];
  const Eigen::Vector4d weights = sums[0].leftCols<4>().ldlt().solve(sums[0].col(4));
  return scout.reconstruct(Filter::shepp_logan, [&](Index view, Raster& image) {
    rays.for_each(views.metal[view], [&](Index n, float share) {
      const float rest = views.rest[view].values[n];
      const float detail = image.values[n] - rest - static_cast<float>(weights.dot(terms(view, n)));
      image.values[n] = rest + share * unstarved(image.values[n]) * detail;
    });
  });
}

}  // namespace recon
