#include "recon/artefacts/cone_smear.hpp"

#include "recon/artefacts/materials.hpp"
#include "recon/calibration/threshold.hpp"

namespace recon {
namespace {

/// Thin, flat parts are smeared so much that no grey value stands out. The brighter voxels then give it.
Materials levels_in(const Scout& scout, const Voxels& smooth) {
  if (const Materials materials = find_materials(scout, smooth); materials.light > 0) return materials;
  std::vector<float> some;
  for (const Index n : spread_indices(std::ssize(smooth), 300'007)) some.push_back(smooth[n]);
  const float surface = dividing_level(some);
  std::vector<float> solid;
  std::ranges::copy_if(some, back_inserter(solid), [&](float value) { return value > surface; });
  return {quantile(std::move(solid), 0.8), 0};
}

/// Gives what FDK loses of a model.
Voxels lost_from(const Scout& scout, const Voxels& model) {
  std::vector<Raster> views = scout.project(model);
  const Voxels again =
      scout.reconstruct(Filter::ram_lak, [&](Index view, Raster& image) { image = std::move(views[view]); });
  // Projecting and back-projecting interpolate twice, which is a blur and no smear.
  const Voxels blurred = scout.blurred(model, 1.0F / 6);
  return scout.blurred(scout.each([&](Index n) { return blurred[n] - again[n]; }), 0.25F, 2, 3);
}

/// Judges both volumes away from the model's edges, since a blurred edge is no smear.
std::vector<double> unevenness_of(const Scout& scout, const Voxels& first, const Voxels& mended,
                                  Materials materials) {
  const Voxels model = scout.each([&](Index n) { return materials.snapped(mended[n]); });
  const Voxels least = scout.least(model, 1);
  const Voxels most = scout.greatest(model, 1);
  std::vector<double> squares(2);
  double count = 1;
  for (const Index n : spread_indices(std::ssize(model), 600'011)) {
    if (scout.seen()[n] == 0 || most[n] - least[n] >= materials.light / 4) continue;
    squares[0] += math::pow(first[n] - model[n], 2);
    squares[1] += math::pow(mended[n] - model[n], 2);
    ++count;
  }
  for (double& sum : squares) sum = std::sqrt(sum / count) / materials.light;
  return squares;
}

class AddingFilter final : public VolumeFilter {
 public:
  AddingFilter(const VolumeGrid& grid, std::shared_ptr<const Measurement> added)
      : grid_(grid), added_(std::move(added)) {}

  [[nodiscard]] Index halo() const override { return 0; }

  /// What is added is smooth across the axis, so it is worked out for every few voxels of a line.
  void apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
             const Threads& threads) const override {
    const Index width = grid.size[0];
    const Vec3 step = in_own_voxels(grid.step(0));
    const auto stride = std::clamp<Index>(std::lround(1 / norm(step)), 1, 16);
    change_lines(grid, in, slices, out, threads, [&](Vec3 position, std::span<float> line) {
      const Vec3 start = in_own_voxels(position - grid_.origin());
      float added = at(start);
      for (Index first = 0; first < width; first += stride) {
        const float next = at(start + static_cast<double>(first + stride) * step);
        const float rise = (next - added) / static_cast<float>(stride);
        // An unseen voxel is so far below 0 that this leaves it as it is.
        for (int n = 0; n < std::min(stride, width - first); ++n)
          line[first + n] += added + static_cast<float>(n) * rise;
        added = next;
      }
    });
  }

 private:
  [[nodiscard]] Vec3 in_own_voxels(Vec3 vector) const {
    const auto along = [&](int axis) { return dot(vector, grid_.axes[axis]) / grid_.voxel_mm[axis]; };
    return {along(0), along(1), along(2)};
  }

  [[nodiscard]] float at(Vec3 point) const {
    const std::array<Index, 3> strides{1, grid_.size[0], grid_.slice_voxels()};
    const float* corner = added_->arrays.front().data();
    std::array<float, 3> shares{};
    for (int axis = 0; const double place : {point.x, point.y, point.z}) {
      const double within = std::clamp(place, 0.0, static_cast<double>(grid_.size[axis]) - 1.001);
      const auto whole = static_cast<Index>(within);
      corner += whole * strides[axis];
      shares[axis++] = static_cast<float>(within - static_cast<double>(whole));
    }
    const auto along_x = [&](const float* pair) { return pair[0] + shares[0] * (pair[1] - pair[0]); };
    const auto along_y = [&](const float* square) {
      const float near = along_x(square);
      return near + shares[1] * (along_x(square + strides[1]) - near);
    };
    const float low = along_y(corner);
    return low + shares[2] * (along_y(corner + strides[2]) - low);
  }

  VolumeGrid grid_;
  std::shared_ptr<const Measurement> added_;
};

}  // namespace

Measurement measure_smear(const Scout& scout) {
  // One pass is enough for a smear that is too faint to have misled the model.
  constexpr int kMostPasses = 3;
  constexpr double kFaint = 0.004;
  const Voxels first = scout.blurred(scout.reconstruct(Filter::ram_lak), 0.25F, 2);
  Voxels mended = first;
  Measurement smear;
  Voxels lost;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const Materials materials = levels_in(scout, scout.blurred(mended));
    if (!(materials.light > 0)) return {};
    // With so few views, metal would draw streaks that the scan does not have.
    const float most = std::min(1.6F * std::max(materials.light, materials.dense), 4 * materials.light);
    lost =
        lost_from(scout, scout.each([&](Index n) { return std::min(materials.snapped(mended[n]), most); }));
    mended = scout.each([&](Index n) { return first[n] + lost[n]; });
    smear.numbers = unevenness_of(scout, first, mended, materials);
    if (smear.numbers[0] - smear.numbers[1] < kFaint) break;
  }
  smear.arrays.emplace_back(lost.begin(), lost.end());
  return smear;
}

std::shared_ptr<const VolumeFilter> smear_remover(const VolumeGrid& grid,
                                                  std::shared_ptr<const Measurement> smear) {
  return std::make_shared<AddingFilter>(grid, std::move(smear));
}

}  // namespace recon
