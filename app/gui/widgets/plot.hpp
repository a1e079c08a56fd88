#pragma once

#include <optional>
#include <vector>

#include "app/gui/widgets/view.hpp"

namespace recon::gui {

/// Draws evenly spaced values, as a line or as bars.
class Plot : public View {
  Q_OBJECT

 public:
  using View::View;

  struct Series {
    QString title;
    std::vector<double> values;
    double first_x = 0;
    double last_x = 1;
    QString x_unit;
    bool bars = false;
    bool shows_y = true;
    int x_digits = 4;
    // NOLINTNEXTLINE(readability-redundant-member-init): without it, GCC warns of callers that omit this.
    std::vector<double> limit = {};  ///< If there is one, it has as many values, and is drawn dashed.
  };

  void show_series(Series series);
  /// Shows words in the place of a series.
  void show_message(const QString& words);
  /// Shades from one x to another, or marks one if they are equal.
  void set_band(double low, double high);
  [[nodiscard]] const Series& series() const { return series_; }

 Q_SIGNALS:
  /// The drag runs in x, from where the button went down to where the pointer is. `first` is set as it goes
  /// down.
  void dragged(double from, double to, bool first);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

  [[nodiscard]] QRectF area() const;

 private:
  [[nodiscard]] double x_at(double widget_x) const;

  Series series_;
  std::optional<std::pair<double, double>> band_;
  double pressed_at_ = 0;
};

}  // namespace recon::gui
