#include "io/scan/arriving_scan.hpp"

#include "io/scan/file_pattern.hpp"
#include "io/scan/names/named_series.hpp"
#include "io/scan/open_scan.hpp"
#include "io/text/tables/view_tables.hpp"

namespace recon::io {
namespace {

bool is_whole_image(const std::filesystem::path& file, const std::filesystem::path& first,
                    const ProjectionSettings& p) {
  if (p.raw_type) return file_size(file) == file_size(first);
  try {
    const auto image = open_image_file(file);
    const ImageSize size = image->layout().size;
    std::vector<float> pixels(size.pixels());
    image->read(0, {0, size.rows}, std::span(pixels));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Returns 0 if the settings do not say.
Index stated_views(const ScanSettings& settings) {
  const ProjectionSettings& p = settings.projections;
  const GeometrySettings& g = settings.geometry;
  if (p.count) return *p.count;
  if (!p.files.list.empty()) return std::ssize(p.files.list) / p.frames_per_view.value_or(1);
  if (g.angles_deg) return std::ssize(*g.angles_deg);
  if (g.vectors) return std::ssize(*g.vectors);
  if (g.angles_file) return std::ssize(read_angles_deg(resolve_path(settings.folder, *g.angles_file)));
  const auto& table = g.vectors_file ? g.vectors_file : g.matrices_file;
  return table ? std::ssize(read_view_numbers(resolve_path(settings.folder, *table))) : 0;
}

}  // namespace

ScanSettings ArrivingScan::so_far() const {
  ScanSettings settings = padded;
  for (Index view = views; view < all_views; ++view) settings.projections.skip_views.push_back(view);
  settings.method.fdk.allow_short_arc = true;
  return settings;
}

std::optional<ArrivingScan> find_arriving_scan(const ScanSettings& settings, bool is_growing) {
  // A scanner may write so many images at once.
  constexpr Index kMostUnfinished = 4;
  const ProjectionSettings& p = settings.projections;
  std::vector<std::filesystem::path> files = projection_files(settings);
  files.erase(std::ranges::find_if(files, [](const auto& file) { return !exists(file); }), files.end());
  if (files.size() < 2 || p.layout == ImageContent::sinograms) return std::nullopt;
  if (!p.files.pattern.empty()) files = order_by_names(std::move(files)).files;

  const Index frames = p.frames_per_view.value_or(1);
  const Index begun = ceil_div(std::ssize(files), frames);
  const auto last_ones = files.end() - std::min(+kMostUnfinished, std::ssize(files));
  files.erase(std::find_if(last_ones, files.end(),
                           [&](const auto& file) { return !is_whole_image(file, files.front(), p); }),
              files.end());

  const Index stated = stated_views(settings);
  ArrivingScan scan{settings, std::ssize(files) / frames, std::max(stated, begun), stated > 0};
  if (const double step = std::abs(settings.geometry.angle_step_deg.value_or(0));
      is_growing && stated == 0 && step * kMostPages > 360)
    scan.all_views = std::max<Index>(begun, std::lround(360 / step));
  if (scan.views < 2 || scan.views >= scan.all_views || scan.all_views > kMostPages) return std::nullopt;

  files.resize(scan.views * frames);
  files.resize(scan.all_views * frames, std::filesystem::path(files.back()));
  FileSet& names = scan.padded.projections.files = {};
  for (const auto& file : files) names.list.push_back(absolute(file));
  return scan;
}

}  // namespace recon::io
