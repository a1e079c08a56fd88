#include "app/gui/panels/figure_dialog.hpp"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QSpinBox>

#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

std::optional<FigureOptions> ask_for_figure(QWidget& parent, const View& view) {
  QDialog dialog(&parent);
  dialog.setWindowTitle("Save a figure");
  auto* width = named(new QSpinBox, "Figure width");
  auto* height = named(new QSpinBox, "Figure height");
  const QSize usual = view.figure_size();
  for (QSpinBox* edge : {width, height}) edge->setRange(100, 8192);
  width->setValue(usual.width());
  height->setValue(usual.height());
  const auto follows = QObject::connect(width, &QSpinBox::valueChanged, height, [=](int value) {
    const QSignalBlocker quiet(height);
    height->setValue(qRound(static_cast<double>(value) * usual.height() / usual.width()));
  });
  QObject::connect(height, &QSpinBox::valueChanged, [&] { QObject::disconnect(follows); });

  QBoxLayout* content =
      column({heading(view.accessibleName()), row({width, label("×"), height, label("pixels"), {}})}, 14, 8);
  dialog.setLayout(content);
  const auto add_switch = [&](const char* words) {
    auto* box = named(new QCheckBox(words), words);
    content->addWidget(box);
    box->setChecked(true);
    box->setVisible(view.has_legends());
    return box;
  };
  const QCheckBox* scale_bar = add_switch("Scale bar");
  const QCheckBox* colour_bar = add_switch("Colour bar");
  const QCheckBox* markings = add_switch("Measurements and other lines");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
  content->addWidget(buttons);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  return FigureOptions{{width->value(), height->value()},
                       scale_bar->isChecked(),
                       colour_bar->isChecked(),
                       markings->isChecked()};
}

}  // namespace recon::gui
