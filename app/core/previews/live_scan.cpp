#include "app/core/previews/live_scan.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/record.hpp"
#include "app/core/previews/previewer.hpp"
#include "io/scan/arriving_scan.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/machine.hpp"
#include "recon/analytic/fdk.hpp"

namespace recon::app {
namespace {

void make_up_geometry(io::GeometrySettings& g) {
  // Angles that are known may decide how the files are grouped.
  const std::optional<double> step = std::exchange(g, {}).angle_step_deg;
  g.source_to_axis_mm = g.source_to_detector_mm = 1e6;
  g.pixel_mm = {1, 1};
  g.angle_step_deg = step;
  if (!step) g.arc_deg = 360;
}

/// Returns text that changes when a file that the settings name or match appears, disappears or is written
/// to. It reads no pixels, so it is quick, and also works for a scan that is still incomplete.
std::string input_stamp(const io::ScanSettings& settings) {
  std::string stamp;
  const auto add = [&](const std::filesystem::path& file) {
    std::error_code absent;
    stamp += fmt::format("{} {} {}\n", file.filename().string(), file_size(file, absent),
                         last_write_time(file, absent).time_since_epoch().count());
  };
  io::for_each_setting(settings, [&]<class Value>(const io::Key& /*key*/, const Value& field) {
    if constexpr (std::is_same_v<Value, io::FileSet>) {
      if (!field.pattern.empty()) std::ranges::for_each(io::match_files(settings.folder, field.pattern), add);
      for (const std::string& name : field.list) add(io::resolve_path(settings.folder, name));
    } else if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
      if (field) add(io::resolve_path(settings.folder, *field));
    }
  });
  return stamp;
}

}  // namespace

/// The cache is valid for as long as `identity`, which describes the images, stays the same.
struct LiveScan::Images {
  std::string identity;
  std::shared_ptr<MeasurementCache> fine = std::make_shared<MeasurementCache>();
};

LiveScan::LiveScan(const io::ScanSource& source, const io::Json& document, const LiveScan* earlier,
                   const Context& context)
    : document_(std::make_shared<const io::Json>(document)),
      images_(earlier != nullptr ? earlier->images_ : nullptr) {
  io::ScanSettings settings;
  try {
    settings = source.settings_of(document);
    stamp_ = input_stamp(settings);
    stamped_ = settings;
    missing_ = io::missing_keys(settings);
    if (!missing_.empty() && missing_.front().starts_with("projections.")) return;
    if (!missing_.empty()) make_up_geometry(settings.geometry);
    analyse(settings, context);
  } catch (const Cancelled&) {
    throw;
  } catch (const Contradiction& contradiction) {
    resolved_.contradiction = contradiction;
  } catch (const std::exception& error) {
    problem_ = message_of(error);
  }
  if (resolved_.contradiction) problem_ = resolved_.contradiction->cause();

  if (earlier != nullptr && earlier->stamped_)
    is_growing_ =
        earlier->is_growing_ || (*earlier->document_ == document && stamp_.size() > earlier->stamp_.size());
  if (!problem_.empty() && stamped_ && !preview_) take_views_so_far(settings, context);
}

void LiveScan::analyse(const io::ScanSettings& settings, const Context& context) {
  resolved_ = Resolved(io::open_scan(settings));
  const auto [transpose, flip_columns, flip_rows] = scan().upright_turn;
  const SourceInfo& info = scan().acquisition.projections->info();
  std::string identity = io::compact_text({io::to_json(settings)["projections"], transpose, flip_columns,
                                           flip_rows, info.views, info.size.columns, info.size.rows}) +
                         stamp_;
  if (!images_ || images_->identity != identity) images_ = std::make_shared<Images>(std::move(identity));
  inputs_ = inputs_digest(scan());

  resolve_readings(resolved_, context, images_->fine, missing_.empty());
  resolved_.scan = resolved_.scan.keeping_rows(io::free_host_memory() / 4);
  if (!missing_.empty()) return;
  resolve_after_readings(resolved_, context);
  offer_preview(settings);
}

