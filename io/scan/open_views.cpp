#include "io/scan/open_views.hpp"

#include <regex>

#include "io/scan/names/frames.hpp"
#include "io/scan/names/named_angles.hpp"
#include "recon/projections/averaged_source.hpp"
#include "recon/projections/sinogram_source.hpp"

namespace recon::io {
namespace {

void check_stated_size(const ImageSeries& images, const std::filesystem::path& first,
                       const ProjectionSettings& p) {
  const ImageSize size = images.info().size;
  if (p.image_size_px && *p.image_size_px != std::array{size.columns, size.rows}) {
    throw InputError("{} has {} x {} pixels, but projections.image_size_px says {} x {}", first.string(),
                     size.columns, size.rows, (*p.image_size_px)[0], (*p.image_size_px)[1]);
  }
}

/// An arc or a step fits any number of views. So sinograms show only by their name, or by a step that makes a
/// turn of their rows, and too short an arc of their number.
void refuse_unstated_sinograms(const NamedSeries& series, const SourceInfo& images,
                               const ScanSettings& settings) {
  const GeometrySettings& g = settings.geometry;
  if (settings.projections.layout || settings.projections.count || (!g.arc_deg && !g.angle_step_deg)) return;
  const double step = std::abs(g.angle_step_deg.value_or(0));
  const double of_images = step * static_cast<double>(images.views);
  const double of_rows = step * static_cast<double>(images.size.rows);
  const bool too_short = of_images < 180 - step && settings.method.is_analytic() &&
                         !settings.method.fdk.allow_short_arc && std::abs(of_rows - step / 2 - 360) < step;
  const std::string shape = '_' + ParsedName(series.files.front()).shape;
  const bool named = std::regex_search(shape, std::regex("[^a-z]sino(gram|s?[^a-z])"));
  if (!too_short && (!named || std::abs(of_images - 360) < std::abs(of_rows - 360))) return;
  throw InputError(
      "{} may be a sinogram: one detector row at {} angles. Set projections.layout to \"sinograms\" if it "
      "is, or else to \"views\"{}",
      series.name(0), images.size.rows,
      too_short ? ", whose arc then needs reconstruction.allow_short_arc" : "");
}

/// Takes the angles from the names if the settings lack them, and otherwise orders the files by the
/// settings'.
void agree_on_angles(NamedSeries& series, Index views, ScanSettings& settings) {
  GeometrySettings& g = settings.geometry;
  const Index files_per_view = std::ssize(series.files) / views;
  if (g.per_view() || files_per_view * views != std::ssize(series.files) || !angles_in_names(series)) return;
  take_angles_from_names(series, files_per_view, g);
  if (settings.projections.files.pattern.empty()) return;
  ViewTables unkept;
  std::vector<double> stated = stated_angles(settings, views, series.files, unkept);
  const Index rows_per_view = items_per_view(std::ssize(stated), views, settings.projections);
  for (Index view = 0; view < std::ssize(stated) / rows_per_view; ++view)
    stated[view] = stated[view * rows_per_view];
  stated.resize(stated.size() / rows_per_view);
  order_by_angles(series, files_per_view, stated, g.angle_step_deg.has_value());
}

void check_count(const ProjectionSource& views, const ScanSettings& settings) {
  const ProjectionSettings& p = settings.projections;
  const Index found = views.info().views;
  if (!p.count || found == *p.count || found == *p.count + 1) return;
  throw InputError(
      "there are {} images ({} to {}), but {} states {} views, or {} with one that closes the turn. Copy "
      "what is missing, or move away what does not belong; or correct projections.count{}",
      found, views.name(0), views.name(found - 1), settings.file.filename().string(), *p.count, *p.count + 1,
      hint_at_layout(*p.count, found, views.info().size.rows, p));
}

}  // namespace

void open_views(OpenScan& scan, std::vector<std::filesystem::path> files, const ImageOpener& open) {
  ScanSettings& settings = scan.settings;
  ProjectionSettings& p = settings.projections;
  NamedSeries series =
      p.files.pattern.empty() ? NamedSeries(std::move(files)) : order_by_names(std::move(files));
  series.refuse_flaw();
  scan.view_files = series.files;
  auto images = std::make_shared<ImageSeries>(series.files, open);
  check_stated_size(*images, series.files.front(), p);
  refuse_unstated_sinograms(series, images->info(), settings);

  const bool sinograms = p.layout == ImageContent::sinograms;
  const Index count = sinograms ? images->info().size.rows : images->info().views;
  if (!series.doubt.empty() && (sinograms || !expects_images(series, count, settings)))
    throw InputError("projections.files: {}", series.doubt);
  // The names of sinograms say nothing of the views.
  NamedSeries unnamed({series.files.front()});
  NamedSeries& views = sinograms ? unnamed : series;
  const Index frames = group_frames(views, count, settings);
  if (frames > 1) p.frames_per_view = frames;
  agree_on_angles(views, count / frames, settings);
  if (!settings.geometry.per_view() && !settings.geometry.has_angles())
    throw InputError(
        "geometry.angle_step_deg or arc_deg is missing: the files' names do not give each view an angle");
  if (series.files != scan.view_files) {
    scan.view_files = series.files;
    images = std::make_shared<ImageSeries>(series.files, open);
  }

  std::shared_ptr<const ProjectionSource>& stored = scan.stored.projections = images;
  if (sinograms) stored = std::make_shared<SinogramSource>(stored);
  if (frames > 1) stored = std::make_shared<AveragedSource>(stored, frames);
  check_count(*stored, settings);
  scan.size = p.orientation().applied_to(stored->info().size);
  scan.views = stored->info().views;
  if (!sinograms) scan.placement = images->first_layout().grid;
  if (!images->first_layout().warning.empty()) scan.warnings.push_back(images->first_layout().warning);
}

}  // namespace recon::io
