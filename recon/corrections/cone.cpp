// One circle leaves some planes through the sample unmeasured, so FDK smears flat faces far from the middle
// plane. A second pass finds what FDK does to a model of the sample, and takes that out of the volume. The
// smear is smooth across the axis and sharp along it, and so is the scout.

#include "recon/analytic/trajectory.hpp"
#include "recon/artefacts/materials.hpp"
#include "recon/artefacts/model.hpp"
#include "recon/calibration/threshold.hpp"
#include "recon/pipeline/method.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kConeScout{150, {96, 512}};

/// Thin, flat parts are smeared so much that no grey value stands out. The brighter voxels then give it.
Materials levels_in(const Scout& scout, const Voxels& smooth) {
  if (const Materials materials = find_materials(scout, smooth); materials.light > 0) return materials;
  const float surface = dividing_level(smooth);
  std::vector<float> solid;
  std::ranges::copy_if(smooth, back_inserter(solid), [&](float value) { return value > surface; });
  return {quantile(std::move(solid), 0.8), 0};
}

/// The array is what is to be added to the scout's volume, and the numbers are the unevenness without and
/// with it. The result is empty if the sample is empty.
Measurement measure_smear(const Scout& scout) {
  constexpr int kPasses = 3;
  const Voxels first = scout.reconstruct(Filter::ram_lak);
  Voxels lost(first.size());
  const auto mended = [&] { return scout.each([&](Index n) { return first[n] + lost[n]; }); };
  const auto smoothed = [&](Voxels values) {
    return scout.blurred(scout.blurred(std::move(values)), 0.25F, 2);
  };
  Materials materials;
  for (int pass = 0; pass < kPasses; ++pass) {
    Voxels model = mended();
    materials = levels_in(scout, smoothed(model));
    if (!(materials.light > 0)) return {};
    model = scout.blurred(std::move(model), 0.25F, 2);
    for (float& value : model) value = materials.snapped(value);
    const Model projected(scout.grid(), model);
    const Voxels again = scout.reconstruct(Filter::ram_lak, [&](Index view, Raster& image) {
      image = projected.project(scout.geometry(), view);
    });
    // Projecting and back-projecting interpolate twice, which is a blur and no smear.
    model = scout.blurred(std::move(model), 1.0F / 6);
    lost = scout.each([&](Index n) { return model[n] - again[n]; });
    for (int blur = 0; blur < 2; ++blur) lost = scout.blurred(std::move(lost), 0.25F, 2);
  }
  // Both volumes are judged away from the model's edges, since a blurred edge is no smear.
  const auto levels = [&](const Voxels& values) {
    return scout.each([&](Index n) { return materials.snapped(values[n]); });
  };
  const Voxels model = levels(scout.blurred(mended(), 0.25F, 2));
  const Voxels even = [&, least = scout.least(model, 1), most = scout.greatest(model, 1)] {
    return scout.each(
        [&](Index n) { return most[n] - least[n] < materials.light / 4 ? scout.seen()[n] : 0; });
  }();
  const auto unevenness = [&](Voxels values) {
    values = scout.blurred(std::move(values), 0.25F, 2);
    double squares = 0;
    double count = 1;
    for (std::size_t n = 0; n < values.size(); ++n) {
      squares += even[n] * math::pow(values[n] - model[n], 2);
      count += even[n];
    }
    return std::sqrt(squares / count) / materials.light;
  };
  std::vector<double> numbers{unevenness(first), unevenness(mended())};
  return {{std::move(lost)}, std::move(numbers)};
}

/// Adds a scout's volume, interpolated.
class AddingFilter final : public VolumeFilter {
 public:
  AddingFilter(const VolumeGrid& grid, std::shared_ptr<const Measurement> added)
      : grid_(grid), added_(std::move(added)) {}

  [[nodiscard]] Index halo() const override { return 0; }

