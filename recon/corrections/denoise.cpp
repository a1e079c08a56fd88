// The filter's limits are those with the least expected error. Stein's estimate gives that error from the
// volume and one more draw of its noise, and the two half scans supply both.

#include "recon/artefacts/edge_keeping_filter.hpp"
#include "recon/artefacts/half_scans.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

using DenoiseLimits = std::optional<std::vector<double>>;

struct Denoising {
  std::array<double, 2> limits{};
  Verdict verdict;
};

/// Gives the mean square of the difference from the volume without noise.
double expected_error(const HalfScans& halves, std::array<double, 2> limits, int threads) {
  constexpr float kProbe = 0.25F;
  const VoxelSpace space(halves.box, threads);
  const VolumeFilters filter{std::make_shared<EdgeKeepingFilter>(limits)};
  const auto noise = [&](Index n) { return halves.true_share * halves.noise[n]; };
  const std::vector<float> plain = filtered(filter, halves.box, halves.mean, threads);
  const std::vector<float> probed = filtered(
      filter, halves.box, space.each([&](Index n) { return halves.mean[n] + kProbe * noise(n); }), threads);
  double sum = 0;
  for (Index n = 0; n < halves.box.voxels(); ++n) {
    const double removed = plain[n] - halves.mean[n];
    sum += removed * removed + double{noise(n)} * (2 * (probed[n] - plain[n]) / kProbe - noise(n));
  }
  return sum / static_cast<double>(halves.box.voxels());
}

/// The error counts the detail that is lost as well as the noise that stays, and must fall to `most_left` of
/// it.
Denoising choose_limits(const HalfScans& halves, double noise, double most_left, const Context& context) {
  const int threads = context.threads;
  const Index each = 12 * halves.box.voxels() * kFloatBytes;
  // These are in units of the noise. None is higher, so a detail that stands clear of the noise is kept even
  // if the box has nothing like it.
  constexpr std::array<std::array<double, 5>, 2> kChoices{{{1, 2, 3, 4.5, 6}, {0.2, 0.4, 0.7, 1.2, 1.8}}};
  const double before = expected_error(halves, {}, threads);
  Denoising found;
  double least = before;
  for (const int step : {0, 1}) {
    const auto limits = [&, earlier = found.limits](Index choice) {
      std::array<double, 2> both = earlier;
      both[step] = kChoices[step][choice] * noise;
      return both;
    };
    std::array<double, 5> errors{};
    for_small_trials(5, each, context, [&](Index n, const Context& own) {
      errors[n] = expected_error(halves, limits(n), own.threads);
    });
    for (Index n = 0; n < 5 && errors[n] < least; ++n)
      std::tie(least, found.limits) = std::pair(errors[n], limits(n));
  }
  const VolumeFilters filter{std::make_shared<EdgeKeepingFilter>(found.limits)};
  found.verdict = least < most_left * most_left * before
                      ? Verdict{"noise", noise, halves.deviation(halves.noise_after(filter, threads)), {}}
                      : Verdict::left_out("it would take as much detail as noise");
  return found;
}

class Denoise final : public Correction {
 public:
  Denoise()
      : Correction({"denoise",
                    "Denoise",
                    Changes::noise,
                    {CorrectionKey::amount("denoise",
                                           "removes noise and keeps edges; 1 is the measured strength", 1),
                     CorrectionKey::record("denoise_per_mm",
                                           "the steps that the two passes were found to smooth over",
                                           DenoiseLimits{})},
                    1.0,
                    0.2}) {}

  void check(const Corrections& settings) const override {
    constexpr double kStrongest = 10;
    if (const double strength = settings.at<double>("denoise"); strength > kStrongest)
      throw InputError("corrections.denoise must be at most {}, not {}", kStrongest, strength);
  }

  void outline(const Scan& /*scan*/, int threads, ScanOutline& outline) const override {
    outline.halo += EdgeKeepingFilter::kHalo;
    outline.filter_slices += VolumeFilter::held_slices(EdgeKeepingFilter::kHalo);
    outline.filter_lines += threads * EdgeKeepingFilter::kHeldLines;
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return is_on(scan.corrections()) ? half_scans_bytes(scan.with(scan.corrections().before(*this))) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& method, const VolumeGrid& grid,
                                    const Context& context) const override {
    // Less noise than this is hard to see, and no reason to touch a volume unasked.
    constexpr double kFaintNoise = 0.05;
    const auto halves = reconstruct_halves(scan, method.options(), grid, context);
    if (!*halves)
      return scan.corrections().without(*this,
                                        Verdict::left_out("every second view is too few to reconstruct"));
    const double noise = (*halves)->true_share * (*halves)->deviation((*halves)->noise);
    const double share = noise / (*halves)->deviation((*halves)->mean);
    const bool is_tried = scan.corrections().is_tried("denoise");
    if (is_tried && share < kFaintNoise) {
      return scan.corrections().without(
          *this, Verdict::left_out(
                     fmt::format("the noise is only {:.1f}% of the sample's grey value", 100 * share)));
    }
    const Denoising found = *scan.cache().get(
        "denoise", fmt::format("{} {}", (*halves)->fingerprint, is_tried), context,
        [&](const Context& own) { return choose_limits(**halves, noise, is_tried ? 0.8 : 0.97, own); });
    Corrections settings = scan.corrections();
    if (!found.verdict.reason.empty()) return settings.without(*this, found.verdict);
    const double strength = settings.at<double>("denoise");
    settings["denoise_per_mm"] = DenoiseLimits(
        {with_digits(strength * found.limits[0], 4), with_digits(strength * found.limits[1], 4)});
    settings.note(*this, {{"strength", strength}});
    settings.judge(*this, found.verdict);
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override {
    std::vector<double> limits =
        scan.corrections().at<DenoiseLimits>("denoise_per_mm").value_or(std::vector<double>{});
    limits.resize(2);
    return scan.with_filter(std::make_shared<EdgeKeepingFilter>(std::array{limits[0], limits[1]}));
  }
};

}  // namespace

const Correction& denoise_correction() {
  static const Denoise correction;
  return correction;
}

}  // namespace recon
