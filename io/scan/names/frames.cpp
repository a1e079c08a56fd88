#include "io/scan/names/frames.hpp"

#include <cmath>

#include "io/scan/file_pattern.hpp"
#include "io/scan/names/named_angles.hpp"
#include "io/scanners/rtk_xml.hpp"
#include "io/text/tables/view_tables.hpp"

namespace recon::io {
namespace {

/// This is a reading of the images as several frames of each view.
struct Repeats {
  enum class Evidence : std::uint8_t {
    weak,    ///< The images come in equal groups, which may be mere portions of the scan.
    passes,  ///< A number before the views' own takes a few values. It may count frames, turns or parts.
    strong,  ///< A number after the views' own counts up within each, or their angle stays the same.
  };

  Index frames = 1;
  Index views = 0;
  Evidence evidence = Evidence::weak;
  bool labelled = false;  ///< The names call them frames.
  std::string flaw;       ///< This message names a view that has more or fewer frames.
};

/// Weak evidence counts only if there are this many times as many groups as each has images.
constexpr Index kLeastGroupsPerFrame = 4;

bool is_called_frame(const NameField& field) {
  return field.label == "frame" || field.label == "shot" || field.label == "rep" || field.label == "repeat";
}

/// Returns the ranges of files over which a field keeps its value.
std::vector<Range> runs_of(const NameField& field) {
  std::vector<Range> runs;
  for (Index file = 0; file < std::ssize(field.values); ++file) {
    if (file == 0 || field.values[file] != field.values[file - 1]) runs.push_back({file, file});
    ++runs.back().end;
  }
  return runs;
}

/// Tells whether a field counts from 0 or 1 within most of the runs.
bool counts_within(const NameField& field, std::span<const Range> runs) {
  const auto counts = [&](Range run) {
    const auto own = std::span(field.values).subspan(run.begin, run.size());
    return own.size() > 1 && own.front() <= 1 &&
           std::ranges::adjacent_find(own, [](double a, double b) { return b != a + 1; }) == own.end();
  };
  return field.kind == NameField::Kind::whole &&
         3 * std::ranges::count_if(runs, counts) >= 2 * std::ssize(runs);
}

/// Reads the field `view` as what the frames of a view have in common.
std::optional<Repeats> repeats_in_runs(const NamedSeries& series, const NameField& view, bool is_angle) {
  constexpr double kLeastTimeStamp = 1e6;
  if (view.kind == NameField::Kind::reading || view.values.front() >= kLeastTimeStamp) return std::nullopt;
  const std::vector<Range> runs = runs_of(view);
  std::vector<Index> lengths(runs.size());
  std::ranges::transform(runs, lengths.begin(), &Range::size);
  const auto [frames, count] = commonest(lengths);
  Repeats found;
  found.frames = frames;
  found.views = std::ssize(runs);
  if (frames < 2 || found.views <= frames || 3 * count < 2 * runs.size() ||
      (!is_angle && view.distinct().size() != runs.size()))
    return std::nullopt;

  const auto frame =
      std::ranges::find_if(series.fields, [&](const NameField& field) { return counts_within(field, runs); });
  if (frame != series.fields.end() || is_angle) {
    found.evidence = Repeats::Evidence::strong;
    found.labelled = frame != series.fields.end() && is_called_frame(*frame);
  } else if (view.kind != NameField::Kind::whole || view.values.front() > 1 ||
             found.views < kLeastGroupsPerFrame * frames) {
    return std::nullopt;
  }
  if (const auto odd = std::ranges::find_if(runs, [&](Range run) { return run.size() != found.frames; });
      odd != runs.end()) {
    found.flaw = fmt::format(
        "most views have {} frames, but that of {} has {}. Restore what is missing, or move away what does "
        "not belong; or set projections.frames_per_view = 1, and give each file's angle",
        frames, series.name(odd->end - 1), odd->size());
  }
  return found;
}

std::optional<Repeats> repeats_in_passes(const NamedSeries& series) {
  if (series.fields.size() < 2 || series.is_counted()) return std::nullopt;
  const NameField& pass = series.fields[0];
  const NameField& view = series.fields[1];
  const std::vector<Range> runs = runs_of(pass);
  const auto views_of = [&](Range run) { return std::span(view.values).subspan(run.begin, run.size()); };
  if (pass.kind != NameField::Kind::whole || view.kind == NameField::Kind::reading ||
      runs.front().size() <= std::ssize(runs) || !std::ranges::all_of(runs, [&](Range run) {
        return std::ranges::equal(views_of(run), views_of(runs.front()));
      }))
    return std::nullopt;
  return Repeats{std::ssize(runs), runs.front().size(), Repeats::Evidence::passes, is_called_frame(pass), {}};
}

std::optional<Repeats> find_repeats(const NamedSeries& series, Index images) {
  const std::optional<NamedAngles> named = angles_in_names(series);
  const bool has_angles = named && named->certain;
  if (const Index files = std::ssize(series.files); images > files) {
    if (images % files != 0 || (!has_angles && files < kLeastGroupsPerFrame * images / files))
      return std::nullopt;
    return Repeats{
        images / files, files, has_angles ? Repeats::Evidence::strong : Repeats::Evidence::weak, false, {}};
  }
  for (std::size_t n = 0; n < series.fields.size(); ++n) {
    if (auto found = repeats_in_runs(series, series.fields[n], has_angles && named->field == n)) return found;
  }
  return repeats_in_passes(series);
}

/// This is what a list or a table of the settings says of the views.
struct ListedViews {
  Index rows = 0;  ///< It is 0 if there is none.
  std::vector<double> angles;

