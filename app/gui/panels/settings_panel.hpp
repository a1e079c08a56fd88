#pragma once

#include <QLineEdit>
#include <QToolButton>

#include "app/gui/models/workspace.hpp"
#include "app/gui/panels/fields/arc_field.hpp"
#include "app/gui/panels/fields/setting_field.hpp"

namespace recon::gui {

/// Shows every setting, the common ones first, and below them what the run will make and need. It serves one
/// scan.
class SettingsPanel : public QWidget {
 public:
  explicit SettingsPanel(Workspace& workspace);

  [[nodiscard]] QSize sizeHint() const override { return {minimumWidth(), 600}; }

 private:
  [[nodiscard]] QWidget* arrange_fields();
  void show_values();
  /// Hides what does not apply, and during a search all that does not match it.
  void filter();
  void show_problems();
  void show_summary();

  Workspace* workspace_;
  std::vector<SettingField*> fields_;
  ArcField* arc_;
  QLineEdit* search_ = new QLineEdit;
  QLabel* no_match_;
  std::vector<QWidget*>
      unsearched_;  // These are the headings and the widgets that are no single key's field.
  QToolButton* more_ = new QToolButton;
  QWidget* rarer_ = nullptr;
  QLabel* summary_;
};

}  // namespace recon::gui
