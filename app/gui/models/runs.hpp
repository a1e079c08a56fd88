#pragma once

#include <QTemporaryDir>

#include "app/core/runs/history.hpp"
#include "app/core/runs/work_folder.hpp"
#include "app/core/viewing/open_volume.hpp"
#include "app/gui/models/engine_process.hpp"
#include "app/gui/models/notebook.hpp"
#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

struct Device {
  QString name;
  QString kind;
};

/// Starts the open scan's runs, and keeps their history.
class Runs : public QObject {
  Q_OBJECT

 public:
  static constexpr const char* kAllGpus = "cuda:all";

  Runs(ScanDocument& document, const Notebook& notebook, QUndoStack& history, const QString& program);

  [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
  /// The CPU is one of the devices.
  [[nodiscard]] bool has_several_gpus() const { return devices_.size() > 2; }
  [[nodiscard]] const QString& device() const { return device_; }
  void set_device(const QString& name);
  /// Returns the memory that a run would take on the chosen device. It is empty while that is not known.
  [[nodiscard]] const QString& memory_needed() const { return memory_needed_; }

  [[nodiscard]] const std::vector<app::RunRecord>& records() const { return records_; }
  /// Call this after the work folder or its cap has changed.
  void reload();
  /// Takes runs off the list. Their files are deleted once that can no longer be undone.
  void remove(const std::vector<app::RunRecord>& runs);
  /// These are the two answers to over_cap(). What is kept is not brought up again until the next start of
  /// the app.
  void keep_past_cap(std::span<const app::KeptVolume> volumes);
  void discard(std::span<const app::KeptVolume> volumes);

  /// Starts a run, after waiting for an axis that is being found and for images that have only just arrived.
  void reconstruct();
  /// Repeats a run twice over, as --repeat does. With no `second_device`, both passes use the run's own.
  void check(const app::RunRecord& run, const QString& second_device, bool few_slices);
  void cancel();
  /// Returns true from the moment that a run is asked for, even while it waits.
  [[nodiscard]] bool running() const { return waiting_ || run_.running(); }
  [[nodiscard]] bool waiting() const { return waiting_; }

  /// Returns null if no run of this scan made that file.
  [[nodiscard]] const app::RunRecord* run_of(const std::shared_ptr<const app::OpenVolume>& volume) const;
  /// Lists what has changed since the volume's run: the images, or settings. The list is empty if the volume
  /// is up to date, or is not from a run.
  [[nodiscard]] std::vector<std::string> changes_since(
      const std::shared_ptr<const app::OpenVolume>& volume) const;

  /// Returns the latest run's residual for each iteration so far. FDK has none.
  [[nodiscard]] const std::vector<double>& residuals() const { return residuals_; }
  /// Returns the file in which that run keeps its middle slice up to date.
  [[nodiscard]] std::filesystem::path snapshot() const;
  [[nodiscard]] bool can_end_early() const { return running() && !residuals_.empty() && !ending_early_; }
  /// Ends the run after the current iteration, and keeps the volume.
  void end_early();

  /// Returns the shell command for a batch run with the current settings.
  [[nodiscard]] QString command_line() const;

 Q_SIGNALS:
  void devices_changed();
  void device_chosen();
  void memory_changed();
  void records_changed();
  void running_changed();
  void progressed(double share, double seconds_left);
  void iterated(int done, int count);
  /// `earlier` is the run to compare it with, or null.
  void finished(const app::RunRecord& run, const app::RunRecord* earlier);
  /// These volumes would have to go for the work folder to fit its cap, but could not be made again.
  void over_cap(const std::vector<app::KeptVolume>& volumes);
  void cancelled();
  void failed(const QString& message);

 private:
  [[nodiscard]] app::RunHistory history() const;
  void find_devices();
  void estimate_memory();
  void start(const std::string& given, const std::string& device, const std::vector<std::string>& check,
             int against);
  void conclude(const EngineProcess::Ending& ending, int number, const std::string& given, int against);

  ScanDocument* document_;
  QUndoStack* undo_;
  EngineProcess run_;
  EngineProcess listing_;
  EngineProcess estimate_;
  std::vector<Device> devices_;
  QString device_ = "auto";
  QString memory_needed_;
  std::vector<app::RunRecord> records_;
  std::set<std::filesystem::path> removed_;
  std::vector<std::filesystem::path> kept_past_cap_;
  std::vector<double> residuals_;
  bool waiting_ = false;
  bool ending_early_ = false;
  QTemporaryDir scratch_;
};

}  // namespace recon::gui
