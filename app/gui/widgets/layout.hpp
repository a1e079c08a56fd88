#pragma once

// Shorthand for building plain widgets.

#include <QBoxLayout>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QSlider>
#include <QSplitter>
#include <initializer_list>
#include <variant>

namespace recon::gui {

/// A widget or a layout, and how much of the spare room it takes. With neither, it is the spare room.
struct Item {
  std::variant<std::monostate, QWidget*, QLayout*> content;
  int stretch = 0;

  Item() : stretch(1) {}
  Item(QWidget* widget, int share = 0) : content(widget), stretch(share) {}
  Item(QLayout* layout, int share = 0) : content(layout), stretch(share) {}
};

QBoxLayout* row(std::initializer_list<Item> items, int margin = 0, int spacing = 6);
QBoxLayout* column(std::initializer_list<Item> items, int margin = 0, int spacing = 6);

/// Parts that the user can resize, in these proportions at first.
QSplitter* splitter(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts);
QWidget* holder(QLayout* content);

/// Plain text, whatever a file's name holds. `tone` is as for set_tone().
QLabel* label(const QString& words = {}, const char* tone = "");
/// It wraps, and never makes its panel wider.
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