  ListedViews(const NamedSeries& series, const ScanSettings& settings) {
    const GeometrySettings& g = settings.geometry;
    const auto path = [&](const std::string& name) { return resolve_path(settings.folder, name); };
    if (g.angles_deg) angles = *g.angles_deg;
    if (g.angles_file) angles = read_angles_deg(path(*g.angles_file), series.files);
    rows = std::ssize(angles);
    if (g.vectors) rows = std::ssize(*g.vectors);
    if (g.rtk_file) rows = std::ssize(read_rtk_xml(path(*g.rtk_file)));
    if (const auto& file = g.vectors_file ? g.vectors_file : g.matrices_file)
      rows = std::ssize(read_view_numbers(path(*file), series.files));
  }
};

/// Says how far so many views reach at the settings' step.
struct Reach {
  double step;
  double arc;

  Reach(double step_deg, Index views) : step(std::abs(step_deg)), arc(step * static_cast<double>(views)) {}

  [[nodiscard]] bool half_a_turn() const { return arc > 180 - step / 2; }
  [[nodiscard]] bool beyond_a_turn() const { return arc > 360 + 1.5 * step; }
  /// One more view may close them.
  [[nodiscard]] bool whole_turns() const {
    return half_a_turn() && std::abs(std::remainder(arc - step / 2, 360)) < step;
  }
  [[nodiscard]] bool one_turn() const { return whole_turns() && !beyond_a_turn(); }
};

enum class FrameReading : std::uint8_t { frames, views, either };

FrameReading reading_by_step(const Repeats& repeats, Index images, double step_deg, bool helix) {
  const Reach as_frames(step_deg, repeats.views);
  const Reach as_views(step_deg, images);
  if (repeats.evidence == Repeats::Evidence::strong) {
    if (repeats.labelled) return FrameReading::frames;
    if (as_views.beyond_a_turn())
      return helix && as_frames.one_turn() ? FrameReading::either : FrameReading::frames;
    return as_views.half_a_turn() && !as_frames.half_a_turn() ? FrameReading::views : FrameReading::either;
  }
  if (!as_views.beyond_a_turn() || helix) return FrameReading::views;
  if (repeats.labelled || (repeats.evidence == Repeats::Evidence::weak && as_frames.one_turn()))
    return FrameReading::frames;
  return as_views.whole_turns() ? FrameReading::views : FrameReading::either;
}

/// `angles` has one for each image.
FrameReading reading_by_angles(const Repeats& repeats, std::span<const double> angles) {
  if (repeats.evidence == Repeats::Evidence::passes || !repeats.flaw.empty()) return FrameReading::views;
  const auto apart = [&](Index a, Index b) { return std::abs(std::remainder(angles[a] - angles[b], 360)); };
  bool in_a_row = true;
  bool in_turns = repeats.evidence == Repeats::Evidence::strong;
  for (Index n = 0; n < std::ssize(angles); ++n) {
    in_a_row = in_a_row && apart(n, n - n % repeats.frames) < apart(0, repeats.frames) / 10;
    in_turns = in_turns && apart(n, n % repeats.views) < apart(0, 1) / 10;
  }
  if (in_a_row) return FrameReading::frames;
  return in_turns ? FrameReading::either : FrameReading::views;
}

FrameReading choose_reading(const Repeats& repeats, const NamedSeries& series, Index images,
                            const ScanSettings& settings) {
  const GeometrySettings& g = settings.geometry;
  const bool helix = g.feed_per_turn_mm.value_or(OrAuto<double>{}) != OrAuto<double>{};
  // Passes with no word to say otherwise may be the scans of several samples.
  const bool may_be_frames = repeats.evidence != Repeats::Evidence::passes || repeats.labelled;
  const ListedViews listed(series, settings);
  if (listed.rows == images && !listed.angles.empty() && !helix && !g.shifts_file && !g.shifts_px &&
      !settings.projections.count)
    return reading_by_angles(repeats, listed.angles);
  if (const Index wanted = settings.projections.count.value_or(listed.rows); wanted > 0)
    return may_be_frames && std::abs(wanted - repeats.views) <= 1 ? FrameReading::frames
                                                                  : FrameReading::views;
  if (g.angle_step_deg) return reading_by_step(repeats, images, *g.angle_step_deg, helix);
  if (repeats.evidence == Repeats::Evidence::strong || repeats.labelled) return FrameReading::frames;
  const std::optional<NamedAngles> named = angles_in_names(series);
  return named && named->certain ? FrameReading::views : FrameReading::either;
}

}  // namespace

Index group_frames(NamedSeries& series, Index images, const ScanSettings& settings) {
  const ProjectionSettings& p = settings.projections;
  const std::optional<Repeats> repeats = find_repeats(series, images);
  Index frames = p.frames_per_view.value_or(1);
  if (repeats && !p.frames_per_view) {
    const FrameReading reading = choose_reading(*repeats, series, images, settings);
    if (reading == FrameReading::either) {
      throw InputError(
          "set projections.frames_per_view: the images from {0} on come in {1} groups of {2}. It is {2} if "
          "those are frames at one angle, and 1 if each image is a view of its own, in the order of the "
          "names. For another order, such as turn by turn, list the files",
          series.name(0), repeats->views, repeats->frames);
    }
    if (reading == FrameReading::frames) frames = repeats->frames;
  }
  if (repeats && frames == repeats->frames) {
    if (!repeats->flaw.empty()) throw InputError("projections.files: {}", repeats->flaw);
    if (repeats->evidence == Repeats::Evidence::passes) series.reorder(rising_order(series.fields[1].values));
  }
  if (images % frames != 0) {
    throw InputError("projections.frames_per_view is {}, but there are {} images, which leaves {} over",
                     frames, images, images % frames);
  }
  return frames;
}

bool expects_images(const NamedSeries& series, Index images, const ScanSettings& settings) {
  const ProjectionSettings& p = settings.projections;
  const Index views = images / p.frames_per_view.value_or(1);
  if (p.count) return views == *p.count || views == *p.count + 1;
  if (const auto step = settings.geometry.angle_step_deg) return !Reach(*step, views).beyond_a_turn();
  const Index rows = ListedViews(series, settings).rows;
  return rows == views || rows == images || (rows == 0 && p.frames_per_view);
}

}  // namespace recon::io
