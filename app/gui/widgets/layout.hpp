#pragma once

// These functions are shorthand for building plain widgets.

#include <QBoxLayout>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QSlider>
#include <QSplitter>
#include <initializer_list>
#include <variant>

namespace recon::gui {

/// An item is a widget or a layout, with its share of the spare room. With neither, it is the spare room.
struct Item {
  std::variant<std::monostate, QWidget*, QLayout*> content;
  int stretch = 0;

  Item() : stretch(1) {}
  Item(QWidget* widget, int share = 0) : content(widget), stretch(share) {}
  Item(QLayout* layout, int share = 0) : content(layout), stretch(share) {}
};

QBoxLayout* row(std::initializer_list<Item> items, int margin = 0, int spacing = 6);
QBoxLayout* column(std::initializer_list<Item> items, int margin = 0, int spacing = 6);

/// Makes a splitter whose parts the user can resize. They start in these proportions.
QSplitter* splitter(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts);
QWidget* holder(QLayout* content);
/// Makes an area that scrolls up and down, and gives its content its own width.
QWidget* scrolling(QWidget* content);

/// Makes a label that shows plain text, whatever a file's name holds. `tone` is as for set_tone().
QLabel* label(const QString& words = {}, const char* tone = "");
/// Makes a label that wraps, and never widens its panel.
QLabel* paragraph(const QString& words = {}, const char* tone = "");
QLabel* heading(const QString& words);
QFrame* card(QLayout* content);

/// The name is also what a screen reader says.
template <class Widget>
Widget* named(Widget* widget, const QString& name, const QString& tip = {}) {
  widget->setObjectName(name);
  widget->setAccessibleName(name);
  widget->setToolTip(tip.isEmpty() ? name : tip);
  return widget;
}

/// Asks in plain text, whatever a file's name holds.
QMessageBox::StandardButton ask(QWidget* parent, const QString& question,
                                QMessageBox::StandardButtons choices = QMessageBox::Yes | QMessageBox::No,
                                QMessageBox::StandardButton usual = QMessageBox::No);

QPushButton* button(const QString& words, const QString& tip);
QSlider* slider(const QString& name, const QString& tip = {});

}  // namespace recon::gui
