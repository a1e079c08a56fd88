#include "app/gui/models/queue.hpp"

#include <nlohmann/json.hpp>

#include "app/core/jobs/summary.hpp"
#include "app/core/output/record.hpp"
#include "app/core/runs/find_scans.hpp"
#include "app/gui/models/runs.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "app/gui/text.hpp"
#include "io/scan/preset.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::gui {
namespace {

using EntryState = app::StudyEntry::State;

constexpr const char* kNeedsGeometry =
    "Needs its geometry: double-click to fill it in, or choose a preset that has it.";

/// Returns whether the scan is a folder of bare images for which these settings are incomplete.
bool lacks_geometry(const std::filesystem::path& scan, const std::vector<std::string>& overrides) {
  try {
    io::ScanSource source = io::ScanSource::locate(scan);
    if (!source.bare) return false;
    io::Json keys = source.read();
    io::lay_over(keys, io::document_of(overrides));
    return !io::missing_keys(source.settings_of(keys)).empty();
  } catch (const std::exception&) {
    return false;  // The run will report what is wrong.
  }
}

std::vector<std::string> preset_overrides() {
  const QString preset = preferences::kQueuePreset.get();
  if (preset.isEmpty()) return {};
  return io::overrides_of(io::read_preset(to_path(preset_path(preset))));
}

void read_outcome(app::StudyEntry& entry) {
  try {
    entry.read_report();
  } catch (const std::exception&) {
    entry.message = "Its report has been moved or deleted.";
  }
}

}  // namespace

Queue::Queue(const QString& program, const Runs& runs) : runs_(&runs), process_(program) {
  connect(&process_, &EngineProcess::progressed, this, &Queue::progressed);
  load();
  // This waits for the window, which shows the reason if the folder can no longer be watched.
  if (const QString folder = preferences::kWatchedFolder.get(); !folder.isEmpty())
    QMetaObject::invokeMethod(this, [this, folder] { watch(folder); }, Qt::QueuedConnection);
}

void Queue::load() {
  for (const QVariant& kept : preferences::kQueue.get()) {
    const QVariantMap map = kept.toMap();
    const auto word = [&](const char* key) { return to_path(map[key].toString()).string(); };
    Entry& entry = entries_.emplace_back();
    entry.scan = word("scan");
    entry.name = word("name");
    entry.message = word("message");
    entry.job.output = word("output");
    entry.job.report = word("report");
    entry.state =
        static_cast<EntryState>(std::clamp(map["state"].toInt(), 0, static_cast<int>(EntryState::failed)));
    if (entry.state == EntryState::done || entry.state == EntryState::skipped) read_outcome(entry);
    if (!map.contains("overrides")) continue;
    std::ranges::transform(map["overrides"].toStringList(), back_inserter(entry.overrides.emplace()),
                           [](const QString& one) { return one.toStdString(); });
  }
}

void Queue::store() {
  QVariantList list;
  for (const Entry& entry : entries_) {
    QVariantMap map{{"scan", to_qt(entry.scan)},         {"name", to_qt(entry.name)},
                    {"message", to_qt(entry.message)},   {"output", to_qt(entry.job.output)},
                    {"report", to_qt(entry.job.report)}, {"state", static_cast<int>(entry.state)}};
    if (entry.overrides) {
      QStringList overrides;
      std::ranges::transform(*entry.overrides, std::back_inserter(overrides), to_qt);
      map["overrides"] = overrides;
    }
    list << map;
  }
  preferences::kQueue.set(list);
  Q_EMIT changed();
}

bool Queue::has_work() const { return std::ranges::count(entries_, EntryState::waiting, &Entry::state) > 0; }

std::string Queue::free_name(const Entry& entry,
                             const std::function<bool(const std::string&)>& is_taken) const {
  return app::free_name(entry.scan, entry.name.empty() ? app::scan_name(entry.scan) : entry.name,
                        [&](const std::string& name) {
                          const auto clashes = [&](const Entry& other) {
                            return &other != &entry && io::lower_case(other.name) == io::lower_case(name);
                          };
                          return std::ranges::any_of(entries_, clashes) || is_taken(name);
                        });
}

void Queue::add(const std::filesystem::path& scan, const std::optional<std::vector<std::string>>& overrides) {
  for (const auto& each : app::find_scans(scan)) {
    const auto is_same = [&](const Entry& other) {
      if (other.scan == each && other.overrides == overrides) return true;
      // A row that lacked its geometry takes what was typed for it, which may be in a scan file by now.
      return overrides && other.message == kNeedsGeometry &&
             (other.scan == each || other.scan == each.parent_path());
    };
    if (const auto known = std::ranges::find_if(entries_, is_same); known != entries_.end()) {
      known->scan = each;
      known->overrides = overrides;
      repeat(known - entries_.begin());
      continue;
    }
    Entry entry;
    entry.scan = each;
    entry.overrides = overrides;
    entry.name = free_name(entry, [](const std::string& /*name*/) { return false; });
    if (lacks_geometry(each, overrides.value_or(std::vector<std::string>{}))) entry.message = kNeedsGeometry;
    entries_.push_back(std::move(entry));
  }
  store();
}

