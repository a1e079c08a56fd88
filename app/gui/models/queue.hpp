#pragma once

#include "app/core/jobs/study.hpp"
#include "app/gui/models/engine_process.hpp"

namespace recon::gui {

/// Scans that are reconstructed in turn into one folder. It is kept from one start of the app to the next.
class Queue : public QObject {
  Q_OBJECT

 public:
  struct Entry : app::StudyEntry {
    /// Set if the scan was added with settings of its own, and then the queue's preset is not used.
    std::optional<std::vector<std::string>> overrides;
  };

  explicit Queue(const QString& program);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// The entry that is being reconstructed.
  [[nodiscard]] std::optional<std::size_t> current() const { return current_; }
  [[nodiscard]] bool has_work() const;

  /// A folder of several scans adds each.
  void add(const std::filesystem::path& scan, const std::optional<std::vector<std::string>>& overrides = {});
  /// These two leave the current entry alone.
  void remove(const std::function<bool(std::size_t)>& which);
  void repeat(std::size_t index);

  /// Goes on past a scan that fails.
  void start(const QString& device);
  /// The current scan waits again.
  void stop() { process_.cancel(); }

 Q_SIGNALS:
  void changed();
  void progressed(double share, double seconds_left);
  void failed(const QString& message);

 private:
  void load();
  void store();
  /// Its own, or that with a number.
  [[nodiscard]] std::string free_name(const Entry& entry,
                                      const std::function<bool(const std::string&)>& is_taken) const;
  void run_next();
  /// False if it has failed at once.
  bool launch(Entry& entry, const std::filesystem::path& folder, const std::vector<std::string>& overrides);
  void conclude(const EngineProcess::Ending& ending);

  std::vector<Entry> entries_;
  std::optional<std::size_t> current_;
  QString device_;
  EngineProcess process_;
};

}  // namespace recon::gui
