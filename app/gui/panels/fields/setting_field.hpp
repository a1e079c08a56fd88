#pragma once

#include <QLabel>

#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

/// Shows one key of the scan file: its name, an editor that suits its type, its unit, and what is wrong with
/// it.
class SettingField : public QWidget {
 public:
  /// Makes a field for every key, in the order of io::all_keys().
  static std::vector<SettingField*> make_all(ScanDocument& document);

  [[nodiscard]] const io::Key& key() const { return key_; }

  /// `given` is null if the key is left to its default, and `fallback` if that is not known.
  virtual void show_value(const io::Json& given, const io::Json& fallback) = 0;
  void show_problem(const QString& problem);
  /// Its line of help is otherwise in the status bar, while the pointer is over it.
  void show_help(bool shown) { help_->setVisible(shown); }

 protected:
  SettingField(const io::Key& key, ScanDocument& document);

  void set_editors(const std::vector<QWidget*>& editors);
  /// Null removes the key.
  void commit(const io::Json& value);
  [[nodiscard]] const ScanDocument& document() const { return *document_; }

 private:
  io::Key key_;
  ScanDocument* document_;
  QLabel* problem_;
  QLabel* help_;
};

/// Makes a line of the settings: a name of the common width, then editors, then a unit.
QLayout* field_row(const QString& name, const std::vector<QWidget*>& editors, const QString& unit);

}  // namespace recon::gui
