#include "app/gui/panels/measure_panel.hpp"

#include <QHeaderView>
#include <QShortcut>

#include "app/core/measuring/table.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/field_guard.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/profile.hpp"

namespace recon::gui {

MeasurePanel::MeasurePanel(Viewer& viewer, Markings& markings, const std::function<void()>& export_table)
    : viewer_(&viewer),
      markings_(&markings),
      figures_(named(paragraph(), "Figures", "All values come from the voxels at full resolution")),
      remove_(named(new QPushButton("Delete"), "Delete the measurement", "Deletes the selected measurement")),
      export_(button("Export the table…", "Saves all measurements as a CSV file")) {
  named(list_, "Measurements", "Click one to go to it, and double-click it to name it")
      ->setHeaderLabels({"Name", "Result"});
  list_->setRootIsDecorated(false);
  list_->setEditTriggers(QAbstractItemView::NoEditTriggers);
  list_->header()->resizeSection(0, 13 * fontMetrics().averageCharWidth());
  named(depth_, "Depth", "How far the shape reaches through the slices, half to each side");
  named(thresholded_, "Thresholded",
        "Counts the voxels from this value on as material, and the others as pores");
  named(threshold_, "Material threshold", "By default it lies midway between air and material");
  depth_row_ = holder(row({label("Depth"), {depth_, 1}, label("mm", "muted")}));
  threshold_row_ = holder(row({thresholded_, {threshold_, 1}}));
  profile_->setFixedHeight(9 * fontMetrics().height());
  setLayout(column({{list_, 1}, depth_row_, threshold_row_, figures_, profile_, row({remove_, export_})}, 8));

  connect(&markings, &Markings::changed, this, &MeasurePanel::list_markings);
  connect(export_, &QPushButton::clicked, this, export_table);
  connect(remove_, &QPushButton::clicked, &markings, &Markings::remove_selected);
  new QShortcut(QKeySequence::Delete, list_, &markings, &Markings::remove_selected, Qt::WidgetShortcut);
  connect_fields();
  list_markings();
}

void MeasurePanel::connect_fields() {
  connect(list_, &QTreeWidget::currentItemChanged, this,
          [this](QTreeWidgetItem* item) { go_to(list_->indexOfTopLevelItem(item)); });
  connect(list_, &QTreeWidget::itemClicked, this,
          [this](QTreeWidgetItem* item) { go_to(list_->indexOfTopLevelItem(item)); });
  connect(list_, &QTreeWidget::itemDoubleClicked, this, [this](QTreeWidgetItem* item) {
    list_->setCurrentItem(item, 0);
    list_->editItem(item, 0);
  });
  connect(list_, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* item) {
    const std::string name = item->text(0).trimmed().toStdString();
    markings_->select(list_->indexOfTopLevelItem(item));
    edit_selected("Rename a measurement", [&](app::Marking& marking) { marking.name = name; });
  });
  for (NumberEdit* edit : {depth_, threshold_}) guard_field(*edit);
  connect(depth_, &NumberEdit::changed, this, [this] {
    if (const double depth = depth_->number().value_or(0); depth > 0)
      edit_selected("Depth", [&](app::Marking& marking) { marking.depth_mm = depth; });
  });
  connect(threshold_, &NumberEdit::changed, this, [this] {
    if (const auto value = threshold_->number())
      edit_selected("Threshold", [&](app::Marking& marking) { marking.threshold = value; });
  });
  connect(thresholded_, &QCheckBox::clicked, this, [this](bool on) {
    const double usual =
        text("{:.4g}", app::automatic_threshold(viewer_->volume()->sorted_values())).toDouble();
    edit_selected("Threshold", [&](app::Marking& marking) {
      marking.threshold = on ? std::optional(usual) : std::nullopt;
    });
  });
}

void MeasurePanel::edit_selected(const QString& step, const std::function<void(app::Marking&)>& change) {
  const Index index = markings_->selected();
  if (index < 0) return;
  app::Marking marking = markings_->all()[index];
  change(marking);
  markings_->draft(index, marking);
  markings_->commit(step);
}

void MeasurePanel::go_to(Index index) {
  if (index < 0) return;
  const app::Marking marking = markings_->all()[index];
  markings_->select(index);
  viewer_->set_look("Turn the slices", &Look::turn_deg, marking.turn_deg);
  viewer_->move_cursor_to(marking.center());
}

void MeasurePanel::list_markings() {
  const QSignalBlocker quiet(list_);
  while (list_->topLevelItemCount() > markings_->count())
    delete list_->topLevelItem(list_->topLevelItemCount() - 1);
  bool all_measured = true;
  for (int n = 0; n < markings_->count(); ++n) {
    QTreeWidgetItem* item =
        n < list_->topLevelItemCount() ? list_->topLevelItem(n) : new QTreeWidgetItem(list_);
    const app::MarkingFigures* found = markings_->measured(n);
    all_measured = all_measured && found != nullptr;
    item->setFlags(item->flags() | Qt::ItemIsEditable);
    item->setText(0, to_qt(markings_->all()[n].name));
    item->setText(1, found != nullptr ? to_qt(app::main_figure(*found, viewer_->volume()->unit_suffix()))
                                      : "Measuring…");
  }
  list_->setCurrentItem(list_->topLevelItem(static_cast<int>(markings_->selected())));
  export_->setEnabled(markings_->count() > 0 && all_measured);
  show_selected();
}

void MeasurePanel::show_selected() {
  const Index index = markings_->selected();
  const app::Marking marking = index >= 0 ? markings_->all()[index] : app::Marking{};
  remove_->setEnabled(index >= 0);
  depth_row_->setVisible(marking.has_depth());
  depth_->show_text(text("{:.5g}", marking.depth_mm));
  threshold_row_->setVisible(marking.is_region());
  thresholded_->setChecked(marking.threshold.has_value());
  threshold_->show_number(marking.threshold);
  profile_->setVisible(marking.kind == app::Marking::Kind::profile);
  if (index < 0) {
    figures_->setText(
        markings_->count() == 0 ? "Choose a tool above the slices, such as Ruler, and drag on one." : "");
  } else if (const app::MarkingFigures* found = markings_->measured(index)) {
    figures_->setText(to_qt(app::all_figures(*found, viewer_->volume()->unit_suffix())));
    profile_->show_series(
        profile_series(found->profile, found->length_mm.value_or(0), viewer_->grey().unit()));
  }
}

}  // namespace recon::gui
