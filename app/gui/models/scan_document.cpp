#include "app/gui/models/scan_document.hpp"

#include <nlohmann/json.hpp>

#include "app/core/previews/description.hpp"
#include "app/gui/models/undo_step.hpp"
#include "app/gui/text.hpp"
#include "io/scan/save_scan.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/pending_file.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::gui {

namespace fs = std::filesystem;

namespace {

class MeasuringObserver final : public Observer {
 public:
  explicit MeasuringObserver(std::function<void(std::string_view)> announce)
      : announce_(std::move(announce)) {}
  void measuring(std::string_view what) override { announce_(what); }

 private:
  std::function<void(std::string_view)> announce_;
};

constexpr int kLeastPollMs = 1000;

}  // namespace

ScanDocument::ScanDocument(QUndoStack& history)
    : settings_(std::make_unique<io::Json>(io::Json::object())), history_(&history) {
  next_poll_.setSingleShot(true);
  connect(&next_poll_, &QTimer::timeout, this, &ScanDocument::watch_inputs);
  // The run itself then names what is wrong with the files.
  connect(&look_, &Background::failed, this, [this] {
    looking_ = false;
    act_if_settled();
  });
}

ScanDocument::~ScanDocument() = default;

void ScanDocument::open(const std::shared_ptr<const app::ScanDescription>& described) {
  const auto& [source, listing, settings] = *described;
  // A wrong value is shown beside its field, but an unknown key has none.
  try {
    io::check_keys(settings);
  } catch (const InputError& error) {
    throw InputError("{}: {}", source.file.string(), error.what());
  }
  close();
  source_ = source;
  file_time_ = fs::last_write_time(source.file);
  described_ = described;
  Q_EMIT replaced();
  saved_ = std::make_unique<io::Json>(settings);
  set(settings);
}

void ScanDocument::close() {
  background_.cancel();
  source_ = {};
  saved_file_.clear();
  *settings_ = io::Json::object();
  live_ = nullptr;
  analysing_ = rereading_ = finding_axis_ = looking_ = false;
  look_.cancel();
  waiting_.clear();
  watching_.cancel();
  next_poll_.stop();
  warnings_.clear();
  slice_warnings_.clear();
  saved_.reset();
  history_->clear();
  Q_EMIT replaced();
}

void ScanDocument::save_as(const fs::path& file) {
  const io::ScanSettings saved = source_.settings_of(*settings_);
  const fs::path folder = fs::absolute(file).parent_path();
  const bool moved = !fs::equivalent(folder, source_.folder);
  io::save_text(file, io::saved_settings_text(saved, file), true);
  // Paths in the settings, the undo history and the runs stay relative to the folder that was opened.
  if (!moved) {
    source_.file = fs::absolute(file);
    source_.format.clear();
    source_.bare = false;
    if (!analysing_) next_poll_.start(kLeastPollMs);
    watching_.cancel();
    described_ = std::make_shared<const app::ScanDescription>(source_);
  }
  saved_file_ = fs::absolute(file);
  file_time_ = fs::last_write_time(file);
  saved_ = std::make_unique<io::Json>(*settings_);
  Q_EMIT modified_changed();
}

bool ScanDocument::modified() const { return saved_ && !io::overrides_between(*saved_, *settings_).empty(); }

bool ScanDocument::changed_by_another(const fs::path& file) const {
  std::error_code absent;
  return fs::last_write_time(file, absent) != file_time_ && !absent;
}

io::OutputSettings ScanDocument::output() const {
  try {
    return io::settings_from_json({{"output", settings_->value("output", io::Json::object())}}).output;
  } catch (const InputError&) {
    return {};
  }
}

void ScanDocument::edit(const QString& name, const std::vector<Edit>& edits) {
  io::Json after = *settings_;
  for (const auto& [path, value] : edits)
    io::override_setting(after, path, value.empty() ? io::Json() : io::Json::parse(value));
  replace_settings(name, std::move(after));
}

void ScanDocument::replace_settings(const QString& name, io::Json after) {
  if (!io::overrides_between(*settings_, after).empty())
    take_step(
        *history_, name, Step::gesture, [this, after = std::move(after)] { set(after); },
        [this, before = *settings_] { set(before); });
}

