#pragma once

#include <QAbstractSpinBox>
#include <QTimer>
#include <optional>

namespace recon::gui {

/// A number that may be left empty for its default. It takes any text, so that whoever checks the value can
/// say what is wrong with it. The arrow keys step it.
class NumberEdit : public QAbstractSpinBox {
  Q_OBJECT

 public:
  explicit NumberEdit(double step);

  /// Neither emits changed(), nor disturbs typing that means the same.
  void show_text(const QString& words);
  void show_number(std::optional<double> number);
  /// Shown while the field is empty, and the start of its steps.
  void set_default(std::optional<double> number);

  /// Marks it as one that has no default and must be filled in.
  void set_needed(bool needed);
  [[nodiscard]] bool needed() const { return needed_; }

  /// With a decimal point or comma.
  [[nodiscard]] std::optional<double> number() const;

  /// The default while the field is empty.
  [[nodiscard]] std::optional<double> number_or_default() const {
    return text().trimmed().isEmpty() ? default_ : number();
  }

  void stepBy(int steps) override;
  [[nodiscard]] QSize sizeHint() const override { return {60, QAbstractSpinBox::sizeHint().height()}; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {28, sizeHint().height()}; }

 Q_SIGNALS:
  /// After a step, Enter, or a pause in the typing.
  void changed();

 protected:
  [[nodiscard]] StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }
  void paintEvent(QPaintEvent* event) override;

 private:
  void show_placeholder();

  double step_;
  bool needed_ = false;
  std::optional<double> default_;
  QTimer pause_;
};

}  // namespace recon::gui
