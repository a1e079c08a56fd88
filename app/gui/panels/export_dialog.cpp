#include "app/gui/panels/export_dialog.hpp"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QSpinBox>

#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "recon/core/memory.hpp"

namespace recon::gui {

std::optional<app::ExportRequest> ask_for_export(QWidget& parent, const VolumeGrid& grid,
                                                 const QString& subject, const QString& suggested_name) {
  QDialog dialog(&parent);
  dialog.setWindowTitle("Export the volume");
  QBoxLayout* content = column({heading(subject + ": voxels to keep")}, 14, 8);
  dialog.setLayout(content);
  QLabel* size = label("", "muted");
  std::array<std::array<QSpinBox*, 2>, 3> ends{};
  const auto voxels = [&](int axis) {
    return Range{ends[axis][0]->value(), Index{ends[axis][1]->value()} + 1};
  };
  const auto update = [&] {
    for (const auto& [first, last] : ends) last->setMinimum(first->value());
    const std::array counts{voxels(0).size(), voxels(1).size(), voxels(2).size()};
    size->setText(text("{} × {} × {} voxels, {} before compression", counts[0], counts[1], counts[2],
                       format_bytes(counts[0] * counts[1] * counts[2] * kFloatBytes)));
  };
  for (int axis = 0; axis < 3; ++axis) {
    for (const int end : {0, 1}) {
      QSpinBox* box = ends[axis][end] =
          named(new QSpinBox, text("{} {}", end == 0 ? "First" : "Last", "xyz"[axis]));
      box->setKeyboardTracking(false);
      box->setMaximum(static_cast<int>(grid.size[axis] - 1));
      box->setValue(end * box->maximum());
      QObject::connect(box, &QSpinBox::valueChanged, &dialog, update);
    }
    content->addLayout(
        row({label(text("{} from", "xyz"[axis])), {ends[axis][0], 1}, label("to"), {ends[axis][1], 1}}));
  }
  update();

  auto* compress = named(new QCheckBox("&Compress (gzip)"), "Compress",
                         "Slower, and little smaller unless much is masked");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton(button("&Export…", "Chooses the file"), QDialogButtonBox::AcceptRole);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  content->addLayout(column({size, compress, buttons}, 0, 8));
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;

  const QString file =
      ask_for_file_to_write(parent, dialog.windowTitle(), suggested_name + ".nrrd", "NRRD volume");
  if (file.isEmpty()) return std::nullopt;
  return app::ExportRequest{to_path(file), {voxels(0), voxels(1), voxels(2)}, compress->isChecked()};
}

QString ask_for_file_to_write(QWidget& parent, const QString& title, const QString& suggested,
                              const QString& kind) {
  const QString suffix = QFileInfo(suggested).suffix();
  QFileDialog dialog(&parent, title, QDir(preferences::kLastFolder.get()).filePath(suggested),
                     QString("%1 (*.%2)").arg(kind, suffix));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  if (dialog.exec() != QDialog::Accepted) return {};
  preferences::kLastFolder.set(dialog.directory().path());
  return dialog.selectedFiles().constFirst();
}

}  // namespace recon::gui
