#include "app/gui/panels/look_panel.hpp"

#include <QFormLayout>
#include <QToolButton>

#include "app/gui/text.hpp"
#include "app/gui/widgets/field_guard.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/window_control.hpp"

namespace recon::gui {

LookPanel::LookPanel(Viewer& viewer)
    : viewer_(&viewer),
      transfer_(new TransferEditor([&viewer](const TransferFunction& function) {
        viewer.set_look("Transfer function", &Look::transfer, function);
      })),
      opacity_(slider("Opacity", "How opaque the 3D view is")),
      unclip_(button("No box", "Removes the box that the Clip tool has set")) {
  auto* window = new WindowControl(viewer.grey(), "");
  window->setFixedHeight(9 * fontMetrics().height());
  transfer_->setFixedHeight(8 * fontMetrics().height());
  setLayout(column({scrolling(holder(column(
      {heading("Slices"), window, slice_controls(), heading("3D view"), transfer_, render_controls(), {}},
      8)))}));
  for (QWidget* field : std::initializer_list<QWidget*>{colours_, slab_, blend_, turn_[0], turn_[1], turn_[2],
                                                        preset_, opacity_, cut_})
    guard_field(*field);

  connect(&viewer, &Viewer::look_changed, this, &LookPanel::show_look);
  connect(&viewer.grey(), &GreyWindow::changed, this, [this] {
    const auto [low, high] = viewer_->window();
    const double margin = TransferEditor::kMargin * (high - low);
    Plot::Series series = histogram_of(viewer_->grey(), {low - margin, high + margin});
    series.title = "Opacity and colour";
    transfer_->show_series(std::move(series));
  });
  show_look();
}

QLayout* LookPanel::slice_controls() {
  named(colours_, "Colour map", "The colours from the window's low end to its high end")
      ->addItems(colour_map_names());
  connect(colours_, &QComboBox::activated, this, [this](int index) {
    viewer_->set_look("Colour map", &Look::colours, static_cast<ColourMap>(index));
  });

  named(slab_, "Slab", "How many slices are shown as one. The number is odd")->setRange(1, 999);
  slab_->setSingleStep(2);
  slab_->setKeyboardTracking(false);
  named(blend_, "Slab blend", "The maximum shows dense grains, and the minimum pores")
      ->addItems({"mean", "maximum", "minimum"});
  const auto set_slab = [this] {
    viewer_->set_look("Slab", &Look::slab,
                      {slab_->value() | 1, static_cast<app::ThickSlab::Blend>(blend_->currentIndex())});
  };
  connect(slab_, &QSpinBox::valueChanged, this, set_slab);
  connect(blend_, &QComboBox::activated, this, set_slab);

  QBoxLayout* angles = row({}, 0, 3);
  for (int axis = 0; axis < 3; ++axis) {
    NumberEdit* edit = turn_[axis] = named(new NumberEdit(1), text("Turn about {}", "xyz"[axis]));
    edit->set_default(0);
    edit->setButtonSymbols(QAbstractSpinBox::NoButtons);
    angles->addWidget(edit, 1);
    connect(edit, &NumberEdit::changed, this, [=, this] {
      app::TurnDeg turn = viewer_->look().turn_deg;
      turn[axis] = edit->number_or_default().value_or(turn[axis]);
      viewer_->set_look("Turn the slices", &Look::turn_deg, turn);
    });
  }
  auto* straight =
      named(new QToolButton, "Straight slices", "Lays the slices along the volume's own axes again");
  straight->setText("Reset");
  angles->addWidget(straight);
  connect(straight, &QToolButton::clicked, this,
          [this] { viewer_->set_look("Straight slices", &Look::turn_deg, {}); });

  named(crosshair_, "Show the crosshair");
  connect(crosshair_, &QCheckBox::clicked, this,
          [this](bool on) { viewer_->set_look("Crosshair", &Look::crosshair, on); });

  auto* form = new QFormLayout;
  form->addRow("Colours", colours_);
  form->addRow("Slab", row({{slab_, 1}, label("slices,"), {blend_, 1}}));
  form->addRow("Turn, °", angles);
  form->addRow(crosshair_);
  return form;
}

QLayout* LookPanel::render_controls() {
  named(preset_, "3D preset", "The colours and opacities of the 3D view, over the grey window")
      ->addItems(TransferFunction::preset_names());
  preset_->setPlaceholderText("Your own");
  connect(preset_, &QComboBox::activated, this, [this](int index) {
    viewer_->set_look("3D preset", &Look::transfer, TransferFunction::preset(index));
  });
  opacity_->setRange(1, 100);
  connect(opacity_, &QSlider::valueChanged, this,
          [this](int value) { viewer_->set_look("Opacity", &Look::opacity, value / 100.0); });
  named(cut_, "Clipping", "Cuts the 3D view open at the crosshair")
      ->addItems({"No cut", "Cut at x", "Cut at y", "Cut at z"});
  connect(cut_, &QComboBox::activated, this,
          [this](int index) { viewer_->set_look("Cut", &Look::cut_axis, index - 1); });
  connect(unclip_, &QPushButton::clicked, this,
          [this] { viewer_->set_look("No clip box", &Look::clip, std::nullopt); });

  auto* form = new QFormLayout;
  form->addRow("Preset", preset_);
  form->addRow("Opacity", opacity_);
  form->addRow("Cut", row({{cut_, 1}, unclip_}));
  return form;
}

void LookPanel::show_look() {
  const Look& look = viewer_->look();
  const QSignalBlocker quiet_slab(slab_);
  const QSignalBlocker quiet_opacity(opacity_);
  colours_->setCurrentIndex(static_cast<int>(look.colours));
  slab_->setValue(static_cast<int>(look.slab.slices));
  blend_->setCurrentIndex(static_cast<int>(look.slab.blend));
  for (int axis = 0; axis < 3; ++axis) turn_[axis]->show_number(look.turn_deg[axis]);
  crosshair_->setChecked(look.crosshair);

  int preset = preset_->count() - 1;
  while (preset >= 0 && TransferFunction::preset(preset) != look.transfer) --preset;
  preset_->setCurrentIndex(preset);
  transfer_->show_function(look.transfer);
  opacity_->setValue(qRound(100 * look.opacity));
  cut_->setCurrentIndex(look.cut_axis + 1);
  unclip_->setEnabled(look.clip.has_value());
}

}  // namespace recon::gui
