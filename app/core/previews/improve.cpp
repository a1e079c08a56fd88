#include "app/core/previews/improve.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"

namespace recon::app {

std::vector<Trial> try_corrections(const io::ScanSource& source, io::Json document, const LiveScan& live,
                                   const Context& context) {
  io::override_setting(document, "corrections.auto", true);
  const LiveScan tried(source, document, &live, context);
  if (!tried.can_reconstruct()) throw InputError("{}", tried.problem());

  const Corrections& settled = tried.scan().settings.corrections;
  std::vector<Trial> trials;
  for (const Correction* each : settled.all()) {
    const Correction::Description& about = each->description();
    if (!about.tried) continue;
    const auto value_tried = *about.tried;
    const io::Key key{.section = "corrections", .name = about.keys.front().name, .help = {}};
    const recon::Verdict* verdict = settled.verdict(*each);
    if (verdict == nullptr || !io::setting_in(document, key).is_null()) continue;
    Trial& trial = trials.emplace_back(std::string(about.label), key.path(), "", verdict->reason);
    if (!verdict->reason.empty()) continue;
    // The value is the one that was tried, so that the correction is measured anew if another is turned off.
    io::ScanSettings on;
    on.corrections[key.name] = value_tried;
    trial.value = io::compact_text(io::setting_in(io::to_json(on), key));
    trial.outcome = fmt::format("{} −{:.0f}%", verdict->flaw, 100 * verdict->gain());
  }
  return trials;
}

}  // namespace recon::app
