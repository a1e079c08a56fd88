#include "io/scanners/hdf5_entry.hpp"

#include "io/scanners/reader.hpp"
#include "io/text/units.hpp"

namespace recon::io {

void Hdf5Entry::note(std::string key, std::string text, Note::Weight weight) const {
  add_note_once(*notes_, {std::move(key), std::move(text), weight});
}

std::string Hdf5Entry::unit(const std::string& name) const {
  const std::string usual = file_->attribute(path_of(name), "units");
  return usual.empty() ? file_->attribute(path_of(name), "unit")
                       : usual;  // ESRF's older files have this name.
}

std::vector<double> Hdf5Entry::numbers(const std::string& name) const {
  try {
    return file_->numbers(path_of(name));
  } catch (const InputError& error) {
    note("", fmt::format("{} is not read: {}", path_of(name), error.what()));
    return {};
  }
}

std::optional<double> Hdf5Entry::number(const std::string& name) const {
  const std::vector<double> values = numbers(name);
  return !values.empty() && std::isfinite(values.front()) ? std::optional(values.front()) : std::nullopt;
}

std::optional<double> Hdf5Entry::unit_mm(const std::string& name) const {
  const std::string stated = unit(name);
  return stated.empty() && metres_ ? 1000 : length_unit_mm(stated);
}

std::optional<double> Hdf5Entry::length_mm(const char* key, std::initializer_list<std::string> names) const {
  for (const std::string& name : names) {
    const double value = number(name).value_or(0);
    if (value == 0) continue;
    const std::optional<double> size = unit_mm(name);
    if (!size)
      note(key, fmt::format("{} has no unit of length that recon knows, and is taken for millimetres",
                            path_of(name)));
    return round_to_digits(std::abs(value) * size.value_or(1));
  }
  return std::nullopt;
}

std::optional<std::vector<double>> Hdf5Entry::angles_deg(const Hdf5Scan& layout) const {
  const std::string name = layout.angles_dataset();
  std::vector<double> angles = numbers(name);
  if (angles.empty()) {
    note("geometry.angle_step_deg", "it has no angles in " + name);
    return std::nullopt;
  }
  if (angles.size() == layout.keys().size() || layout.whole_frames()) {
    const std::vector<double> listed = std::exchange(angles, {});
    for (const Index frame : layout.frames(Role::projections)) angles.push_back(listed.at(frame));
  }
  return in_degrees(std::move(angles), unit(name), name, *notes_);
}

}  // namespace recon::io
