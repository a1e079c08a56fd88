#include "app/gui/file_commands.hpp"

#include <QApplication>
#include <QClipboard>
#include <QDesktopServices>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>

#include "app/core/runs/wording.hpp"
#include "app/gui/panels/export_dialog.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/view.hpp"

namespace recon::gui {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRecent = 8;

void remember(const QString& path) {
  QStringList recent = preferences::kRecent.get();
  recent.removeAll(path);
  recent.prepend(path);
  preferences::kRecent.set(recent.mid(0, kMostRecent));
}

/// A field keeps what was typed until it loses the focus.
void commit_typing() {
  if (QWidget* field = QApplication::focusWidget()) {
    field->clearFocus();
    field->setFocus();
  }
}

}  // namespace

void FileCommands::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));  // about files, so keys keep their own spelling
  }
}

void FileCommands::open(const QString& path) {
  attempt([&] {
    const QFileInfo info(path);
    if (!info.exists()) throw InputError("{} does not exist", path.toStdString());
    const bool named_as_scan = info.isDir() || info.suffix().toLower() == "toml";
    // One image of a series stands for its folder.
    const bool is_volume = !named_as_scan && [&] {
      const io::ImageLayout layout = io::open_image_file(to_path(path))->layout();
      return layout.pages > 1 || info.suffix().toLower() == "nrrd";
    }();
    if (is_volume) {
      workspace_->viewer.show(to_path(info.absoluteFilePath()), info.fileName());
      remember(info.absoluteFilePath());
    } else if (may_leave()) {
      workspace_->document.open(to_path(named_as_scan ? info.absoluteFilePath() : info.absolutePath()));
      workspace_->viewer.clear();
      workspace_->comparer.clear();
      remember(to_qt(workspace_->document.source().file));
    }
  });
}

void FileCommands::choose_folder() {
  const QString path = QFileDialog::getExistingDirectory(window_, "Open a folder of projections",
                                                         preferences::kLastFolder.get());
  if (path.isEmpty()) return;
  preferences::kLastFolder.set(QFileInfo(path).path());
  open(path);
}

void FileCommands::choose_file() {
  const QString path = QFileDialog::getOpenFileName(
      window_, "Open a scan file or a volume", preferences::kLastFolder.get(),
      "Scans and volumes (*.toml *.nrrd *.nhdr *.mha *.mhd *.nii *.tif *.tiff *.png);;All files (*)");
  if (path.isEmpty()) return;
  preferences::kLastFolder.set(QFileInfo(path).path());
  open(path);
}

void FileCommands::close() {
  if (!may_leave()) return;
  workspace_->document.close();
  workspace_->viewer.clear();
  workspace_->comparer.clear();
}

