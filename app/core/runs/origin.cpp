#include "app/core/runs/origin.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "app/core/output/recorded_run.hpp"
#include "app/core/runs/labels.hpp"
#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::app {
namespace {

bool volume_exists(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(
      io::VolumeName::has_number(path.filename()) ? io::VolumeName(path, false).slice_file(0) : path,
      ignored);
}

std::optional<std::int64_t> finishing_time_in(const std::filesystem::path& file, const std::string& hash) {
  try {
    const io::Json report = io::parse_untrusted(io::read_text(file), file);
    const auto has_hash = [&](const io::Json& run) { return run.at("hash") == hash; };
    if (has_hash(report) || std::ranges::any_of(report.at("frames"), has_hash))
      return report.at("finished_at").get<std::int64_t>();
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;  // There is no such file, or it is no report.
  }
}

}  // namespace

std::optional<std::int64_t> finishing_time(const io::ImageFile& volume) {
  if (!io::VolumeName::is_known(volume.path())) return std::nullopt;
  const std::string hash = volume.layout().field("recon_hash");
  std::filesystem::path folder = absolute(volume.path()).parent_path();
  const auto own = finishing_time_in(folder / (io::VolumeName(volume.path(), false).title() + ".json"), hash);
  return own ? own : finishing_time_in(folder += ".json", hash);
}

io::Json recorded_settings(const io::ImageFile& volume, const std::filesystem::path& scan) {
  const io::Json keys = RecordedRun::of_volume(volume).keys(scan);
  return keys.is_null() ? keys : io::given_keys(io::settings_from_json(keys));
}

std::vector<std::string> describe_settings(const io::Json& keys) {
  std::vector<std::string> lines;
  for (const io::Key& key : io::all_keys()) {
    if (const io::Json value = io::setting_in(keys, key); !value.is_null() && !key.is_record)
      lines.push_back(fmt::format("{}: {} {}", label_of(key), value_words(value), unit_of(key)));
  }
  return lines;
}

FrameSeries frames_beside(const io::ImageFile& volume) {
  const io::Json recorded = io::parse_untrusted(volume.layout().field("recon_settings"), volume.path());
  const auto key = "/frames/index"_json_pointer;
  if (!recorded.is_object() || !recorded.contains(key) || !recorded[key].is_number_integer()) return {};
  const auto own = recorded[key].get<Index>();

  // The frame's number is the one in the path that has its value, and for which there are others.
  FrameSeries series;
  const std::string path = volume.path().native();
  const std::regex digits("[0-9]+");
  for (auto number = std::sregex_iterator(path.begin(), path.end(), digits); number != std::sregex_iterator();
       ++number) {
    // A number such as 10 does not show whether the first ones have zeros before them.
    const bool padded =
        volume_exists(std::string(path).replace(number->position(), number->length(), number->length(), '0'));
    const auto width = padded ? number->length() : 1;
    const auto path_of = [&](Index frame) {
      return std::string(path).replace(number->position(), number->length(),
                                       fmt::format("{:0{}}", frame, width));
    };
    if (path_of(own) != path) continue;
    FrameSeries found{{}, own};
    while (volume_exists(path_of(std::ssize(found.frames))))
      found.frames.emplace_back(path_of(std::ssize(found.frames)));
    if (std::ssize(found.frames) > std::max<Index>(own, 1)) series = std::move(found);
  }
  return series;
}

}  // namespace recon::app