void Queue::remove(const std::function<bool(std::size_t)>& which) {
  for (std::size_t n = entries_.size(); n-- > 0;) {
    if (n == current_ || !which(n)) continue;
    entries_.erase(entries_.begin() + static_cast<Index>(n));
    if (current_ && n < *current_) --*current_;
  }
  store();
}

void Queue::repeat(std::size_t index) {
  if (index == current_) return;
  Entry& entry = entries_[index];
  entry.state = EntryState::waiting;
  entry.message = entry.hash = entry.size = entry.voxel_mm = "";
  entry.warnings.clear();
  store();
}

void Queue::start() {
  stopped_ = false;
  if (!current_) run_next();
}

void Queue::stop() {
  stopped_ = true;
  process_.cancel();
}

void Queue::watch(const QString& folder) {
  watched_.reset();
  stopped_ = false;
  try {
    if (!folder.isEmpty()) {
      watched_ = std::make_unique<WatchedFolder>(to_path(folder), to_path(preferences::kQueueFolder.get()),
                                                 preset_overrides);
      connect(watched_.get(), &WatchedFolder::arrived, this, &Queue::take_arrival);
      connect(watched_.get(), &WatchedFolder::failed, this, &Queue::failed);
    }
    preferences::kWatchedFolder.set(folder);
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));
  }
  Q_EMIT changed();
}

void Queue::take_arrival(const std::filesystem::path& scan) {
  current_changed_ = current_changed_ || (current_ && entries_[*current_].scan == scan);
  add(scan);
  if (!stopped_) start();
}

void Queue::run_next() {
  current_.reset();
  const std::filesystem::path folder = to_path(preferences::kQueueFolder.get());
  try {
    io::make_folder(folder);
    const std::vector<std::string> shared = preset_overrides();
    for (std::size_t n = 0; n < entries_.size() && !current_; ++n) {
      if (entries_[n].state == EntryState::waiting &&
          launch(entries_[n], folder, entries_[n].overrides.value_or(shared)))
        current_ = n;
    }
    app::save_summary(folder, std::vector<app::StudyEntry>(entries_.begin(), entries_.end()), false);
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));
  }
  store();
}

bool Queue::launch(Entry& entry, const std::filesystem::path& folder,
                   const std::vector<std::string>& overrides) {
  app::Job& job = entry.job;
  entry.message.clear();
  try {
    job.settings = io::load_settings(entry.scan, overrides);
    entry.name = free_name(entry, [&](const std::string& name) {
      return app::belongs_to_another_scan(app::job_within(job, folder, name));
    });
  } catch (const std::exception& error) {
    entry.state = EntryState::failed;
    entry.message = lacks_geometry(entry.scan, overrides) ? kNeedsGeometry : error.what();
    return false;
  }
  job = app::job_within(job, folder, entry.name);
  std::vector<std::string> words{"--batch",
                                 entry.scan,
                                 "-o",
                                 job.output,
                                 "--report",
                                 job.report,
                                 "--preview",
                                 job.preview,
                                 "--skip-done",
                                 "--device",
                                 runs_->device().toStdString(),
                                 "--progress",
                                 "json"};
  for (const std::string& assignment : overrides) words.insert(words.end(), {"--set", assignment});
  // The ending is handled from the event loop, since a program that cannot start ends before start() returns.
  process_.start(words, [this](const EngineProcess::Ending& ending) {
    QMetaObject::invokeMethod(this, [this, ending] { conclude(ending); }, Qt::QueuedConnection);
  });
  return true;
}

void Queue::conclude(const EngineProcess::Ending& ending) {
  Entry& entry = entries_.at(current_.value_or(0));
  if (ending.status == 0) {
    entry.state = ending.skipped ? EntryState::skipped : EntryState::done;
    read_outcome(entry);
  } else if (!ending.cancelled) {
    entry.state = EntryState::failed;
    entry.message = ending.message.toStdString();
  }
  if (std::exchange(current_changed_, false)) repeat(std::exchange(current_, std::nullopt).value_or(0));
  if (!ending.cancelled) {
    run_next();
    return;
  }
  current_.reset();
  store();
}

}  // namespace recon::gui
