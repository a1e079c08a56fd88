#include "app/gui/widgets/layout.hpp"

#include <QScrollArea>

namespace recon::gui {
namespace {

QBoxLayout* box(QBoxLayout::Direction direction, std::initializer_list<Item> items, int margin, int spacing) {
  auto* layout = new QBoxLayout(direction);
  layout->setContentsMargins(margin, margin, margin, margin);
  layout->setSpacing(spacing);
  for (const Item& item : items) {
    if (const auto* widget = std::get_if<QWidget*>(&item.content)) {
      layout->addWidget(*widget, item.stretch);
    } else if (const auto* inner = std::get_if<QLayout*>(&item.content)) {
      layout->addLayout(*inner, item.stretch);
    } else {
      layout->addStretch(item.stretch);
    }
  }
  return layout;
}

}  // namespace

QBoxLayout* row(std::initializer_list<Item> items, int margin, int spacing) {
  return box(QBoxLayout::LeftToRight, items, margin, spacing);
}

QBoxLayout* column(std::initializer_list<Item> items, int margin, int spacing) {
  return box(QBoxLayout::TopToBottom, items, margin, spacing);
}

QSplitter* splitter(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts) {
  auto* widget = new QSplitter(orientation);
  widget->setChildrenCollapsible(false);
  widget->setHandleWidth(3);
  QList<int> sizes;
  for (const auto& [part, share] : parts) {
    widget->addWidget(part);
    sizes << 1000 * share;
  }
  widget->setSizes(sizes);
  return widget;
}

QWidget* holder(QLayout* content) {
  auto* widget = new QWidget;
  widget->setLayout(content);
  return widget;
}

QWidget* scrolling(QWidget* content) {
  auto* area = new QScrollArea;
  content->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  area->setWidget(content);
  area->setWidgetResizable(true);
  area->setFrameShape(QFrame::NoFrame);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setFocusPolicy(Qt::NoFocus);
  return area;
}

QLabel* label(const QString& words, const char* tone) {
  auto* widget = new QLabel(words);
  widget->setTextFormat(Qt::PlainText);
  widget->setProperty("tone", tone);
  return widget;
}

QLabel* paragraph(const QString& words, const char* tone) {
  QLabel* widget = label(words, tone);
  widget->setWordWrap(true);
  widget->setMinimumWidth(1);
  widget->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return widget;
}

QLabel* heading(const QString& words) {
  QLabel* widget = paragraph(words);
  widget->setProperty("role", "heading");
  return widget;
}

QFrame* card(QLayout* content) {
  auto* frame = new QFrame;
  frame->setProperty("role", "card");
  frame->setLayout(content);
  return frame;
}

QMessageBox::StandardButton ask(QWidget* parent, const QString& question,
                                QMessageBox::StandardButtons choices, QMessageBox::StandardButton usual) {
  QMessageBox box(QMessageBox::Question, "recon", question, choices, parent);
  box.setTextFormat(Qt::PlainText);
  box.setDefaultButton(usual);
  return static_cast<QMessageBox::StandardButton>(box.exec());
}

QPushButton* button(const QString& words, const QString& tip) {
  return named(new QPushButton(words), QString(words).remove('&').remove("…"), tip);
}

QSlider* slider(const QString& name, const QString& tip) {
  return named(new QSlider(Qt::Horizontal), name, tip);
}

}  // namespace recon::gui
