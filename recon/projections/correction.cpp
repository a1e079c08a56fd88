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
