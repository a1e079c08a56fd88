#pragma once

#include "app/core/jobs/study.hpp"
#include "app/gui/models/engine_process.hpp"
#include "app/gui/models/watched_folder.hpp"

namespace recon::gui {

class Runs;

/// Reconstructs scans in turn into one folder. The queue is kept from one start of the app to the next.
class Queue : public QObject {
  Q_OBJECT

 public:
  struct Entry : app::StudyEntry {
    /// This is set if the scan was added with settings of its own. The queue's preset is then not used.
    std::optional<std::vector<std::string>> overrides;
  };

  /// The scans run on the device that is chosen for `runs`, which must outlive this.
  Queue(const QString& program, const Runs& runs);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// Returns the entry that is being reconstructed.
  [[nodiscard]] std::optional<std::size_t> current() const { return current_; }
  [[nodiscard]] bool has_work() const;

  /// Adds a scan, or each scan of a folder that has several.
  void add(const std::filesystem::path& scan, const std::optional<std::vector<std::string>>& overrides = {});
  /// These two leave the current entry alone.
  void remove(const std::function<bool(std::size_t)>& which);
  void repeat(std::size_t index);

  /// Starts the queue, which goes on past a scan that fails.
  void start();
  /// Stops the queue. The current scan goes back to waiting.
  void stop();

  /// Adds each scan that appears in the folder, and starts the queue for it unless that was stopped. The
  /// folder is watched again when the app next starts. An empty path ends the watch.
  void watch(const QString& folder);
  [[nodiscard]] bool is_watching() const { return watched_ != nullptr; }

 Q_SIGNALS:
  void changed();
  void progressed(double share, double seconds_left);
  void failed(const QString& message);

 private:
  void load();
  void store();
  /// Returns the entry's own name, with a number added if it is taken.
  [[nodiscard]] std::string free_name(const Entry& entry,
                                      const std::function<bool(const std::string&)>& is_taken) const;
  void take_arrival(const std::filesystem::path& scan);
  void run_next();
  /// Returns false if the entry has failed at once.
  bool launch(Entry& entry, const std::filesystem::path& folder, const std::vector<std::string>& overrides);
  void conclude(const EngineProcess::Ending& ending);

  std::vector<Entry> entries_;
  std::optional<std::size_t> current_;
  const Runs* runs_;
  bool stopped_ = false;
  bool current_changed_ = false;  // Its files have changed during its run.
  EngineProcess process_;
  std::unique_ptr<WatchedFolder> watched_;
};

}  // namespace recon::gui
