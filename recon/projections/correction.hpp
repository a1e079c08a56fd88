#pragma once

// This declares what every correction provides, and the settings of a scan's corrections. recon/corrections
// has a file for each, and CONTRIBUTING.md shows how to add one.

#include <map>
#include <set>
#include <variant>

#include "recon/core/context.hpp"
#include "recon/core/setting.hpp"
#include "recon/geometry/geometry.hpp"
#include "recon/projections/phase_tables.hpp"
#include "recon/projections/source.hpp"
#include "recon/volume/value_scale.hpp"

namespace recon {

class Corrections;
class Method;
class Scan;

/// Each view has a pair: the columns and the rows by which its image has moved.
using ViewShifts = std::vector<std::array<double, 2>>;

using CorrectionValue =
    std::variant<bool, double, OrAuto<double>, std::optional<double>, std::optional<Region>,
                 OrAuto<std::vector<double>>, std::optional<std::vector<double>>, std::optional<ViewShifts>>;

/// This is a key of [corrections]. The scan file, --set, JSON, the app and both libraries all get it from
/// here.
struct CorrectionKey {
  std::string_view name;
  std::string_view help;
  CorrectionValue initial;
  Bound bound = Bound::any;
  double usual = 0;        ///< If this is set, `true` stands for this amount, and `false` for 0.
  bool is_record = false;  ///< It only keeps what was measured, and each run that measures replaces it.

  static CorrectionKey amount(std::string_view name, std::string_view help, double usual) {
    return {name, help, 0.0, Bound::not_negative, usual};
  }
  static CorrectionKey record(std::string_view name, std::string_view help, CorrectionValue initial) {
    return {name, help, std::move(initial), Bound::any, 0, true};
  }
};

/// A figure is something that a correction has used or found, for the report.
struct Figure {
  std::string_view name;
  std::variant<bool, Index, double, std::vector<double>> value;
};
using Figures = std::vector<Figure>;

/// A verdict says by how much a correction lessens a flaw, or why it was left out.
struct Verdict {
  std::string_view flaw;  ///< An example is "unevenness".
  double before = 0;
  double after = 0;
  std::string reason;  ///< This is empty if the correction is applied.

  static Verdict left_out(std::string reason) { return {{}, 0, 0, std::move(reason)}; }
  [[nodiscard]] double gain() const { return before > 0 ? 1 - after / before : 0; }
};

/// The outline is what is known of a corrected scan before any pixel is read.
struct ScanOutline {
  SourceInfo images;  ///< A device gets these.
  /// If they are those of phase retrieval, these are what it starts from, and its sizes.
  std::optional<std::pair<SourceInfo, PhaseShape>> retrieval;
  ValueScale scale;
  Index map_bytes = 0;    ///< A device holds this much of the calibration.
  Index kept_bytes = 0;   ///< The host holds this much during a run.
  Index least_bytes = 0;  ///< Measuring needs this much more, and is quicker with up to `most_bytes`.
  Index most_bytes = 0;
  Index halo = 0;           ///< The volume's filters look so many voxels far.
  Index filter_slices = 0;  ///< They hold so many slices of the volume, and so many of its lines besides.
  Index filter_lines = 0;

  [[nodiscard]] Index filter_bytes(const VolumeGrid& grid) const {
    return (filter_slices * grid.slice_voxels() + filter_lines * (grid.size[0] + 2 * halo)) * kFloatBytes;
  }

  void measures_within(Index least, Index most) {
    least_bytes = std::max(least_bytes, least);
    most_bytes = std::max({most_bytes, std::min(most, 512 * kMiB), least_bytes});
  }
};

/// What a correction changes decides which previews and measurements need it.
enum class Changes : std::uint8_t {
  others,         ///< It only chooses among the other corrections.
  geometry,       ///< This is settled before the volume is.
  single_pixels,  ///< Binning hides these, so coarse previews do without.
  levels,         ///< The axis and other measurements depend on these.
  contrast,
  noise,  ///< This is fitted to the volume's voxels, so coarse previews do without.
  unit,
};

/// A correction has no state: its settings are the scan's.
class Correction {
 public:
  struct Description {
    std::string_view name;   ///< Reports use this.
    std::string_view label;  ///< The app shows this.
    Changes changes;
    std::vector<CorrectionKey> keys;
    /// If this is set, corrections.auto tries this value of the first key.
    std::optional<CorrectionValue> tried = std::nullopt;
    double least_gain = 0;  ///< It keeps the value if the flaw falls by this share.
  };

  explicit Correction(Description description) : description_(std::move(description)) {}
  virtual ~Correction() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  /// Gets the scan with the earlier corrections applied. It may change the calibration, or put other images
  /// in the place of the scan's, and it may reconstruct the scan.
  [[nodiscard]] virtual Scan apply(const Scan& scan, const Context& context) const = 0;