  void apply(const VolumeGrid& grid, const Slices& in, Range slices, std::span<float> out,
             const Threads& threads) const override {
    const Index width = grid.size[0];
    const Index height = grid.size[1];
    const std::array<float, 3> step = in_own_voxels(grid.step(0), false);
    threads.for_each(slices.size() * height, [&](Index line) {
      const Index k = slices.begin + line / height;
      const float* from = in(k) + line % height * width;
      const std::array<float, 3> start =
          in_own_voxels(grid.position(0, line % height, k) - grid_.center_mm, true);
      for (Index i = 0; i < width; ++i) {
        const auto far = static_cast<float>(i);
        out[line * width + i] = from[i] == kUnseenVoxel
                                    ? kUnseenVoxel
                                    : from[i] + at({start[0] + far * step[0], start[1] + far * step[1],
                                                    start[2] + far * step[2]});
      }
    });
  }

 private:
  [[nodiscard]] std::array<float, 3> in_own_voxels(Vec3 vector, bool is_place) const {
    std::array<float, 3> result{};
    for (int axis = 0; axis < 3; ++axis)
      result[axis] = static_cast<float>(dot(vector, grid_.axes[axis]) / grid_.voxel_mm[axis] +
                                        (is_place ? grid_.middle(axis) : 0));
    return result;
  }

  [[nodiscard]] float at(std::array<float, 3> place) const {
    const std::array<Index, 3> strides{1, grid_.size[0], grid_.slice_voxels()};
    const float* corner = added_->arrays.front().data();
    for (int axis = 0; axis < 3; ++axis) {
      const float within = std::clamp(place[axis], 0.0F, static_cast<float>(grid_.size[axis]) - 1.001F);
      const auto whole = static_cast<int>(within);
      corner += whole * strides[axis];
      place[axis] = within - static_cast<float>(whole);
    }
    const auto along_x = [&](const float* pair) { return pair[0] + place[0] * (pair[1] - pair[0]); };
    const auto along_y = [&](const float* square) {
      const float near = along_x(square);
      return near + place[1] * (along_x(square + strides[1]) - near);
    };
    const float low = along_y(corner);
    return low + place[2] * (along_y(corner + strides[2]) - low);
  }

  VolumeGrid grid_;
  std::shared_ptr<const Measurement> added_;
};

class Cone final : public Correction {
 public:
  Cone()
      : Correction({"cone",
                    "Cone",
                    Changes::contrast,
                    {{"cone", "removes the smear that FDK leaves far from the middle plane", false}},
                    true,
                    0.2}) {}

  void outline(const Scan& scan, int /*threads*/, ScanOutline& outline) const override {
    outline_model(scan, kConeScout, 1, outline);
    outline.filter_slices += VolumeFilter::held_slices(0);
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return is_on(scan.corrections()) ? measuring_bytes(scan, *this, kConeScout) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& method, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    Corrections settings = scan.corrections();
    const auto left_out = [&](const char* reason) {
      return settings.without(*this, Verdict::left_out(reason));
    };
    if (!method.options().is_analytic()) return left_out("it is only for FDK");
    const std::optional<ScoutShape> shape = ScoutShape::of(scan, kConeScout);
    if (!shape || !is_nearly_circular(scan.geometry(), scan.orbit()) || scan.geometry().beam != Beam::cone ||
        std::ranges::min(shape->grid.size) < 8)
      return left_out("it is only for a cone beam on a circle");
    const auto smear = smear_of(scan.whole().corrected_before(*this, context), context);
    if (smear->arrays.empty()) return left_out("no sample was found");
    const Verdict verdict{"unevenness", smear->numbers[0], smear->numbers[1], {}};
    if (verdict.gain() < 0.02) return left_out("no smear was found");
    // Every cone beam leaves a little, which is no reason to touch a volume unasked.
    if (settings.is_tried("cone") && verdict.before - verdict.after < 0.012) return left_out("the smear is too faint to see");
    settings.judge(*this, verdict);
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const auto smear = smear_of(scan, context);
    if (smear->arrays.empty()) return scan;
    return scan.with_filter(
        std::make_shared<AddingFilter>(ScoutShape::required(scan, kConeScout).grid, smear));
  }

 private:
  [[nodiscard]] std::shared_ptr<const Measurement> smear_of(const Scan& corrected,
                                                            const Context& context) const {
    return corrected.cache().get("cone", corrected.fingerprint_before(*this), context,
                                 [&](const Context& own) {
                                   own.begin_measuring("the cone's smear", 0);
                                   return measure_smear(Scout(corrected, kConeScout, own));
                                 });
  }
};

}  // namespace

const Correction& cone_correction() {
  static const Cone correction;
  return correction;
}

}  // namespace recon
