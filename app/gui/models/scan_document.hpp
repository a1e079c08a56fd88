#pragma once

#include <QTimer>
#include <QUndoStack>
#include <memory>
#include <vector>

#include "app/core/previews/live_scan.hpp"
#include "app/gui/models/background.hpp"

namespace recon::app {
struct ScanDescription;
}

namespace recon::gui {

/// Holds the settings of the open scan and what the engine makes of them.
class ScanDocument : public QObject {
  Q_OBJECT

 public:
  /// An edit is a "section.key" and a value in JSON. An empty value removes the key.
  using Edit = std::pair<std::string, std::string>;

  /// The history is cleared with each scan.
  explicit ScanDocument(QUndoStack& history);
  ~ScanDocument() override;

  /// Throws if the scan file has an unknown key, and then keeps what was open.
  void open(const std::shared_ptr<const app::ScanDescription>& described);
  void close();
  void save_as(const std::filesystem::path& file);

  [[nodiscard]] bool is_open() const { return !source_.file.empty(); }
  [[nodiscard]] bool modified() const;
  [[nodiscard]] const io::ScanSource& source() const { return source_; }
  /// The path is empty until the scan has been saved.
  [[nodiscard]] const std::filesystem::path& saved_file() const { return saved_file_; }
  /// Returns whether that scan file has been written since this document last read or saved it.
  [[nodiscard]] bool changed_by_another(const std::filesystem::path& file) const;
  /// Returns the settings as they were given, without defaults.
  [[nodiscard]] const io::Json& settings() const { return *settings_; }
  /// Returns the [output] section, or its defaults while it has a wrong value.
  [[nodiscard]] io::OutputSettings output() const;

  /// Applies the edits as one step of the undo history. Quick edits with the same name are merged.
  void edit(const QString& name, const std::vector<Edit>& edits);
  void replace_settings(const QString& name, io::Json after);

  /// Returns null until the first analysis. The result lags behind the settings while analysing() is true.
  [[nodiscard]] const std::shared_ptr<const app::LiveScan>& live() const { return live_; }
  [[nodiscard]] bool analysing() const { return analysing_; }
  [[nodiscard]] bool can_reconstruct() const { return live_ && live_->can_reconstruct(); }
  [[nodiscard]] bool can_tune() const { return live_ && live_->can_tune(); }
  /// Previews use FDK, which not every scan allows.
  [[nodiscard]] bool can_preview() const { return live_ && live_->can_preview(); }
  /// Lists the scan's own warnings, and then any others that the latest preview or sweep gave.
  [[nodiscard]] Warnings warnings() const;
  void set_slice_warnings(Warnings warnings);

  /// Analyses the scan again if its files have changed, and is not settled until it has looked. The document
  /// also polls for that by itself.
  void notice_changed_inputs();

  /// While it is set, the axis in the settings is about to be replaced.
  void set_finding_axis(bool finding);
  [[nodiscard]] bool finding_axis() const { return finding_axis_; }

  /// Acts once the scan is neither read again nor having its axis found, which may be at once. If the scan is
  /// closed first, it never does.
  void when_settled(std::function<void()> action);

 Q_SIGNALS:
  /// Another scan has been opened, or the scan has been closed.
  void replaced();
  void edited();
  void modified_changed();
  /// The analysis takes some seconds, since a setting is "auto".
  void measuring(const QString& words);
  /// The scan's files have changed, and are being read again.
  void inputs_changed();
  void analysed();
  void warnings_changed();

 private:
  void set(const io::Json& settings);
  void analyse();
  void watch_inputs();
  /// Follows what the scan's files say, unless the user has chosen otherwise. Returns whether that changed.
  bool follow(const std::optional<app::ScanDescription>& now);
  void reread();
  void act_if_settled();

  io::ScanSource source_;
  std::filesystem::path saved_file_;
  std::filesystem::file_time_type file_time_;
  std::unique_ptr<io::Json> settings_;
  std::shared_ptr<const app::ScanDescription> described_;
  std::unique_ptr<io::Json> saved_;  // These are the settings as they were opened or last saved.
  QUndoStack* history_;
  std::shared_ptr<const app::LiveScan> live_;
  bool analysing_ = false;
  Warnings warnings_;
  Warnings slice_warnings_;
  bool rereading_ = false;
  bool finding_axis_ = false;
  std::vector<std::function<void()>> waiting_;
  QTimer next_poll_;
  bool looking_ = false;
  Background look_;
  Background watching_;
  Background background_;
};

}  // namespace recon::gui
