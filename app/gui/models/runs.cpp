#include "app/gui/models/runs.hpp"

#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/models/undo_step.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "io/volumes/volume_name.hpp"
#include "recon/core/memory.hpp"

namespace recon::gui {
namespace {

using Words = std::vector<std::string>;

Words command(const char* verb, const io::ScanSource& source, const io::Json& settings,
              const Words& options) {
  Words words = app::scan_arguments(source, settings);
  words.insert(words.begin(), verb);
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

io::Json answer_of(const EngineProcess::Ending& ending) {
  const io::Json answer = io::Json::parse(ending.output.toStdString(), nullptr, false);
  return answer.is_object() ? answer : io::Json::object();
}

/// Deletes the runs' files when the history lets go of it.
struct DoomedRuns {
  explicit DoomedRuns(std::vector<app::RunRecord> chosen) : runs(std::move(chosen)) {}
  DoomedRuns(const DoomedRuns&) = delete;
  DoomedRuns& operator=(const DoomedRuns&) = delete;
  ~DoomedRuns() {
    if (!spared) std::ranges::for_each(runs, &app::RunRecord::erase);
  }

  std::vector<app::RunRecord> runs;
  bool spared = false;
};

}  // namespace

Runs::Runs(ScanDocument& document, const Notebook& notebook, QUndoStack& history, const QString& program)
    : document_(&document), undo_(&history), run_(program), listing_(program), estimate_(program) {
  connect(&run_, &EngineProcess::progressed, this, &Runs::progressed);
  connect(&run_, &EngineProcess::iterated, this, [this](int done, int count, double residual) {
    residuals_.resize(done - 1);  // A check goes through the iterations twice.
    residuals_.push_back(residual);
    Q_EMIT iterated(done, count);
  });
  connect(&document, &ScanDocument::replaced, this, [this] {
    residuals_.clear();
    removed_.clear();
    memory_needed_.clear();
    cancel();
    reload();
  });
  connect(&document, &ScanDocument::analysed, this, &Runs::estimate_memory);
  connect(&notebook, &Notebook::changed, this, &Runs::reload);
  find_devices();
}

app::RunHistory Runs::history() const {
  // One folder often holds many container files, so each gets its own history.
  const io::ScanSource& source = document_->source();
  return {to_path(preferences::kWorkFolder.get()),
          io::is_container(source.file) ? source.file : source.folder};
}

void Runs::reload() {
  records_ = document_->is_open() ? history().runs() : std::vector<app::RunRecord>{};
  std::erase_if(records_, [this](const app::RunRecord& run) { return removed_.contains(run.place); });
  Q_EMIT records_changed();
}

void Runs::remove(const std::vector<app::RunRecord>& runs) {
  const auto doomed = std::make_shared<DoomedRuns>(runs);
  const auto setting = [this, doomed](bool removed) {
    return [this, doomed, removed] {
      doomed->spared = !removed;
      for (const app::RunRecord& run : doomed->runs) {
        removed_.erase(run.place);
        if (removed) removed_.insert(run.place);
      }
      reload();
    };
  };
  take_step(*undo_, runs.size() == 1 ? "Delete " + to_qt(runs.front().title()) : "Delete runs", Step::single,
            setting(true), setting(false));
}

void Runs::find_devices() {
  listing_.start({"devices", "--json"}, [this](const EngineProcess::Ending& ending) {
    for (const io::Json& device : answer_of(ending).value("devices", io::Json::array())) {
      if (device.value("usable", false)) devices_.push_back({to_qt(device["name"]), to_qt(device["kind"])});
    }
    if (std::ranges::count(devices_, preferences::kDevice.get(), &Device::name) > 0 ||
        (preferences::kDevice.get() == kAllGpus && has_several_gpus()))
      device_ = preferences::kDevice.get();
    Q_EMIT devices_changed();
    Q_EMIT device_chosen();
  });
}

void Runs::set_device(const QString& name) {
  device_ = name;
  preferences::kDevice.set(name);
  Q_EMIT device_chosen();
  estimate_memory();
}

void Runs::estimate_memory() {
  const auto show = [this](const QString& words) {
    memory_needed_ = words;
    Q_EMIT memory_changed();
  };
  if (!document_->can_reconstruct()) {
    show("");
    return;
  }
  try {
    const Words words = command("info", document_->source(), document_->settings(),
                                {"--json", "--device", device_.toStdString()});
    estimate_.start(words, [show](const EngineProcess::Ending& ending) {
      const io::Json plan = answer_of(ending).value("plan", io::Json::object());
      const Index on_gpu = plan.value("device_bytes", Index{0});
      show(plan.empty() ? QString("more memory than is free")
                        : text("{} of memory{}", format_bytes(plan.value("host_bytes", Index{0})),
                               on_gpu > 0 ? ", " + format_bytes(on_gpu) + " on the GPU" : ""));
    });
  } catch (const std::exception&) {
    show("");  // The scan file has gone, which a run will report.
  }
}

void Runs::reconstruct() {
  if (running()) return;
  waiting_ = true;
  document_->notice_changed_inputs();
  document_->when_settled([this] {
    if (!std::exchange(waiting_, false)) return;
    start(io::compact_text(document_->settings()), device_.toStdString(), {},
          records_.empty() ? 0 : records_.back().number);
  });
  Q_EMIT running_changed();
}

void Runs::cancel() {
  run_.cancel();
  if (!std::exchange(waiting_, false)) return;
  Q_EMIT running_changed();
  Q_EMIT cancelled();
}

const app::RunRecord* Runs::run_of(const std::shared_ptr<const app::OpenVolume>& volume) const {
  const auto found = std::ranges::find_if(records_, [&](const app::RunRecord& run) {
    return volume && run.provenance.volume == volume->file().path();
  });
  return found == records_.end() ? nullptr : &*found;
}

std::vector<std::string> Runs::changes_since(const std::shared_ptr<const app::OpenVolume>& volume) const {
  const app::RunRecord* run = run_of(volume);
  if (run == nullptr) return {};
  return run->changes_until(document_->settings(), document_->live() ? document_->live()->inputs() : "");
}

void Runs::check(const app::RunRecord& run, const QString& second_device, bool few_slices) {
  Words options{"--repeat", "2"};
  if (!second_device.isEmpty())
    options.insert(options.end(), {"--repeat-device", second_device.toStdString()});
  if (few_slices) options.insert(options.end(), {"--repeat-slices", "8"});
  start(run.given, run.device, options, run.number);
}

void Runs::start(const std::string& given, const std::string& device, const Words& check, int against) {
  if (running()) return;
  try {
    const app::RunHistory folder = history();
    const int number = folder.next_number();
    Words options{"-o",         folder.volume_path(number),
                  "--report",   folder.report_path(number),
                  "--device",   device,
                  "--progress", "json"};
    options.insert(options.end(), check.begin(), check.end());
    if (scratch_.isValid()) {
      QFile::remove(to_qt(snapshot()));
      options.insert(options.end(), {"--snapshot", snapshot()});
    }
    residuals_.clear();
    ending_early_ = false;
    io::Json settings = io::Json::parse(given);
    settings.erase("output");  // A run is kept as floats, and [output] is for its export.
    if (settings.contains("frames")) settings["frames"].emplace("index", 0);  // A run is one volume.
    run_.start(command("--batch", document_->source(), settings, options),
               [=, this](const EngineProcess::Ending& ending) { conclude(ending, number, given, against); });
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(app::with_labels(error.what())));
  }
  Q_EMIT running_changed();
}

std::filesystem::path Runs::snapshot() const { return to_path(scratch_.filePath("slice.nrrd")); }

void Runs::end_early() {
  if (!can_end_early()) return;
  ending_early_ = true;
  run_.end_early();
  Q_EMIT running_changed();
}

void Runs::conclude(const EngineProcess::Ending& ending, int number, const std::string& given, int against) {
  Q_EMIT running_changed();
  if (ending.cancelled) {
    Q_EMIT cancelled();
    return;
  }
  // Status 1 is a check whose runs differ. It has a report, but no volume.
  if (ending.status != 0 && ending.status != 1) {
    Q_EMIT failed(ending.message);
    return;
  }
  std::vector<app::KeptVolume> irreplaceable;
  try {
    const app::RunHistory folder = history();
    io::Json settings = io::Json::parse(given);
    if (ending_early_)
      settings["reconstruction"]["iterations"] = residuals_.size();  // A check then repeats the same number.
    folder.complete(number, settings);
    std::vector<std::filesystem::path> spared = kept_past_cap_;
    spared.insert(spared.end(), {folder.volume_path(number), folder.volume_path(against)});
    const auto cap = static_cast<Index>(preferences::kWorkCapGib.get() * 1024 * kMiB);
    irreplaceable = app::prune(to_path(preferences::kWorkFolder.get()), cap, spared);
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(app::with_labels(error.what())));
  }
  reload();
  const auto find = [&](int wanted) {
    const auto found = std::ranges::find(records_, wanted, &app::RunRecord::number);
    return found == records_.end() ? nullptr : &*found;
  };
  if (const app::RunRecord* run = find(number)) Q_EMIT finished(*run, find(against));
  if (!irreplaceable.empty()) Q_EMIT over_cap(irreplaceable);
}

void Runs::keep_past_cap(std::span<const app::KeptVolume> volumes) {
  for (const app::KeptVolume& volume : volumes) kept_past_cap_.push_back(volume.file);
}

void Runs::discard(std::span<const app::KeptVolume> volumes) {
  for (const app::KeptVolume& volume : volumes) {
    if (std::error_code error; !std::filesystem::remove(volume.file, error) && error)
      Q_EMIT failed(text("Cannot delete {}: {}.", volume.file.string(), error.message()));
  }
  reload();
}

QString Runs::command_line() const {
  Words words = command(
      "--batch", document_->source(), document_->settings(),
      {"-o", io::VolumeName::within("", "volume", document_->output()), "--device", device_.toStdString()});
  words.insert(words.begin(), run_.program().toStdString());
  return to_qt(app::shell_line(words));
}

}  // namespace recon::gui
