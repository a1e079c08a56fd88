#include "recon/projections/correction.hpp"

#include <fmt/ranges.h>

#include "recon/projections/scan.hpp"

namespace recon {
namespace {

template <class Value>
std::string text_of(const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? text_of(*value) : "none";
  } else if constexpr (requires { value.automatic; }) {
    return value.automatic ? "auto" : text_of(value.value);
  } else {
    return fmt::format("{}", value);
  }
}

}  // namespace

bool Correction::is_on(const Corrections& settings) const {
  const CorrectionKey& first = description_.keys.front();
  return settings[first.name] != first.initial;
}

Corrections Correction::resolve(const Scan& scan, const Method& /*method*/, const VolumeGrid& /*grid*/,
                                const Context& /*context*/) const {
  return scan.corrections();
}

Corrections::Corrections(std::vector<const Correction*> all) : all_(std::move(all)) {
  for (const Correction* correction : all_) {
    for (const CorrectionKey& key : correction->description().keys) values_[key.name] = key.initial;
  }
}

std::vector<const Correction*> Corrections::in_use() const {
  std::vector<const Correction*> used = all_;
  std::erase_if(used, [&](const Correction* correction) { return !correction->is_on(*this); });
  return used;
}

Corrections Corrections::only(std::initializer_list<Changes> changes) const {
  Corrections kept(all_);
  for (const Correction* correction : all_) {
    if (std::ranges::count(changes, correction->description().changes) == 0) continue;
    for (const CorrectionKey& key : correction->description().keys) kept[key.name] = (*this)[key.name];
  }
  return kept;
}

void Corrections::turn_off(const Correction& correction) {
  for (const CorrectionKey& key : correction.description().keys) values_[key.name] = key.initial;
  figures_.erase(correction.description().name);
}

Corrections Corrections::before(const Correction& correction) const {
  Corrections kept = *this;
  for (auto later = std::ranges::find(all_, &correction); later != all_.end(); ++later)
    kept.turn_off(**later);
  // These leave the images as they are, so what was measured from the images stays valid when they change.
  for (const Correction* each : all_) {
    if (each->description().changes <= Changes::geometry) kept.turn_off(*each);
  }
  return kept;
}

Corrections Corrections::without(const Correction& correction, Verdict verdict) const {
  Corrections kept = *this;
  kept.turn_off(correction);
  kept.judge(correction, std::move(verdict));
  return kept;
}

Geometry Corrections::moved(Geometry geometry) const {
  for (const Correction* correction : in_use()) correction->move(*this, geometry);
  return geometry;
}

bool Corrections::may_be_tried(std::string_view key) const {
  return std::ranges::any_of(all_, [&](const Correction* correction) {
    const Correction::Description& own = correction->description();
    const auto is_initial = [&](const CorrectionKey& each) { return (*this)[each.name] == each.initial; };
    return own.tried && own.keys.front().name == key && std::ranges::all_of(own.keys, is_initial);
  });
}

bool Corrections::is_open(std::string_view key) const { return may_be_tried(key) && !stated_.contains(key); }

bool Corrections::is_barred(std::string_view key) const { return may_be_tried(key) && stated_.contains(key); }

void Corrections::judge(const Correction& correction, Verdict verdict) {
  verdicts_[correction.description().name] = std::move(verdict);
}

const Verdict* Corrections::verdict(const Correction& correction) const {
  const auto found = verdicts_.find(correction.description().name);
  return found != verdicts_.end() ? &found->second : nullptr;
}

std::string Corrections::fingerprint() const {
  std::string text;
  for (const auto& [key, value] : values_)
    text += std::visit([](const auto& held) { return text_of(held); }, value) + ' ';
  return text;
}

void Corrections::note(const Correction& correction, const Figures& figures) {
  Figures& noted = figures_[correction.description().name];
  for (const Figure& figure : figures) {
    const auto earlier = std::ranges::find(noted, figure.name, &Figure::name);
    (earlier != noted.end() ? *earlier : noted.emplace_back()) = figure;
  }
}

Figures Corrections::figures(const Correction& correction) const {
  const auto found = figures_.find(correction.description().name);
  return found != figures_.end() ? found->second : Figures{};
}

}  // namespace recon
