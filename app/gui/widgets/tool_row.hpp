#pragma once

#include <QButtonGroup>
#include <QWidget>
#include <span>

namespace recon::gui {

/// Shows a button for each thing that dragging on a picture can do. The first is chosen at first.
class ToolRow : public QWidget {
  Q_OBJECT

 public:
  struct Words {
    const char* name;
    const char* key;
    const char* hint;
  };

  /// The buttons' names begin with `prefix`.
  ToolRow(std::span<const Words> tools, const QString& prefix);

  template <class Tool>
  [[nodiscard]] Tool chosen() const {
    return static_cast<Tool>(buttons_.checkedId());
  }
  [[nodiscard]] QString hint() const { return tools_[buttons_.checkedId()].hint; }
  void choose_first() { buttons_.button(0)->setChecked(true); }

 Q_SIGNALS:
  void changed();

 private:
  std::span<const Words> tools_;
  QButtonGroup buttons_;
};

}  // namespace recon::gui
