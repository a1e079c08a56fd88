#include "app/core/measuring/volume_notes.hpp"

#include "app/core/setup/values_as_json.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {

NLOHMANN_JSON_SERIALIZE_ENUM(Marking::Kind,
                             {{Marking::Kind::ruler, "ruler"},  // NOLINT(modernize-avoid-c-arrays)
                              {Marking::Kind::angle, "angle"},
                              {Marking::Kind::profile, "profile"},
                              {Marking::Kind::circle, "circle"},
                              {Marking::Kind::box, "box"},
                              {Marking::Kind::sphere, "sphere"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Marking, kind, name, points, turn_deg, plane, depth_mm, threshold)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VolumeNotes, name, remark, pinned, markings)

VolumeNotes VolumeNotes::of(const std::filesystem::path& volume) {
  const std::filesystem::path file = file_for(volume);
  if (std::error_code ignored; !exists(file, ignored)) return {};
  const auto is_sound = [](const Marking& marking) {
    return marking.points.size() == (marking.kind == Marking::Kind::angle ? 3 : 2) &&
           Range{0, 3}.contains(marking.plane);
  };
  const auto damaged = [&] {
    return InputError("{} is damaged. Move it away to make new notes", file.string());
  };
  try {
    auto notes = io::parse_untrusted(io::read_text(file), file).get<VolumeNotes>();
    if (!std::ranges::all_of(notes.markings, is_sound)) throw damaged();
    return notes;
  } catch (const io::Json::exception&) {
    throw damaged();
  }
}

void VolumeNotes::save_for(const std::filesystem::path& volume) const {
  if (*this == VolumeNotes{}) {
    remove(file_for(volume));
    return;
  }
  io::Json json{{"format_version", io::kFormatVersion}};
  json.update(io::Json(*this));
  io::save_text(file_for(volume), io::readable_text(json), true);
}

}  // namespace recon::app
