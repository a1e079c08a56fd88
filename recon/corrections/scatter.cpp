#include <fmt/ranges.h>

#include "recon/artefacts/scatter_fit.hpp"
#include "recon/core/rounding.hpp"
#include "recon/projections/block_reading.hpp"
#include "recon/projections/flaws.hpp"
#include "recon/projections/retouch.hpp"

namespace recon {
namespace {

/// These are the halo's share, its width on the detector, and the offset of the line integrals.
using HaloTerms = std::optional<std::vector<double>>;

const OrAuto<double>& level_of(const Corrections& settings) { return settings.at<OrAuto<double>>("scatter"); }
const HaloTerms& halo_of(const Corrections& settings) { return settings.at<HaloTerms>("scatter_halo"); }

/// Gives the scatter in each view's blocks. It depends on the whole view, of which a slab reads only a part.
Measurement measure_halos(const Scan& scan, const std::vector<double>& terms, const Context& context) {
  const SourceInfo& info = scan.images().info();
  const Halo halo(scan.geometry(), terms[1]);
  const ImageSize block = Halo::block_of(info.size);
  const Index each = info.size.columns / block.columns * (info.size.rows / block.rows);
  Measurement halos{{std::vector<float>(info.views * each)}, {}};
  read_blocks(scan, spread_indices(info.views, info.views), block, context, [&](Index view, Raster blocks) {
    for (float& value : blocks.values) value += static_cast<float>(terms[2]);
    std::ranges::copy(halo.contained_in(blocks, terms[0]).values, &halos.arrays.front()[view * each]);
  });
  return halos;
}

class HaloRetouch final : public Retouch {
 public:
  HaloRetouch(ImageSize size, std::shared_ptr<const Measurement> halos, double offset)
      : size_(size), halos_(std::move(halos)), offset_(static_cast<float>(offset)) {}

  void apply(Index view, Range rows, std::span<float> values) const override {
    const ImageSize block = Halo::block_of(size_);
    const ImageSize blocks{size_.columns / block.columns, size_.rows / block.rows};
    const float* first = &halos_->arrays.front()[view * blocks.pixels()];
    remove_scatter({blocks, {first, first + blocks.pixels()}}, offset_, size_, rows, values);
  }

 private:
  ImageSize size_;
  std::shared_ptr<const Measurement> halos_;
  float offset_;
};

class Scatter final : public Correction {
 public:
  Scatter()
      : Correction({"scatter",
                    "Scatter",
                    Changes::levels,
                    {{"scatter", "a constant level to take away, as a share of the open beam, or \"auto\"",
                      OrAuto<double>{}, Bound::not_negative, 0.01},
                     {"scatter_halo", "a halo to take away: its share, its width in mm, and an offset",
                      HaloTerms{}}},
                    OrAuto<double>{.automatic = true},
                    0.1}) {}

  [[nodiscard]] bool is_on(const Corrections& settings) const override {
    return !level_of(settings).automatic && (level_of(settings).value > 0 || halo_of(settings));
  }

  void check(const Corrections& settings) const override {
    if (level_of(settings).value >= 1)
      throw InputError(
          "corrections.scatter is a share of the open beam, so it must be below 1: 0.02 means 2%");
    const HaloTerms& halo = halo_of(settings);
    if (halo && !(halo->size() == 3 && halo->at(0) > 0 && halo->at(0) <= 1 && halo->at(1) > 0 &&
                  std::abs(halo->at(2)) < 1)) {
      throw InputError(
          "corrections.scatter_halo must be a share from 0 to 1, a width above 0 mm, and an offset within 1 "
          "of 0, "
          "such as [0.2, 40, 0]");
    }
  }

  void assume_worst(Corrections& settings) const override {
    if (!level_of(settings).automatic) return;
    settings["scatter"] = OrAuto{0.0};
    settings["scatter_halo"] = HaloTerms({1, 1, 0});
  }

  void outline(const Scan& scan, int threads, ScanOutline& outline) const override {
    if (!halo_of(scan.corrections())) return;
    const Index reading = block_reading_bytes(outline.images);
    outline.measures_within(reading, threads * reading);
    outline.kept_bytes += outline.images.views * Halo::kMostBlocks.pixels() * kFloatBytes;
    outline_retouch(outline);
  }

  [[nodiscard]] Index resolving_bytes(const Scan& scan) const override {
    return level_of(scan.corrections()).automatic ? measuring_bytes(scan, *this, kShadingScout) : 0;
  }

  [[nodiscard]] Corrections resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                    const Context& context) const override {
    if (!ScoutShape::of(scan, kShadingScout))
      return scan.corrections().without(*this, Verdict::left_out(kNoScout));
    const bool is_tried = scan.corrections().is_tried("scatter");
    const auto fit = scan.cache().get("scatter", scan.fingerprint_before(*this) + fmt::to_string(is_tried),
                                      context, [&](const Context& own) {
                                        own.begin_measuring("scatter", resolving_bytes(scan));
                                        return fit_scatter(scan.corrected_before(*this, own), is_tried, own);
                                      });
    Corrections settings = scan.corrections().without(*this, fit->verdict);
    settings["scatter"] = OrAuto{with_digits(fit->level, 4)};
    if (fit->share > 0) {
      settings["scatter_halo"] = HaloTerms({with_digits(fit->share, 4), with_digits(fit->width_mm, 4),
                                            rounded(std::clamp(fit->offset, -0.5, 0.5), 5)});
    }
    return settings;
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const double level = level_of(scan.corrections()).value;
    PixelCalibration calibration = scan.calibration();
    calibration.response.scatter = static_cast<float>(level);
    Scan levelled = scan.with(calibration).noting(*this, {{"level", level}});
    const HaloTerms& halo = halo_of(scan.corrections());
    if (!halo) return levelled;
    // The halos do not depend on the axis, so a sweep need not measure them again.
    const std::string inputs =
        fmt::format("{} {} {} {}", scan.corrections().before(*this).fingerprint(), level, *halo,
                    with_digits(scan.geometry().views.front().pixel_mm()[0], 12));
    const auto halos = scan.cache().get(
        "halos", inputs, context, [&](const Context& own) { return measure_halos(levelled, *halo, own); });
    return retouched(levelled, std::make_shared<HaloRetouch>(scan.geometry().size, halos, halo->at(2)))
        .noting(*this, {{"halo_share", halo->at(0)}, {"halo_width_mm", halo->at(1)}});
  }

  [[nodiscard]] Figures count(const Scan& scan, std::span<const ViewTally> tallies,
                              const Context& context) const override {
    context.warn(describe_flaw(scan.images(), tallies, &ViewTally::below_scatter,
                               "were hardly brighter than corrections.scatter, which is too high for them"));
    return {};
  }
};

}  // namespace

const Correction& scatter_correction() {
  static const Scatter correction;
  return correction;
}

}  // namespace recon
