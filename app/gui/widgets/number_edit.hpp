#pragma once

#include <QAbstractSpinBox>
#include <QTimer>
#include <optional>

namespace recon::gui {

/// Edits a number that may be left empty for its default. It takes any text, so that whoever checks the value
/// can say what is wrong with it. The arrow keys step it.
class NumberEdit : public QAbstractSpinBox {
  Q_OBJECT

 public:
  explicit NumberEdit(double step);

  /// These two do not emit changed(), and do not disturb typed text that means the same.
  void show_text(const QString& words);
  void show_number(std::optional<double> number);
  /// The default is shown while the field is empty, and stepping starts from it.
  void set_default(std::optional<double> number);

  /// Marks it as one that has no default and must be filled in.
  void set_needed(bool needed);
  [[nodiscard]] bool needed() const { return needed_; }

  /// Parses the text, which may have a decimal point or a decimal comma.
  [[nodiscard]] std::optional<double> number() const;

  /// Returns the default while the field is empty.
  [[nodiscard]] std::optional<double> number_or_default() const {
    return text().trimmed().isEmpty() ? default_ : number();
  }

  /// Lets the user step it by dragging sideways on another widget, such as its label.
  void step_by_dragging(QWidget& grip);

  void stepBy(int steps) override;
  [[nodiscard]] QSize sizeHint() const override { return {60, QAbstractSpinBox::sizeHint().height()}; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {28, sizeHint().height()}; }

 Q_SIGNALS:
  /// This is emitted after a step, Enter, or a pause in the typing.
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
