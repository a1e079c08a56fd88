#pragma once

#include <QComboBox>
#include <QPushButton>
#include <QSlider>

#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/image_view.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows one slice over a range of a setting of the geometry, with a curve of its sharpness.
class SweepPage : public Page {
 public:
  explicit SweepPage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  [[nodiscard]] std::string key() const { return key_->currentData().toString().toStdString(); }
  void connect_controls();
  [[nodiscard]] std::string settings_but(const std::string& key) const;
  void suggest_range();
  void start();
  void add(app::SweptSlice slice);
  void show_step();
  void clear(const QString& message);

  QComboBox* key_ = new QComboBox;
  NumberEdit* first_ = new NumberEdit(0);
  NumberEdit* last_ = new NumberEdit(0);
  NumberEdit* step_ = new NumberEdit(0);
  NumberEdit* slice_ = new NumberEdit(1);
  QPushButton* start_;
  QPushButton* use_;
  QSlider* value_;
  ImageView* image_ = new ImageView("Swept slice");
  Plot* curve_ = new Plot("Sharpness");

  // These members describe the sweep that is shown.
  std::shared_ptr<const app::LiveScan> live_;
  app::Sweep sweep_;
  Index slice_index_ = 0;
  std::vector<std::shared_ptr<const app::Picture>> pictures_;
  std::vector<double> sharpness_;
  std::vector<app::Window> windows_;
  std::string settings_used_;
  bool waiting_ = false;
  bool follows_sharpest_ = true;
  Background work_;
};

}  // namespace recon::gui
