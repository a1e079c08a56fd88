#include "app/gui/widgets/field_guard.hpp"

#include <QKeyEvent>

namespace recon::gui {
namespace {

class FieldGuard final : public QObject {
 public:
  explicit FieldGuard(QWidget& field) : QObject(&field), field_(&field) {}

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    const auto* key = dynamic_cast<const QKeyEvent*>(event);
    const bool undoes = event->type() == QEvent::ShortcutOverride && key != nullptr &&
                        (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo));
    if (!undoes && (event->type() != QEvent::Wheel || field_->hasFocus())) return false;
    event->ignore();
    return true;
  }

 private:
  QWidget* field_;
};

}  // namespace

void guard_field(QWidget& field) {
  if (field.focusPolicy() == Qt::WheelFocus) field.setFocusPolicy(Qt::StrongFocus);
  field.installEventFilter(new FieldGuard(field));
}

}  // namespace recon::gui
