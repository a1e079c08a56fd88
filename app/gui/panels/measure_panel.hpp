#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

#include "app/gui/models/markings.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Lists the volume's measurements, and shows and edits the selected one.
class MeasurePanel : public QWidget {
 public:
  MeasurePanel(Viewer& viewer, Markings& markings, const std::function<void()>& export_table);

 private:
  void connect_fields();
  void list_markings();
  void show_selected();
  void go_to(Index index);
  void edit_selected(const QString& step, const std::function<void(app::Marking&)>& change);

  Viewer* viewer_;
  Markings* markings_;
  QTreeWidget* list_ = new QTreeWidget;
  QLabel* figures_;
  NumberEdit* depth_ = new NumberEdit(0);
  QWidget* depth_row_ = nullptr;
  QCheckBox* thresholded_ = new QCheckBox("Material from");
  NumberEdit* threshold_ = new NumberEdit(0);
  QWidget* threshold_row_ = nullptr;
  Plot* profile_ = new Plot("Measured profile");
  QPushButton* remove_;
  QPushButton* export_;
};

}  // namespace recon::gui
