#pragma once

#include "recon/projections/acquisition.hpp"
#include "recon/projections/correction.hpp"
#include "recon/projections/measurement_cache.hpp"
#include "recon/projections/pixel_calibration.hpp"
#include "recon/volume/filter.hpp"

namespace recon {

/// A scan is what was recorded, together with the corrections that it is to get. It never changes, copies are
/// cheap, and no image is read before corrected() is called.
class Scan {
 public:
  Scan() : Scan(Acquisition{}) {}
  /// A cache may be shared with other scans of the same images.
  explicit Scan(Acquisition acquisition, Corrections corrections = {},
                std::shared_ptr<MeasurementCache> cache = nullptr);

  [[nodiscard]] const Acquisition& acquisition() const { return *acquisition_; }
  [[nodiscard]] const Geometry& geometry() const { return acquisition_->geometry; }
  [[nodiscard]] const Orbit& orbit() const { return acquisition_->orbit; }
  [[nodiscard]] const Corrections& corrections() const { return corrections_; }
  [[nodiscard]] MeasurementCache& cache() const { return *cache_; }
  /// This text differs whenever the geometry or a correction's setting does.
  [[nodiscard]] std::string fingerprint() const;
  [[nodiscard]] ScanOutline outline(int threads = 1) const;

  // Each of these copies is yet to be corrected. All but the last two share what has been measured.
  [[nodiscard]] Scan with(Geometry geometry, const Orbit& orbit) const;
  [[nodiscard]] Scan with(Corrections corrections) const;
  [[nodiscard]] Scan translated(Vec3 step) const;
  /// The copy keeps up to so many bytes of the rows that were last read.
  [[nodiscard]] Scan keeping_rows(Index bytes) const;
  /// The copy has a reader of its own, if the images are one compressed stream.
  [[nodiscard]] Scan reopened() const;
  [[nodiscard]] Scan binned(ImageSize block) const;
  [[nodiscard]] Scan with_views(const std::vector<Index>& views) const;

  /// Gives some views of a time series. They are corrected as part of the whole, as far as that is.
  /// A geometry that such a scan is given must be the whole's.
  [[nodiscard]] Scan frame(Range views) const;
  [[nodiscard]] const Scan& whole() const { return whole_ ? *whole_ : *this; }

  /// This is the one way to corrected pixels. It applies the flat field and then each correction that is on,
  /// and gives their warnings. A scan that is corrected already comes back as it is.
  [[nodiscard]] Scan corrected(const Context& context) const;
  /// Applies what all frames of a time series have in common. A frame of the result gets the rest from
  /// corrected().
  [[nodiscard]] Scan corrected_for_frames(const Context& context) const;
  /// Gives the scan as one of its corrections gets it, with the earlier ones applied.
  [[nodiscard]] Scan corrected_before(const Correction& correction, const Context& context) const;
  /// This text differs whenever that scan does.
  [[nodiscard]] std::string fingerprint_before(const Correction& correction) const;
  /// Applies the flat field alone.
  [[nodiscard]] Scan flat_fielded(const Context& context) const;

  // The functions below need a corrected scan. Its line integrals are its images under its calibration.
  [[nodiscard]] const ProjectionSource& images() const { return *images_; }
  [[nodiscard]] const std::shared_ptr<const ProjectionSource>& shared_images() const { return images_; }
  [[nodiscard]] const PixelCalibration& calibration() const { return *calibration_; }
  /// The volume is to pass through these.
  [[nodiscard]] const VolumeFilters& filters() const { return filters_; }
  /// Reads whole rows of one view, and adds what it repairs to `tally`.
  [[nodiscard]] std::vector<float> line_integrals(Index view, Range rows, ViewTally* tally = nullptr) const;

  [[nodiscard]] Scan keeping_views(const std::vector<Index>& views) const;
  [[nodiscard]] Scan reading_from(std::shared_ptr<const ProjectionSource> same_images) const;

  // A correction makes its result with these.
  [[nodiscard]] Scan with(PixelCalibration calibration) const;
  [[nodiscard]] Scan with_line_integrals(std::shared_ptr<const ProjectionSource> images) const;
  [[nodiscard]] Scan with_filter(std::shared_ptr<const VolumeFilter> filter) const;
  [[nodiscard]] Scan without_filters() const;
  [[nodiscard]] Scan noting(const Correction& correction, const Figures& figures) const;

 private:
  [[nodiscard]] ScanOutline outline_for(const Scan& frame, int threads) const;
  [[nodiscard]] Scan with_images(std::shared_ptr<const ProjectionSource> same_pixels) const;

  std::shared_ptr<const Acquisition> acquisition_;
  Corrections corrections_;
  std::shared_ptr<MeasurementCache> cache_;
  std::shared_ptr<const ProjectionSource> images_;
  std::shared_ptr<const PixelCalibration> calibration_;  // It is null until the scan is corrected.
  std::shared_ptr<const Scan> whole_;                    // It is null unless this is a frame.
  Range frame_;
  VolumeFilters filters_;
  const Correction* next_ = nullptr;  // If this is set, it and the later corrections are still to be applied.
};

struct PhaseRetrieval {
  Scan before;  ///< It has had the earlier corrections.
  PhaseTables tables;
};

/// Reads many views of a corrected scan, on one thread and with one buffer.
class LineIntegralReader {
 public:
  /// It works at `site`, which must be the host or the home of the scan's images.
  explicit LineIntegralReader(const Scan& scan, Site site = {}) : scan_(&scan), site_(std::move(site)) {}

  /// Fills `values` with whole rows, and returns what it has repaired.
  ViewTally read(Index view, Range rows, float* values);

  /// On the host, these are the two halves of read(). The rows that are loaded may be corrected a few at a
  /// time.
  void load(Index view, Range rows);
  ViewTally correct(Range rows, float* values, Index pitch) const;

 private:
  const Scan* scan_;
  Site site_;
  RawBand band_;
  std::shared_ptr<std::byte> bytes_;
  Index room_ = 0;
};

/// Gives how many threads may read `source` at once, if each also needs `own_bytes`.
int reading_threads(const SourceInfo& source, Index own_bytes, const Context& context);

}  // namespace recon
