#include "app/gui/models/undo_step.hpp"

#include "recon/core/stopwatch.hpp"

namespace recon::gui {
namespace {

class UndoStep final : public QUndoCommand {
 public:
  UndoStep(const QString& name, Step kind, std::function<void()> redo, std::function<void()> undo)
      : QUndoCommand(name), kind_(kind), redo_(std::move(redo)), undo_(std::move(undo)) {}

  void undo() override { undo_(); }
  void redo() override { redo_(); }
  [[nodiscard]] int id() const override { return kind_ == Step::gesture ? 1 : -1; }

  bool mergeWith(const QUndoCommand* next) override {
    constexpr double kOneGestureSeconds = 1;
    if (next->text() != text() || since_last_.seconds() > kOneGestureSeconds) return false;
    redo_ = dynamic_cast<const UndoStep&>(*next).redo_;
    since_last_ = {};
    return true;
  }

 private:
  Step kind_;
  std::function<void()> redo_;
  std::function<void()> undo_;
  Stopwatch since_last_;
};

}  // namespace

void take_step(QUndoStack& history, const QString& name, Step kind, std::function<void()> redo,
               std::function<void()> undo) {
  history.push(new UndoStep(name, kind, std::move(redo), std::move(undo)));
}

}  // namespace recon::gui