void ScanDocument::set(const io::Json& settings) {
  const bool was_modified = modified();
  *settings_ = settings;
  analyse();
  Q_EMIT edited();
  if (modified() != was_modified) Q_EMIT modified_changed();
}

void ScanDocument::analyse() {
  analysing_ = true;
  watching_.cancel();
  next_poll_.stop();
  background_.start(
      [this, source = source_, settings = *settings_, earlier = live_](const auto& stop, const auto& post) {
        MeasuringObserver observer([&](std::string_view what) {
          post([this, words = text("Measuring {}…", what)] { Q_EMIT measuring(words); });
        });
        const Context context = app::host_context({}, stop, &observer);
        const auto live = std::make_shared<const app::LiveScan>(source, settings, earlier.get(), context);
        post([this, live] {
          live_ = live;
          slice_warnings_.clear();
          analysing_ = false;
          next_poll_.start(kLeastPollMs);
          Q_EMIT analysed();
          rereading_ = rereading_ && analysing_;
          act_if_settled();
        });
        context.warn(live->scan().warnings);
        try {
          if (live->scan().has_images() && live->arrival().empty())
            std::ignore = live->resolved().scan.corrected(context);
        } catch (const InputError& error) {
          context.warn(error.what());
        }
        post([this, found = context.warnings()] {
          warnings_ = found;
          Q_EMIT warnings_changed();
        });
      });
}

Warnings ScanDocument::warnings() const {
  const Context merged;
  merged.warn(warnings_);
  merged.warn(slice_warnings_);
  return merged.warnings();
}

void ScanDocument::set_slice_warnings(Warnings warnings) {
  if (std::exchange(slice_warnings_, std::move(warnings)) != slice_warnings_) Q_EMIT warnings_changed();
}

// A network share does not report changes that other machines make, so the files are polled.
void ScanDocument::watch_inputs() {
  watching_.start([this, live = live_, known = described_](const std::stop_token& /*stop*/,
                                                           const Background::Post& post) {
    const Stopwatch watch;
    const bool changed = live->inputs_changed();
    const std::optional<app::ScanDescription> now = known->read_again();
    // Polling takes at most a twentieth of the time, however slow the disk is.
    const int pause_ms = std::max(kLeastPollMs, static_cast<int>(20'000 * watch.seconds()));
    post([=, this] { follow(now) || changed ? reread() : next_poll_.start(pause_ms); });
  });
}

void ScanDocument::notice_changed_inputs() {
  if (!live_ || rereading_) return;
  looking_ = true;
  look_.start([this, live = live_, known = described_](const std::stop_token& /*stop*/,
                                                       const Background::Post& post) {
    const bool changed = live->inputs_changed();
    post([=, this, now = known->read_again()] {
      looking_ = false;
      if ((known == described_ && follow(now)) || changed) reread();
      act_if_settled();
    });
  });
}

bool ScanDocument::follow(const std::optional<app::ScanDescription>& now) {
  if (!now) return false;
  const auto earlier = std::exchange(described_, std::make_shared<const app::ScanDescription>(*now));
  source_ = now->source;
  if (now->settings == earlier->settings && source_.file == earlier->source.file) return false;
  if (saved_file_.empty()) *saved_ = now->settings;
  replace_settings("Settings from the scan's new files", now->with_edits(*earlier, *settings_));
  Q_EMIT modified_changed();
  return true;
}

void ScanDocument::reread() {
  rereading_ = true;
  analyse();
  Q_EMIT inputs_changed();
}

void ScanDocument::set_finding_axis(bool finding) {
  finding_axis_ = finding;
  // The check is deferred, since a search that has ended may yet fill in its result, or begin again.
  QMetaObject::invokeMethod(this, &ScanDocument::act_if_settled, Qt::QueuedConnection);
}

void ScanDocument::when_settled(std::function<void()> action) {
  waiting_.push_back(std::move(action));
  act_if_settled();
}

void ScanDocument::act_if_settled() {
  if (finding_axis_ || rereading_ || looking_) return;
  for (const auto& action : std::exchange(waiting_, {})) action();
}

}  // namespace recon::gui
