#include "app/gui/panels/file_dialogs.hpp"

#include <QFileDialog>

#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/images/zarr/zarr_paths.hpp"

namespace recon::gui {

namespace fs = std::filesystem;

namespace {

/// A Zarr image is a folder, which Qt's dialog would only enter. This one may take it as it does a file.
class FileDialog final : public QFileDialog {
 public:
  FileDialog(QWidget& parent, const QString& title, const QString& start, const QString& filter,
             bool takes_zarr)
      : QFileDialog(&parent, title, start, filter), takes_zarr_(takes_zarr) {
    connect(this, &QFileDialog::directoryEntered, this,
            [this](const QString& folder) { take_if_zarr(folder); });
  }

  QString ask() {
    if (exec() != QDialog::Accepted) return {};
    return zarr_.isEmpty() ? selectedFiles().constFirst() : zarr_;
  }

 protected:
  void accept() override {
    if (!take_if_zarr(selectedFiles().value(0))) QFileDialog::accept();
  }

 private:
  bool take_if_zarr(const QString& name) {
    if (!takes_zarr_ || name.isEmpty() || !io::is_zarr_file(to_path(name))) return false;
    zarr_ = name;
    done(QDialog::Accepted);
    return true;
  }

  bool takes_zarr_;
  QString zarr_;
};

}  // namespace

QString ask_for_volume(QWidget& parent, const QString& title, const QString& kind,
                       const QString& other_patterns) {
  // A desktop's own dialog enters a Zarr folder, where its metadata can be chosen.
  const QString filter = QString(
                             "%1 (%2*.nrrd *.nhdr *.mha *.mhd *.nii *.nii.gz *.vgi *.tif *.tiff *.dcm "
                             ".zattrs zarr.json);;All files (*)")
                             .arg(kind, other_patterns.isEmpty() ? "" : other_patterns + " ");
  FileDialog dialog(parent, title, preferences::kLastFolder.get(), filter, true);
  dialog.setFileMode(QFileDialog::ExistingFile);
  return dialog.ask();
}

fs::path ask_for_file_to_write(QWidget& parent, const QString& title, const QString& suggested,
                               const QString& kind) {
  const QString suffix = suggested.endsWith(".nii.gz") ? "nii.gz" : QFileInfo(suggested).suffix();
  const QDir folder(preferences::kSaveFolder.get());
  // Given the name of a folder that exists, the dialog would start inside it.
  const QFileInfo start(folder.filePath(suggested));
  FileDialog dialog(parent, title, start.path(), QString("%1 (*.%2)").arg(kind, suffix), suffix == "zarr");
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setOption(QFileDialog::DontConfirmOverwrite);
  dialog.setDefaultSuffix(suffix);
  dialog.selectFile(start.fileName());
  const QString chosen = dialog.ask();
  if (chosen.isEmpty()) return {};
  if (QDir::isRelativePath(suggested)) preferences::kSaveFolder.set(QFileInfo(chosen).path());
  return to_path(chosen);
}

std::vector<fs::path> existing(std::vector<fs::path> files) {
  std::error_code ignored;
  std::erase_if(files, [&](const fs::path& file) { return !fs::exists(file, ignored); });
  return files;
}

bool may_replace(QWidget& parent, const std::vector<fs::path>& files) {
  if (files.empty()) return true;
  QStringList names;
  for (const fs::path& file : files) names << to_qt(file.filename());
  return ask(&parent, QString("Replace %1 in %2?\n\n%3")
                          .arg(files.size() == 1 ? "this file" : "these files",
                               to_qt(files.front().parent_path()), short_list(names))) == QMessageBox::Yes;
}

}  // namespace recon::gui
