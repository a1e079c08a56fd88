#include "app/gui/widgets/number_edit.hpp"

#include <QLineEdit>
#include <QMouseEvent>
#include <QPainter>

#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"

namespace recon::gui {
namespace {

constexpr int kPauseMs = 600;

std::optional<double> parse(QString words) {
  bool valid = false;
  const double number = words.replace(',', '.').replace("−", "-").toDouble(&valid);
  return valid && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

class DragStepper final : public QObject {
 public:
  explicit DragStepper(NumberEdit& edit) : QObject(&edit), edit_(&edit) {}

  bool eventFilter(QObject* /*grip*/, QEvent* event) override {
    constexpr double kPixelsAStep = 4;
    const auto* mouse = dynamic_cast<const QMouseEvent*>(event);
    if (mouse == nullptr || mouse->buttons() != Qt::LeftButton || !edit_->isEnabled()) return false;
    if (event->type() != QEvent::MouseMove) stepped_at_ = mouse->position().x();
    const auto steps = static_cast<int>((mouse->position().x() - stepped_at_) / kPixelsAStep);
    stepped_at_ += steps * kPixelsAStep;
    if (steps != 0) edit_->stepBy(steps);
    return true;
  }

 private:
  NumberEdit* edit_;
  double stepped_at_ = 0;
};

}  // namespace

NumberEdit::NumberEdit(double step) : step_(step) {
  setFocusPolicy(Qt::StrongFocus);
  pause_.setSingleShot(true);
  pause_.setInterval(kPauseMs);
  connect(lineEdit(), &QLineEdit::textEdited, &pause_, qOverload<>(&QTimer::start));
  connect(&pause_, &QTimer::timeout, this, &NumberEdit::changed);
  connect(this, &QAbstractSpinBox::editingFinished, this, [this] {
    if (!pause_.isActive()) return;
    pause_.stop();
    Q_EMIT changed();
  });
}

std::optional<double> NumberEdit::number() const { return parse(text()); }

void NumberEdit::show_text(const QString& words) {
  if (pause_.isActive() || words == text() || (number() && number() == parse(words))) return;
  lineEdit()->setText(words);
  lineEdit()->setCursorPosition(0);
}

void NumberEdit::show_number(std::optional<double> number) {
  show_text(number ? gui::text("{:.10g}", *number) : QString());
}

void NumberEdit::set_default(std::optional<double> number) {
  default_ = number;
  show_placeholder();
}

void NumberEdit::set_needed(bool needed) {
  needed_ = needed;
  show_placeholder();
  update();
}

void NumberEdit::paintEvent(QPaintEvent* event) {
  QAbstractSpinBox::paintEvent(event);
  if (!needed_) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(kAxisColours[0], 2));
  painter.drawRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 2, 2);
}

void NumberEdit::show_placeholder() {
  const QString usual =
      default_ ? gui::text("{:.{}g}", *default_, std::abs(*default_) < 100 ? 4 : 6) : QString();
  lineEdit()->setPlaceholderText(needed_ ? "needed" : usual);
}

void NumberEdit::step_by_dragging(QWidget& grip) {
  grip.setCursor(Qt::SizeHorCursor);
  grip.installEventFilter(new DragStepper(*this));
}

void NumberEdit::stepBy(int steps) {
  const double from = number().value_or(default_.value_or(0));
  // With no step of its own, it goes by the third digit.
  const double step =
      step_ > 0 ? step_ : std::pow(10, std::floor(std::log10(from != 0 ? std::abs(from) : 1)) - 2);
  pause_.stop();
  show_number(std::round(from / step + steps) * step + 0.0);
  Q_EMIT changed();
}

}  // namespace recon::gui
