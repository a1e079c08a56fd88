#include "app/gui/widgets/tool_row.hpp"

#include <QToolButton>

#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

ToolRow::ToolRow(std::span<const Words> tools, const QString& prefix) : tools_(tools) {
  setLayout(row({}, 0, 3));
  for (int n = 0; const Words& tool : tools) {
    auto* choice = named(new QToolButton, prefix + tool.name, QString("%1 (%2)").arg(tool.hint, tool.key));
    choice->setText(tool.name);
    choice->setShortcut(QKeySequence(tool.key));
    choice->setCheckable(true);
    choice->setProperty("role", "choice");
    choice->setChecked(n == 0);
    buttons_.addButton(choice, n++);
    layout()->addWidget(choice);
  }
  connect(&buttons_, &QButtonGroup::idToggled, this, [this](int /*tool*/, bool on) {
    if (on) Q_EMIT changed();
  });
}

}  // namespace recon::gui
