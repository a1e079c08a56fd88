#include "app/core/runs/verdict.hpp"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "io/scan/settings_json.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::app {
namespace {

constexpr double kRounding = 1e-4;

/// Keys that the volume's version did not have yet count as their defaults.
io::Json settings_of(const Provenance& volume) {
  io::Json recorded = io::parse_untrusted(volume.settings, "recon_settings");
  if (!recorded.is_object()) return recorded;
  io::Json all = io::to_json(io::ScanSettings{});
  all.update(recorded, true);
  all.erase("output");
  return all;
}

/// Returns nothing if the settings of either volume are unknown.
std::optional<std::vector<std::string>> changes_between(const Provenance& a, const Provenance& b) {
  if (!settings_of(a).is_object() || !settings_of(b).is_object()) return std::nullopt;
  return describe_changes(settings_of(b), settings_of(a));
}

bool same_grid_settings(const Provenance& a, const Provenance& b) {
  const auto grid = [](const Provenance& volume) {
    io::Json keys = settings_of(volume).is_object() ? settings_of(volume).value("volume", io::Json::object())
                                                    : io::Json::object();
    keys.erase("mask");
    return keys;
  };
  return grid(a) == grid(b);
}

Outcome outcome_of(const Provenance& a, const Provenance& b, const std::optional<Comparison>& voxels) {
  if (voxels ? !voxels->grid_difference.empty() : !same_grid_settings(a, b)) return Outcome::other_grid;
  if (voxels ? voxels->identical() : !a.hash.empty() && a.hash == b.hash) return Outcome::identical;
  const auto changes = changes_between(a, b);
  if (changes && !changes->empty()) return Outcome::changed;
  if (changes && a.shares_arithmetic(b)) return Outcome::alarm;
  if (!voxels) return Outcome::differs;
  if (voxels->total.not_finite == 0 && voxels->relative_l2() <= kRounding) return Outcome::rounding;
  return changes ? Outcome::alarm : Outcome::differs;
}

}  // namespace

bool Provenance::shares_arithmetic(const Provenance& other) const {
  // The volumes of this one version depend on the kind of device too.
  return version == other.version && (version != "0.1.0" || device_kind == other.device_kind);
}

Provenance Provenance::of_file(const std::filesystem::path& path) {
  const auto file = io::open_volume(path);
  std::map<std::string, std::string> fields(file->layout().fields.begin(), file->layout().fields.end());
  return {path.filename().string(),    path,
          fields["recon_hash"],        fields["recon_version"],
          fields["recon_device_kind"], fields["recon_settings"]};
}

std::string Verdict::headline() const {
  constexpr std::array kHeadlines{"Identical",
                                  "Differs, though the settings are the same",
                                  "Agrees within rounding",
                                  "Changed with the settings",
                                  "On another grid",
                                  "Differs"};
  return kHeadlines[static_cast<std::size_t>(outcome)];
}

std::string Verdict::details() const {
  std::vector<std::string> lines;
  if (!comparison) {
    lines.emplace_back("One of the volumes is no longer kept, so the hashes were compared.");
  } else if (!comparison->grid_difference.empty()) {
    lines.push_back(with_labels(comparison->grid_difference));
  } else if (!comparison->same_unit) {
    lines.emplace_back("One volume is in Hounsfield units, and the other is not.");
  } else if (const Difference& d = comparison->total; d.differing == 0) {
    lines.push_back(fmt::format("All {} voxels have the same bits.", fmt::group_digits(d.voxels)));
  } else {
    lines.push_back(fmt::format("{} of {} voxels differ, by up to {:.4g}{} (RMS {:.4g}{}).",
                                fmt::group_digits(d.differing), fmt::group_digits(d.voxels), d.max_abs,
                                comparison->unit_suffix, d.rmse(), comparison->unit_suffix));
    if (d.not_finite > 0) lines.push_back(fmt::format("{} are NaN or infinite.", d.not_finite));
  }
  if (outcome == Outcome::identical)
    lines.emplace_back("That shows only that the two agree, and not that their settings are right.");
  if (outcome == Outcome::alarm)
    lines.emplace_back("Unless the images have changed, do not trust these runs.");
  if (outcome == Outcome::rounding && !a.settings.empty() && !b.settings.empty()) {
    lines.push_back(fmt::format("Version {} against {}.", a.version_and_device(), b.version_and_device()));
  }
  if (const auto changes = changes_between(a, b); changes) {
    lines.insert(lines.end(), changes->begin(), changes->end());
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

Verdict judge(const Provenance& a, const Provenance& b, const std::stop_token& stop) {
  Verdict verdict{a, b, Outcome::identical, {}};
  if (!a.volume.empty() && !b.volume.empty())
    verdict.comparison = compare_volumes({a.volume, b.volume, {}, {}, false}, stop);
  verdict.outcome = outcome_of(a, b, verdict.comparison);
  return verdict;
}

}  // namespace recon::app
