#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>

#include "app/gui/models/scan_document.hpp"
#include "app/gui/widgets/number_edit.hpp"

namespace recon::gui {

/// Edits the angle step as an operator knows it: how far the sample turned, and which way.
class ArcField : public QWidget {
 public:
  explicit ArcField(ScanDocument& document);

  void show_problem(const QString& problem);

 private:
  [[nodiscard]] double steps() const;
  void refresh();
  void commit();

  ScanDocument* document_;
  NumberEdit* arc_ = new NumberEdit(1);
  QComboBox* direction_ = new QComboBox;
  QCheckBox* closed_ = new QCheckBox("Last image is at the end of the arc");
  QLabel* problem_;
  Index known_views_ = 0;
  double own_step_ = 0;
  bool typed_ = false;
  bool closed_by_user_ = false;
  bool images_changed_ = false;
};

}  // namespace recon::gui
