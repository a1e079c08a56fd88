#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "app/core/previews/delay.hpp"

namespace recon::cli {
namespace {

io::Json spread_json(std::vector<double> values) {
  std::ranges::sort(values);
  const double median = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  return {{"median", median}, {"min", values.front()}, {"max", values.back()}};
}

/// Returns a report in which each time and rate is replaced by its spread over all runs.
io::Json bench_json(const app::BenchResult& result) {
  std::vector<io::Json> reports(result.runs.size());
  std::ranges::transform(result.runs, reports.begin(), app::report_json);
  io::Json json = reports.front();
  const auto spread_out = [&](const std::string& path) {
    const io::Json::json_pointer pointer(path);
    std::vector<double> values(reports.size());
    std::ranges::transform(reports, values.begin(),
                           [&](const io::Json& run) { return run[pointer].get<double>(); });
    json[pointer] = spread_json(std::move(values));
  };
  for (const auto& stage : reports.front()["seconds"].items()) spread_out("/seconds/" + stage.key());
  spread_out("/backproject_gups");
  json["runs"] = reports.size();
  if (result.from_phantom) json["from_phantom"] = *result.from_phantom;
  return json;
}

std::string describe_bench(const app::BenchResult& result, const io::Json& json) {
  const app::Report& first = result.runs.front();
  std::string text = describe_scan(first.scan, first.kind) +
                     describe_grid(first.grid, length_unit(first.scan)) +
                     describe_method(first.scan.settings.method) +
                     labelled("Device", fmt::format("{}, {} threads", first.device, first.threads)) +
                     describe_plan(first.plan);
  text += fmt::format("\n{:<14}{:>10}{:>10}{:>10}{:>8}\n", "Seconds", "median", "least", "most", "share");
  const auto total = json["seconds"]["total"]["median"].get<double>();
  for (const auto& [stage, time] : json["seconds"].items()) {
    const auto median = time["median"].get<double>();
    if (median == 0) continue;
    text += fmt::format("{:<14}{:>10.3f}{:>10.3f}{:>10.3f}{:>7.0f}%\n", stage, median,
                        time["min"].get<double>(), time["max"].get<double>(), 100 * median / total);
  }
  text += "Stages overlap, so the shares add up to more than the total.\n\n";
  const auto& found = first.result.convergence;
  text += found ? labelled("Residual", fmt::format("{:.4g}", found->residual))
                : labelled("Rate", fmt::format("{:.1f} GUPS in back-projection",
                                               json["backproject_gups"]["median"].get<double>()));
  std::string check =
      fmt::format("all {} runs, the warm-up among them, gave the same bits", result.runs.size() + 1);
  if (result.from_phantom)
    check += fmt::format("; relative error {:.2g} from the phantom", *result.from_phantom);
  return text + labelled("Check", check);
}

}  // namespace

int run_bench(const app::Bench& bench, bool json, Console& console, const std::stop_token& stop) {
  console.start("Preparing the scan in memory\n", {{"event", "start"}});
  const app::BenchResult result = app::run_bench(bench, stop, console);
  console.end_progress();

  const io::Json document = bench_json(result);
  fmt::print("{}", json ? io::readable_text(document) : describe_bench(result, document));
  return kDone;
}

int run_preview_bench(const app::Bench& bench, bool json, const std::stop_token& stop) {
  io::Json rows = io::Json::array();
  if (!json) fmt::print("{:<26}{:<8}{:>12}{:>12}  Device\n", "Dragged", "Slice", "Coarse, ms", "Full, ms");
  for (const app::PreviewDelay& delay :
       app::measure_preview_delays(bench.scan.value_or(io::ScanSettings{}),
                                   std::filesystem::read_symlink("/proc/self/exe"), bench.device, stop)) {
    const std::string plane{"xyz"[delay.plane.across], "xyz"[delay.plane.up]};
    rows.push_back({{"key", delay.key},
                    {"plane", plane},
                    {"coarse_seconds", delay.coarse},
                    {"full_seconds", delay.full},
                    {"device", delay.device}});
    if (!json)
      fmt::print("{:<26}{:<8}{:>12.0f}{:>12.0f}  {}\n", delay.key, plane, 1000 * delay.coarse,
                 1000 * delay.full, delay.device);
  }
  if (json) fmt::print("{}", io::readable_text({{"previews", rows}}));
  return kDone;
}

}  // namespace recon::cli