bool FileCommands::may_leave() {
  commit_typing();
  if (workspace_->runs.running() || workspace_->viewer.exporting().busy()) {
    const QString question = QString("%1 is still going. Stop it?")
                                 .arg(workspace_->runs.running() ? "A reconstruction" : "An export");
    if (QMessageBox::question(window_, "recon", question, QMessageBox::Yes | QMessageBox::No,
                              QMessageBox::No) != QMessageBox::Yes)
      return false;
    workspace_->runs.cancel();
    workspace_->viewer.exporting().cancel();
  }
  if (!workspace_->document.modified()) return true;
  const auto answer = QMessageBox::question(
      window_, "recon",
      text("The settings have changed. Save them to {}?",
           file_to_save().empty() ? "a scan file" : file_to_save().string()),
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

fs::path FileCommands::file_to_save() const {
  const ScanDocument& document = workspace_->document;
  if (!document.saved_file().empty()) return document.saved_file();
  const io::ScanSource& source = document.source();
  fs::path file = source.bare ? source.folder / "scan.toml" : source.file;
  return may_write_beside_scan() && !(source.bare && fs::exists(file)) ? file : fs::path();
}

bool FileCommands::may_write_beside_scan() const {
  const fs::path& folder = workspace_->document.source().folder;
  std::error_code ignored;
  return QFileInfo(to_qt(folder)).isWritable() &&
         !fs::equivalent(folder, workspace_->environment.demo, ignored);
}

bool FileCommands::save_to(const fs::path& file) {
  try {
    workspace_->document.save_as(file);
  } catch (const std::exception& error) {
    Q_EMIT failed("Nothing was saved. " + to_qt(app::with_labels(error.what())));
    return false;
  }
  remember(to_qt(file));
  Q_EMIT done("Saved " + to_qt(file));
  return true;
}

bool FileCommands::save() {
  commit_typing();
  const fs::path file = file_to_save();
  return file.empty() ? save_as() : save_to(file);
}

bool FileCommands::save_as() {
  commit_typing();
  const QString suggested = may_write_beside_scan()
                                ? to_qt(workspace_->document.source().folder / "scan.toml")
                                : scan_name() + ".toml";
  const QString file = ask_for_file_to_write(*window_, "Save the scan file", suggested, "Scan file");
  return !file.isEmpty() && save_to(to_path(file));
}

QString FileCommands::scan_name() const {
  return workspace_->document.is_open() ? QDir(to_qt(workspace_->document.source().folder)).dirName()
                                        : "volume";
}

void FileCommands::export_volume() {
  const auto volume = workspace_->viewer.volume();
  if (const auto request = ask_for_export(*window_, volume->grid(), workspace_->viewer.name(), scan_name()))
    workspace_->viewer.export_to(volume, *request);
}

void FileCommands::save_picture() {
  View* view = View::current(*window_);
  if (view == nullptr) return;
  const QPixmap picture = view->grab();
  const QString file = ask_for_file_to_write(
      *window_, "Save a picture", QString("%1 %2.png").arg(scan_name(), view->accessibleName().toLower()),
      "PNG picture");
  if (file.isEmpty()) return;
  Q_EMIT picture.save(file) ? done("Saved " + file) : failed(QString("Cannot write %1.").arg(file));
}

void FileCommands::copy_command() {
  commit_typing();
  attempt([&] {
    QApplication::clipboard()->setText(workspace_->runs.command_line());
    Q_EMIT done(
        "Copied a command for the settings as they stand now. For an earlier run's, first choose Run > Use "
        "the selected run's settings");
  });
}

void FileCommands::choose_work_folder() {
  QDialog dialog(window_);
  dialog.setWindowTitle("Work folder");
  auto* folder = named(new QLineEdit(preferences::kWorkFolder.get()), "Work folder");
  folder->setMinimumWidth(50 * folder->fontMetrics().averageCharWidth());
  auto* cap = named(new QDoubleSpinBox, "Size cap");
  cap->setRange(0, 1e6);
  cap->setSuffix(" GiB");
  cap->setValue(preferences::kWorkCapGib.get());
  QPushButton* browse = button("Choose…", "Picks another folder");
  QPushButton* show = button("Show", "Opens it in the file manager");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  dialog.setLayout(column({paragraph("Each run's volume goes here. Past the cap, the oldest volumes are "
                                     "deleted, and only their hash and "
                                     "settings stay. Export the ones that you want to keep."),
                           row({{folder, 1}, browse, show}), row({label("Size cap"), cap, {}}), buttons},
                          14, 10));
  connect(browse, &QPushButton::clicked, &dialog, [&] {
    const QString chosen = QFileDialog::getExistingDirectory(&dialog, "Work folder", folder->text());
    if (!chosen.isEmpty()) folder->setText(chosen);
  });
  connect(show, &QPushButton::clicked, &dialog,
          [&] { QDesktopServices::openUrl(QUrl::fromLocalFile(folder->text())); });
  connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted || folder->text().trimmed().isEmpty()) return;
  preferences::kWorkFolder.set(QDir(folder->text().trimmed()).absolutePath());
  preferences::kWorkCapGib.set(cap->value());
  workspace_->runs.reload();
}

}  // namespace recon::gui