void LiveScan::offer_preview(const io::ScanSettings& asked) {
  if (Fdk(FdkOptions{.allow_short_arc = true}).can_reconstruct(resolved_.scan))
    preview_ = std::make_shared<const io::Json>(describe_for_previews(scan(), asked.geometry, inputs_));
}

void LiveScan::take_views_so_far(io::ScanSettings settings, const Context& context) {
  // Nothing can be measured from a part of a turn.
  settings.projections.inspect = false;
  settings.corrections = all_corrections();
  settings.method = {};
  settings.frames = {};
  if (io::GeometrySettings& g = settings.geometry;
      g.axis_fallback_px && g.axis_column_px && g.axis_column_px->automatic)
    g.axis_column_px = OrAuto{*g.axis_fallback_px};
  try {
    const std::optional<io::ArrivingScan> arriving = io::find_arriving_scan(settings, is_growing_);
    if (!arriving) return;
    io::ScanSettings so_far = arriving->so_far();
    if (missing_.empty()) {
      // The grid is the one that the whole scan will have, so that it stays as the views arrive.
      so_far.volume = resolve_as_given(io::open_scan(arriving->padded), context.muted()).open.settings.volume;
      resolved_ = resolve_as_given(io::open_scan(so_far), context.muted());
    } else {
      resolved_ = Resolved(io::open_scan(so_far));
    }
    resolved_.open.warnings.clear();
    inputs_ = inputs_digest(scan());
    arrival_ = arriving->is_counted
                   ? fmt::format("{} of {} views so far", arriving->views, arriving->all_views)
                   : fmt::format("{} views so far", arriving->views);
    if (missing_.empty()) offer_preview(so_far);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception&) {
    arrival_.clear();  // The problem is another.
  }
}

bool LiveScan::inputs_changed() const {
  try {
    return stamped_ && input_stamp(*stamped_) != stamp_;
  } catch (const std::exception&) {
    return problem_.empty();
  }
}

Picture LiveScan::projection(Index view, bool corrected, const Context& context) const {
  const Scan& own = resolved_.scan.whole();
  const ImageSize size = own.geometry().size;
  return {size, corrected ? own.corrected(context).line_integrals(view, {0, size.rows})
                          : read_floats(own.images(), view, {0, size.rows})};
}

Picture LiveScan::sinogram(Index row, bool corrected, const Context& context) const {
  const Scan own = corrected ? resolved_.scan.whole().corrected(context) : resolved_.scan.whole();
  const ImageSize size{own.geometry().size.columns, own.geometry().view_count()};
  Picture picture{size, std::vector<float>(size.pixels())};
  Threads(reading_threads(own.images().info(), 0, context)).for_each(size.rows, [&](Index view) {
    throw_if_stopped(context.stop);
    const Range rows{row, row + 1};
    std::ranges::copy(corrected ? own.line_integrals(view, rows) : read_floats(own.images(), view, rows),
                      &picture.values[view * size.columns]);
  });
  return picture;
}

io::Json LiveScan::preview_after(const io::Json& document) const {
  if (!preview_) return {};
  const auto is_plain = [](const io::Key& key, const io::Json& value) {
    const bool numbers = !value.is_null() && std::ranges::all_of(value, &io::Json::is_number);
    // Other images need an inspection, the sense of the angles may have been measured, and the voxel decides
    // the size.
    return numbers && key.name != "voxel_mm" && key.section != "projections" && key.section != "stack" &&
           key.form <= io::Form::pitch_at_axis;
  };
  io::Json scan = *preview_;
  for (const io::Key& key : io::all_keys()) {
    const io::Json value = io::setting_in(document, key);
    if (key.section == "output" || value == io::setting_in(*document_, key)) continue;
    if (!is_plain(key, value)) return {};
    io::override_setting(scan["settings"], key.path(), value);
  }
  return scan;
}

}  // namespace recon::app
