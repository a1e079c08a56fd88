#include "app/core/previews/delay.hpp"

#include <nlohmann/json.hpp>

#include "app/core/previews/live_scan.hpp"
#include "app/core/previews/worker.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {

std::vector<PreviewDelay> measure_preview_delays(const io::ScanSettings& scan, const std::string& program,
                                                 const std::string& device, const std::stop_token& stop) {
  constexpr int kSteps = 9;
  PreviewWorker worker(program, device);
  const io::Json given = io::given_keys(scan);
  const LiveScan live(io::ScanSource::of(scan), given, nullptr, host_context({}, stop));
  if (!live.can_preview() || scan.geometry.per_view())
    throw InputError("this scan has no preview with an axis to drag. {}", live.problem());
  const double axis = live.scan().settings.geometry.axis_column_px.value_or(OrAuto<double>{}).value;

  std::vector<PreviewDelay> delays;
  for (const auto& [key, first] : {std::pair{"geometry.axis_column_px", axis}, {"corrections.rings", 0.5}}) {
    for (const int plane : {0, 1}) {
      const auto median_seconds = [&](bool coarse) {
        std::array<double, kSteps> seconds{};
        for (int step = 0; step < kSteps; ++step) {
          const Stopwatch watch;
          io::Json edited = given;
          io::override_setting(edited, key, first + 0.05 * step);
          std::ignore = worker.slice(live.preview_after(edited), {.plane = plane, .coarse = coarse}, stop);
          seconds[step] = watch.seconds();
        }
        std::ranges::sort(seconds);
        return seconds[kSteps / 2];
      };
      delays.push_back(
          {key, kPlanes[plane], median_seconds(true), median_seconds(false), worker.last_device()});
    }
  }
  return delays;
}

}  // namespace recon::app
