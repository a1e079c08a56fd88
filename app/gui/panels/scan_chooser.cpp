#include "app/gui/panels/scan_chooser.hpp"

#include <QDialog>
#include <QDialogButtonBox>
#include <QListWidget>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

ScanChoice choose_among_scans(QWidget& parent, const std::filesystem::path& folder,
                              std::span<const std::filesystem::path> scans) {
  QDialog dialog(&parent);
  dialog.setWindowTitle("Several scans");
  auto* list = named(new QListWidget, "Scans");
  list->ensurePolished();  // Otherwise the rows are laid out without the style's padding, and overlap.
  ScanChoice choice;
  for (const auto& scan : scans) {
    list->addItem(to_qt(scan.lexically_proximate(folder)));
    choice.scans << to_qt(scan);
  }
  list->setCurrentRow(0);
  list->setMinimumWidth(70 * list->fontMetrics().averageCharWidth());
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
  QPushButton* queue = button("&Queue all", "Adds every one to the queue");
  buttons->addButton(queue, QDialogButtonBox::ActionRole);
  dialog.setLayout(column({heading(text("This folder holds {} scans", scans.size())), list, buttons}, 14, 8));
  buttons->button(QDialogButtonBox::Open)->setDefault(true);
  QObject::connect(queue, &QPushButton::clicked, &dialog, [&] {
    choice.for_queue = true;
    dialog.accept();
  });
  QObject::connect(list, &QListWidget::itemDoubleClicked, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted) return {};
  if (!choice.for_queue) choice.scans = {choice.scans[list->currentRow()]};
  return choice;
}

}  // namespace recon::gui