  /// By default a correction is on if its first key differs from the initial value.
  [[nodiscard]] virtual bool is_on(const Corrections& settings) const;
  /// Throws InputError, naming the key, for values that the keys' bounds let pass but that cannot work.
  virtual void check(const Corrections& /*settings*/) const {}
  /// Says whether apply() makes a model of the sample. Each frame of a time series then needs its own.
  [[nodiscard]] virtual bool models_sample(const Corrections& /*settings*/) const { return false; }
  /// Adds what apply() will need and change.
  virtual void outline(const Scan& /*scan*/, int /*threads*/, ScanOutline& /*outline*/) const {}

  /// Gives the least memory that resolve() needs, or 0 if the settings leave nothing to be measured.
  [[nodiscard]] virtual Index resolving_bytes(const Scan& /*scan*/) const { return 0; }
  /// Returns the scan's settings with numbers in the place of this correction's "auto", and with a verdict.
  /// If there is nothing to correct, it is turned off.
  [[nodiscard]] virtual Corrections resolve(const Scan& scan, const Method& method, const VolumeGrid& grid,
                                            const Context& context) const;
  /// Puts the most demanding result that resolve() may have in the place of "auto", for planning the memory.
  virtual void assume_worst(Corrections& /*settings*/) const {}
  /// Moves the views as the resolved settings say.
  virtual void move(const Corrections& /*settings*/, Geometry& /*geometry*/) const {}
  /// Changes resolved settings so that a later run takes their measured values as given.
  virtual void pin(Corrections& /*settings*/) const {}

  /// Gives figures and warnings from what a run has counted in each view.
  [[nodiscard]] virtual Figures count(const Scan& /*scan*/, std::span<const ViewTally> /*tallies*/,
                                      const Context& /*context*/) const {
    return {};
  }

 private:
  Description description_;
};

/// Holds a value for each key of some corrections, and the figures that they have noted.
class Corrections {
 public:
  Corrections() = default;
  /// The corrections are applied in this order. Each key starts with its initial value.
  explicit Corrections(std::vector<const Correction*> all);

  [[nodiscard]] const std::vector<const Correction*>& all() const { return all_; }
  [[nodiscard]] std::vector<const Correction*> in_use() const;

  [[nodiscard]] const CorrectionValue& operator[](std::string_view key) const { return values_.at(key); }
  CorrectionValue& operator[](std::string_view key) { return values_.at(key); }
  template <class Value>
  [[nodiscard]] const Value& at(std::string_view key) const {
    return std::get<Value>(values_.at(key));
  }
  template <class Value>
  Value& at(std::string_view key) {
    return std::get<Value>(values_.at(key));
  }

  /// In the copy, every correction that changes something else is turned off.
  [[nodiscard]] Corrections only(std::initializer_list<Changes> changes) const;
  /// In the copy, this correction and all later ones are turned off.
  [[nodiscard]] Corrections before(const Correction& correction) const;
  /// In the copy, this correction is turned off, and has that verdict.
  [[nodiscard]] Corrections without(const Correction& correction, Verdict verdict) const;
  /// Gives the geometry as the corrections in use have moved it.
  [[nodiscard]] Geometry moved(Geometry geometry) const;

  /// Records that the user has given a key, if only to turn it off.
  void state(std::string_view key) { stated_.insert(key); }
  /// Says whether a key turns on a correction that corrections.auto may try, and was not given.
  [[nodiscard]] bool is_open(std::string_view key) const;
  /// Says whether such a key is on only because it is being tried.
  [[nodiscard]] bool is_tried(std::string_view key) const {
    return at<bool>("auto") && !stated_.contains(key);
  }
  /// Says whether the user has turned off such a correction.
  [[nodiscard]] bool is_barred(std::string_view key) const;

  /// This text differs whenever a value does.
  [[nodiscard]] std::string fingerprint() const;

  /// A figure replaces an earlier one of its name.
  void note(const Correction& correction, const Figures& figures);
  [[nodiscard]] Figures figures(const Correction& correction) const;
  void judge(const Correction& correction, Verdict verdict);
  /// This is null unless the correction has been judged.
  [[nodiscard]] const Verdict* verdict(const Correction& correction) const;

 private:
  [[nodiscard]] bool may_be_tried(std::string_view key) const;
  void turn_off(const Correction& correction);

  std::vector<const Correction*> all_;
  std::set<std::string_view> stated_;
  std::map<std::string_view, Verdict> verdicts_;
  std::map<std::string_view, CorrectionValue> values_;
  std::map<std::string_view, Figures> figures_;
};

}  // namespace recon
