#include "recon/projections/scan.hpp"

#include <numeric>

#include "recon/projections/arranged_source.hpp"
#include "recon/projections/flat_field.hpp"
#include "recon/projections/row_cache.hpp"
#include "recon/projections/row_correction.hpp"
#include "recon/volume/hash.hpp"

namespace recon {

Scan::Scan(Acquisition acquisition, Corrections corrections, std::shared_ptr<MeasurementCache> cache)
    : acquisition_(std::make_shared<Acquisition>(std::move(acquisition))),
      corrections_(std::move(corrections)),
      cache_(cache ? std::move(cache) : std::make_shared<MeasurementCache>()),
      images_(acquisition_->projections) {}

std::string Scan::fingerprint() const {
  return hex_text(digest_of(std::as_bytes(std::span(geometry().views)))) + corrections_.fingerprint() +
         fmt::to_string(frame_.begin);
}

ScanOutline Scan::outline(int threads) const {
  ScanOutline outline = whole().outline_for(*this, threads);
  outline.images.views = geometry().view_count();
  // A correction that reconstructs the scan does so without the later ones.
  if (calibration_ && next_ == nullptr) outline.images = images_->info();
  if (calibration_)
    outline.images.resident_bytes = std::max(outline.images.resident_bytes, images_->info().resident_bytes);
  if (whole_ || (calibration_ && images_->retrieval() == nullptr)) outline.retrieval.reset();
  return outline;
}

ScanOutline Scan::outline_for(const Scan& frame, int threads) const {
  const Acquisition& raw = acquisition();
  ScanOutline outline{.images = raw.projections->info(), .retrieval = {}, .scale = {}};
  const Index image = outline.images.size.pixels() * kFloatBytes;
  outline.kept_bytes = outline.map_bytes =
      ((raw.flats || raw.darks ? 2 : 0) + (raw.late_flats ? 1 : 0) + (raw.bad_pixels ? 1 : 0)) * image;
  // The flat field holds one image as it is read, and again as floats.
  if (raw.values == Values::intensity || raw.bad_pixels)
    outline.measures_within(2 * image + outline.images.scratch_bytes, 0);
  for (const Correction* correction : corrections_.in_use())
    correction->outline(correction->models_sample(corrections_) ? frame : *this, threads, outline);
  return outline;
}

// NOLINTBEGIN(misc-no-recursion): a frame asks its whole, which is no frame.
Scan Scan::with(Geometry geometry, const Orbit& orbit) const {
  if (whole_) return whole_->with(std::move(geometry), orbit).frame(frame_);
  Acquisition moved = acquisition();
  moved.geometry = std::move(geometry);
  moved.orbit = orbit;
  return Scan(std::move(moved), corrections_, cache_);
}

Scan Scan::with(Corrections corrections) const {
  if (whole_) return whole_->with(std::move(corrections)).frame(frame_);
  return Scan(acquisition(), std::move(corrections), cache_);
}

Scan Scan::translated(Vec3 step) const {
  Geometry moved = whole().geometry();
  moved.translate(step);
  return with(std::move(moved), {orbit().center + step, orbit().axis, orbit().radius_mm});
}

Scan Scan::with_images(std::shared_ptr<const ProjectionSource> same_pixels) const {
  Acquisition same = acquisition();
  same.projections = std::move(same_pixels);
  return Scan(std::move(same), corrections_, cache_);
}

Scan Scan::keeping_rows(Index bytes) const {
  if (whole_) return whole_->keeping_rows(bytes).frame(frame_);
  return with_images(*cache_->get("rows", "", {}, [&](const Context& /*context*/) {
    return RowCache::of_recent_rows(acquisition().projections, bytes);
  }));
}

Scan Scan::reopened() const {
  if (whole_) return whole_->reopened().frame(frame_);
  return with_images(acquisition().reopen ? acquisition().reopen() : acquisition().projections);
}

Scan Scan::binned(ImageSize block) const {
  Acquisition coarse = acquisition();
  coarse.bin(block);
  return Scan(std::move(coarse), corrections_);
}

Scan Scan::with_views(const std::vector<Index>& views) const {
  Acquisition fewer = acquisition();
  fewer.keep_views(views);
  return Scan(std::move(fewer), corrections_);
}

Scan Scan::keeping_views(const std::vector<Index>& views) const {
  Scan fewer = with_views(views);
  if (!calibration_) return fewer;
  fewer.filters_ = filters_;
  fewer.next_ = next_;
  PixelCalibration calibration = *calibration_;
  calibration.factors.resize(views.size());
  std::ranges::transform(views, calibration.factors.begin(),
                         [&](Index view) { return calibration_->factors[view]; });
  return fewer.with(std::move(calibration))
      .reading_from(std::make_shared<ArrangedSource>(images_, Orientation{}, Crop{}, views));
}

Scan Scan::reading_from(std::shared_ptr<const ProjectionSource> same_images) const {
  Scan scan = *this;
  scan.images_ = std::move(same_images);
  return scan;
}

Scan Scan::frame(Range views) const {
  std::vector<Index> indices(views.size());
  std::iota(indices.begin(), indices.end(), views.begin);
  Scan part = whole().keeping_views(indices);
  part.cache_ = cache_;
  part.whole_ = whole_ ? whole_ : std::make_shared<const Scan>(*this);
  part.frame_ = views;
  return part;
}

Scan Scan::flat_fielded(const Context& context) const {
  if (whole_) return whole_->flat_fielded(context).frame(frame_);
  return with(calibrate_flat_field(acquisition(), *cache_, context)).reading_from(acquisition().projections);
}

Scan Scan::corrected_for_frames(const Context& context) const {
  if (calibration_) return *this;
  if (whole_) return whole_->corrected_for_frames(context).frame(frame_);
  Scan scan = flat_fielded(context);
  for (const Correction* correction : corrections_.in_use()) {
    if (correction->models_sample(corrections_)) {
      scan.next_ = correction;
      break;
    }
    scan = correction->apply(scan, context);
  }
  return scan;
}

Scan Scan::corrected(const Context& context) const {
  Scan scan = corrected_for_frames(context);
  const std::vector<const Correction*> used = corrections_.in_use();
  for (auto next = std::ranges::find(used, std::exchange(scan.next_, nullptr)); next != used.end(); ++next)
    scan = (*next)->apply(scan, context);
  return scan;
}

// NOLINTEND(misc-no-recursion)

Scan Scan::corrected_before(const Correction& correction, const Context& context) const {
  return with(corrections_.before(correction)).corrected(context.muted());
}

std::string Scan::fingerprint_before(const Correction& correction) const {
  return with(corrections_.before(correction)).fingerprint();
}

std::vector<float> Scan::line_integrals(Index view, Range rows, ViewTally* tally) const {
  std::vector<float> values(rows.size() * images_->info().size.columns);
  const ViewTally found = LineIntegralReader(*this).read(view, rows, values.data());
  if (tally != nullptr) *tally = *tally + found;
  return values;
}

Scan Scan::with(PixelCalibration calibration) const {
  Scan scan = *this;
  scan.calibration_ = std::make_shared<PixelCalibration>(std::move(calibration));
  return scan;
}

Scan Scan::with_line_integrals(std::shared_ptr<const ProjectionSource> images) const {
  PixelCalibration identity = PixelCalibration::identity(images->info());
  identity.white_level = calibration_->white_level;
  identity.dead_pixels = calibration_->dead_pixels;
  return with(std::move(identity)).reading_from(std::move(images));
}

Scan Scan::with_filter(std::shared_ptr<const VolumeFilter> filter) const {
  Scan scan = *this;
  scan.filters_.push_back(std::move(filter));
  return scan;
}

Scan Scan::without_filters() const {
  Scan scan = *this;
  scan.filters_.clear();
  return scan;
}

Scan Scan::noting(const Correction& correction, const Figures& figures) const {
  Scan scan = *this;
  scan.corrections_.note(correction, figures);
  return scan;
}

void LineIntegralReader::load(Index view, Range rows) {
  const ProjectionSource& images = scan_->images();
  const Range with_halo = rows.widened(kRepairRows).clamped(images.info().size.rows);
  const Index size = with_halo.size() * images.info().row_bytes();
  if (size > room_) bytes_ = site_.allocate<std::byte>(room_ = size);
  const std::span bytes(bytes_.get(), size);
  site_.gpu() != nullptr ? images.read_at_home(view, with_halo, bytes) : images.read(view, with_halo, bytes);
  band_ = {bytes.data(), images.info().type, view, with_halo};
}

ViewTally LineIntegralReader::correct(Range rows, float* values, Index pitch) const {
  const DetectorResponse detector = scan_->calibration().host_response();
  ViewTally found;
  with_pixel_type(band_.type, [&]<class Pixel>(Pixel) {
    const RawRows<Pixel> band{static_cast<const Pixel*>(band_.pixels), static_cast<int>(band_.rows.begin),
                              scan_->calibration().factors[band_.view]};
    for (Index row = rows.begin; row < rows.end; ++row, values += pitch)
      found = found + correct_row(detector, band, static_cast<int>(row), values);
  });
  return found;
}

ViewTally LineIntegralReader::read(Index view, Range rows, float* values) {
  load(view, rows);
  if (GpuQueue* gpu = site_.gpu()) return gpu->correct(scan_->calibration(), band_, rows, values);
  return correct(rows, values, scan_->images().info().size.columns);
}

int reading_threads(const SourceInfo& source, Index own_bytes, const Context& context) {
  const Index fitting = context.spare_bytes() / std::max<Index>(source.scratch_bytes + own_bytes, 1);
  return source.sequential ? 1 : static_cast<int>(std::clamp<Index>(fitting, 1, context.threads));
}

}  // namespace recon
