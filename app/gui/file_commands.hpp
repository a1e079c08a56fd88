#pragma once

#include <QWidget>

#include "app/gui/models/workspace.hpp"
#include "app/gui/panels/export_dialog.hpp"

namespace recon::gui {

/// Carries out the File menu's commands, and asks the questions that go with them.
class FileCommands : public QObject {
  Q_OBJECT

 public:
  FileCommands(Workspace& workspace, QWidget& window);

  /// Commits what is being typed, runs the action, and reports what it throws.
  void attempt(const std::function<void()>& action);

  /// Opens a scan file, a scanner's own file, a folder or a volume.
  void open(const QString& path);
  /// Several scans go to the queue.
  void open_all(const QStringList& paths);
  void choose_folder();
  void choose_file();
  /// Returns false if the user wants to stay.
  bool close();
  /// Asks before it stops a run or an export. Returns false if the user lets it go on.
  bool stop_work();
  /// Asks about unsaved settings and work in progress. Returns false if the user wants to stay.
  bool may_leave();

  /// Returns false if the scan file was not saved.
  bool save();
  bool save_as();
  void save_as_preset();
  /// Does nothing for an empty path.
  void use_preset(const QString& path);
  void export_volume();
  void save_figure();
  void export_measurements();
  /// Opens the scan that the volume on view was made from, with its settings.
  void open_scan_of_volume();
  void copy_command();

 Q_SIGNALS:
  void failed(const QString& message);
  void done(const QString& message);
  void queue_wanted(const QStringList& scans);

 private:
  void open_scan(const std::filesystem::path& path);
  /// Returns an empty path if the user must be asked.
  [[nodiscard]] std::filesystem::path file_to_save() const;
  [[nodiscard]] bool may_write_beside_scan() const;
  bool save_to(const std::filesystem::path& file);
  [[nodiscard]] QString scan_name() const;
  /// Asks for a file that is no input, and may be replaced. It is empty if the user cancels.
  [[nodiscard]] std::filesystem::path choose_output(const QString& title, const QString& suggested,
                                                    const QString& kind) const;

  /// Returns the files that the open scan reads, its own first. Nothing is written over them.
  [[nodiscard]] std::vector<std::filesystem::path> inputs() const;

  Workspace* workspace_;
  QWidget* window_;
  Background saving_;
  ExportFields last_export_;   // This belongs to the open scan.
  std::string exported_with_;  // This was the scan's [output] at that export.
};

}  // namespace recon::gui
