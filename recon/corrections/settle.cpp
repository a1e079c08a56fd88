#include "recon/corrections/settle.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/artefacts/trial_slices.hpp"

namespace recon {
namespace {

std::string_view switch_of(const Correction& correction) {
  return correction.description().keys.front().name;
}

bool is_to_be_tried(const Correction& correction, const Corrections& settings) {
  return settings.at<bool>("auto") && settings.is_open(switch_of(correction)) &&
         settings.verdict(correction) == nullptr;
}

Scan with_trial_value(const Scan& scan, const Correction& correction) {
  Corrections settings = scan.corrections();
  settings[switch_of(correction)] = correction.description().tried.value_or(false);
  return scan.with(std::move(settings));
}

Scan opened(const Scan& scan, const Correction& correction) {
  return is_to_be_tried(correction, scan.corrections()) ? with_trial_value(scan, correction) : scan;
}

Scan assuming_worst(const Scan& scan, const Correction& correction) {
  Corrections settings = scan.corrections();
  correction.assume_worst(settings);
  return scan.with(std::move(settings));
}

/// Gives the settings with the correction on if it helps enough, and else off.
Corrections tried(const Correction& correction, const Scan& scan, const Method& method,
                  const VolumeGrid& grid, const Context& context) {
  const Context own = context.collecting_warnings();
  const Scan on = with_trial_value(scan, correction);
  Corrections settings = on.corrections();
  if (correction.resolving_bytes(on) > 0) {
    settings = correction.resolve(on, method, grid, own);
  } else {
    settings.judge(correction, try_on_slices(on, correction, own));
  }
  Verdict verdict = *settings.verdict(correction);
  if (verdict.reason.empty() && verdict.gain() >= correction.description().least_gain) {
    context.warn(own.warnings());
    return settings;
  }
  if (verdict.reason.empty()) verdict.reason = fmt::format("it hardly lessens the {}", verdict.flaw);
  return settings.without(correction, std::move(verdict));
}

Scan settled(Scan scan, bool geometry, const Method& method, const VolumeGrid& grid, const Context& context) {
  for (const Correction* each : std::vector(scan.corrections().all())) {
    if ((each->description().changes == Changes::geometry) != geometry) continue;
    if (is_to_be_tried(*each, scan.corrections())) {
      scan = scan.with(tried(*each, scan, method, grid, context));
    } else if (each->resolving_bytes(scan) > 0) {
      scan = scan.with(each->resolve(scan, method, grid, context));
    }
  }
  return scan;
}

}  // namespace

Scan settle_geometry(Scan scan, bool is_series, const Context& context) {
  Corrections settings = scan.corrections();
  for (const Correction* each : settings.all()) {
    if (is_series && each->description().changes == Changes::geometry && is_to_be_tried(*each, settings))
      settings.judge(*each, Verdict::left_out("a time series is meant to show motion"));
  }
  scan = scan.with(std::move(settings));
  scan = settled(std::move(scan), true, Fdk(FdkOptions{}), {}, context);
  return scan.with(scan.corrections().moved(scan.geometry()), scan.orbit());
}

Scan settle_corrections(Scan scan, const Method& method, const VolumeGrid& grid, const Context& context) {
  const Corrections asked = scan.corrections();
  scan = settled(std::move(scan), false, method, grid, context);
  Corrections settings = scan.corrections();
  if (!std::exchange(settings.at<bool>("auto"), false)) return scan;
  for (const Correction* each : asked.all()) {
    if (asked.is_barred(switch_of(*each)) && asked.verdict(*each) == nullptr)
      settings.judge(*each, Verdict::left_out("the settings turn it off"));
  }
  return scan.with(std::move(settings));
}

Scan at_its_most_demanding(Scan scan) {
  for (const Correction* each : std::vector(scan.corrections().all()))
    scan = assuming_worst(opened(scan, *each), *each);
  return scan;
}

Index settling_bytes(Scan scan) {
  Index bytes = 0;
  for (const Correction* each : std::vector(scan.corrections().all())) {
    if (is_to_be_tried(*each, scan.corrections())) bytes = std::max(bytes, trial_slices_bytes(scan));
    scan = opened(scan, *each);
    bytes = std::max(bytes, each->resolving_bytes(scan));
    // What a correction keeps is held while the later ones measure.
    scan = assuming_worst(scan, *each);
  }
  return bytes;
}

Findings correction_findings(const Corrections& settings) {
  Findings findings;
  for (const Correction* each : settings.all()) {
    const Verdict* verdict = settings.verdict(*each);
    if (verdict == nullptr) continue;
    const std::string key = fmt::format("corrections.{}", switch_of(*each));
    if (!verdict->reason.empty()) {
      findings.push_back({Finding::Kind::measured, key, "tried", "off, since " + verdict->reason});
    } else if (verdict->before > 0) {
      findings.push_back(
          {Finding::Kind::measured, key, "tried",
           fmt::format("on, and the {} {} by {:.0f}%", verdict->flaw, verdict->gain() < 0 ? "rises" : "falls",
                       100 * std::abs(verdict->gain()))});
    }
  }
  return findings;
}

}  // namespace recon
