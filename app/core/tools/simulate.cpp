#include "app/core/tools/simulate.hpp"

#include <mutex>
#include <nlohmann/json.hpp>

#include "io/images/picture_writers.hpp"
#include "io/scan/describe_geometry.hpp"
#include "io/scan/scan_file.hpp"
#include "io/system/pending_file.hpp"
#include "recon/core/math.hpp"
#include "recon/core/threads.hpp"
#include "recon/phantom/catalogue.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

constexpr double kPixelMm = 0.5;
/// The phantom fills this share of the field of view that a centred detector would have.
constexpr double kPhantomShare = 0.92;

/// Sets a magnification of 2. The source is two detector widths from the axis, with the width measured at the
/// axis.
io::ScanSettings settings_for(const Simulation& simulation) {
  io::ScanSettings settings;
  settings.file = "the simulated scan";
  io::ProjectionSettings& p = settings.projections;
  p.files.pattern = "view_*.tif";
  if (simulation.line_integrals) {
    p.values = Values::line_integral;
  } else {
    p.flat.pattern = "flat.tif";
    p.dark.pattern = "dark.tif";
  }
  io::GeometrySettings& g = settings.geometry;
  const double width_mm = kPixelMm * static_cast<double>(simulation.size.columns);
  g.source_to_axis_mm = width_mm;
  g.source_to_detector_mm = 2 * width_mm;
  g.pixel_mm = {kPixelMm, kPixelMm};
  g.angle_step_deg = simulation.arc_deg / static_cast<double>(simulation.views);

  for (const std::string& assignment : simulation.overrides) {
    if (assignment.starts_with("projections.") || assignment.find("_file") < assignment.find('=')) {
      throw InputError("--set {}: a simulation makes its own files, and reads none", assignment);
    }
  }
  // A parallel beam keeps the pixels' size at the sample.
  const auto is_pitch = [](const std::string& assignment) {
    return assignment.starts_with("geometry.pixel_");
  };
  settings = io::with_overrides(settings, simulation.overrides);
  if (g.is_parallel() && std::ranges::none_of(simulation.overrides, is_pitch))
    g.pixel_mm = {kPixelMm / 2, kPixelMm / 2};
  return settings;
}

Phantom phantom_for(PhantomName name, const Geometry& geometry, const Orbit& orbit) {
  const ScanDistances distances = mean_distances(geometry, orbit);
  const double half_width = static_cast<double>(geometry.size.columns) * distances.pixel_mm[0] / 2;
  const double radius =
      kPhantomShare * orbit.radius_mm * half_width / math::hypot(half_width, distances.source_to_detector_mm);
  constexpr std::array kPhantoms{bearing_phantom, balls_phantom,   rod_phantom,
                                 pins_phantom,    inserts_phantom, discs_phantom};
  return kPhantoms[static_cast<std::size_t>(name)](radius);
}

io::Json phantom_json(const Phantom& phantom) {
  constexpr std::array kShapes{"ellipsoid", "cylinder", "box"};
  const auto list = [](Vec3 v) { return io::Json{v.x, v.y, v.z}; };
  io::Json solids;
  for (const Solid& solid : phantom.solids()) {
    const auto& [a, b, c] = solid.half_axes;
    solids.push_back({{"shape", kShapes[static_cast<int>(solid.shape)]},
                      {"center_mm", list(solid.center)},
                      {"half_axes_mm", {list(a), list(b), list(c)}},
                      {"attenuation_per_mm", solid.attenuation}});
  }
  return {{"solids", solids}};
}

void save_view(const ProjectionSource& source, Index view, const fs::path& path, bool compress) {
  const SourceInfo& info = source.info();
  std::vector<std::byte> pixels(info.view_bytes());
  source.read(view, {0, info.size.rows}, pixels);
  io::write_tiff(path, info.size, info.type, pixels, compress);
}

/// This hidden folder either gets its final name or is removed.
class PendingFolder {
 public:
  explicit PendingFolder(const fs::path& target)
      : target_((fs::weakly_canonical(fs::absolute(target)) / "").parent_path()),
        path_(io::hidden_name_for(target_)) {
    if (fs::exists(target_) && !(fs::is_directory(target_) && fs::is_empty(target_))) {
      throw InputError("{} exists and is not an empty folder. Choose another name", target.string());
    }
    fs::create_directories(path_);
  }
  ~PendingFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  PendingFolder(const PendingFolder&) = delete;
  PendingFolder& operator=(const PendingFolder&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }
  void publish() const { fs::rename(path_, target_); }

 private:
  fs::path target_;
  fs::path path_;
};

}  // namespace

SimulatedScan simulate(const Simulation& simulation) {
  if (simulation.size.pixels() > io::kMostPixels)
    throw InputError("an image may have at most {} pixels", io::kMostPixels);
  io::OpenScan scan;
  scan.settings = settings_for(simulation);
  scan.size = simulation.size;
  scan.views = simulation.views;
  const auto [geometry, orbit, lacks_closing_view] =
      io::describe_geometry(scan.settings, simulation.size, simulation.views);
  Phantom phantom = phantom_for(simulation.phantom, geometry, orbit);
  scan.acquisition = simulate_scan(
      phantom, geometry, orbit, simulation.line_integrals ? std::nullopt : std::optional(simulation.detector),
      simulation.rays, simulation.flaws);
  scan.stored = scan.acquisition;
  return {std::move(phantom), std::move(scan)};
}

void write_simulation(const Simulation& simulation, const fs::path& folder, const std::stop_token& stop,
                      const std::function<void(double)>& progress) {
  const SimulatedScan made = simulate(simulation);
  const Acquisition& scan = made.scan.acquisition;

  const PendingFolder pending(folder);
  io::PendingFile(pending.path() / "scan.toml", false)
      .require_room(simulation.views * scan.projections->info().view_bytes(), "the scan");
  io::save_text(pending.path() / "scan.toml", io::scan_file_text(made.scan.settings), false);
  io::save_text(pending.path() / "phantom.json", io::readable_text(phantom_json(made.phantom)), false);
  if (scan.flats) save_view(*scan.flats, 0, pending.path() / "flat.tif", simulation.compress);
  if (scan.darks) save_view(*scan.darks, 0, pending.path() / "dark.tif", simulation.compress);

  std::mutex mutex;
  Index done = 0;
  Threads(available_cores()).for_each(simulation.views, [&](Index view) {
    throw_if_stopped(stop);
    save_view(*scan.projections, view, pending.path() / fmt::format("view_{:04}.tif", view),
              simulation.compress);
    const std::scoped_lock lock(mutex);
    progress(static_cast<double>(++done) / static_cast<double>(simulation.views));
  });
  pending.publish();
}

}  // namespace recon::app
