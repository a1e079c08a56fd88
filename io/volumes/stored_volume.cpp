#include "io/volumes/stored_volume.hpp"

#include "io/volumes/own_fields.hpp"
#include "recon/core/math.hpp"
#include "recon/volume/statistics.hpp"

namespace recon::io {
namespace {

/// Rounds to five digits of the window's width, so that a user can type the window again.
std::array<double, 2> round_outwards(double low, double high) {
  if (!(high > low))
    return {std::isfinite(low) ? low : 0, (std::isfinite(low) ? low + std::abs(low) : 0) + 1};
  const double digit = math::pow(10, std::floor(math::log10(high - low)) - 4);
  const auto typed = [&](double count) { return std::stod(fmt::format("{:.14g}", count * digit)) + 0.0; };
  return {typed(std::floor(low / digit)), typed(std::ceil(high / digit))};
}

Json chosen_fields(const Json& fields, bool long_ones) {
  Json some = Json::object();
  for (const auto& [key, value] : fields.items()) {
    if ((key == "recon_source" || key == "recon_settings") == long_ones) some[key] = value;
  }
  return some;
}

}  // namespace

void StoredVolume::fit_window(const Statistics& values) {
  // A few bright voxels must not leave the rest dark.
  const float black = values.quantile(0.01);
  const float white = values.quantile(0.999);
  storage.window = round_outwards(values.min, values.max);
  shown_range = white > black ? round_outwards(black, white) : storage.window;
  if (name.format().whole_hounsfield_units && in_hounsfield_units() &&
      values.max - values.min < storage.greatest() - 1)
    storage.window = {std::floor(values.min), std::floor(values.min) + storage.greatest()};
}

Json StoredVolume::fields() const {
  Json all = provenance;
  if (storage.whole_numbers()) all["recon_window"] = storage.window;
  return all;
}

Json StoredVolume::short_fields() const {
  Json some = chosen_fields(provenance, false);
  if (storage.whole_numbers()) some["recon_window"] = storage.window;
  return some;
}

Json StoredVolume::long_fields() const { return chosen_fields(provenance, true); }

Index StoredVolume::settings_room() const {
  return room_for(field_text(long_fields().value("recon_settings", Json())));
}

std::vector<std::pair<std::string, std::string>> StoredVolume::long_texts(Index room) const {
  std::vector<std::pair<std::string, std::string>> texts;
  const Json some = long_fields();
  for (const auto& [key, value] : some.items())
    texts.emplace_back(key, key == "recon_settings" ? padded_to(room, field_text(value)) : field_text(value));
  return texts;
}

}  // namespace recon::io
