#pragma once

#include "app/gui/render/transfer_function.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows a transfer function over a histogram, with opacity upwards. A point is dragged, or added by a click;
/// a double-click chooses its colour, and Delete removes it.
class TransferEditor : public Plot {
 public:
  /// The histogram must reach so far past each end of the window, as a share of it.
  static constexpr double kMargin = 0.15;

  explicit TransferEditor(std::function<void(const TransferFunction&)> edited);

  void show_function(const TransferFunction& function);
  [[nodiscard]] QPointF position_of(const TransferFunction::Point& point) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  [[nodiscard]] TransferFunction::Point point_at(QPointF position) const;
  [[nodiscard]] bool has_choice() const { return chosen_ < function_.points.size(); }

  std::function<void(const TransferFunction&)> edited_;
  TransferFunction function_;
  std::size_t chosen_ = SIZE_MAX;
};

}  // namespace recon::gui
