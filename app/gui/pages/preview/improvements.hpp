#pragma once

#include <QCheckBox>
#include <QFrame>
#include <QPushButton>

#include "app/core/previews/improve.hpp"
#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

/// Tries the corrections, turns on those that help, and lists them, each with a switch.
class Improvements : public QWidget {
  Q_OBJECT

 public:
  explicit Improvements(ScanDocument& document);

  /// The button that starts the trials is for the caller to place.
  [[nodiscard]] QPushButton* starter() const { return start_; }

 Q_SIGNALS:
  /// The user wants to see the slice without this correction, or without any if the label is empty.
  void comparison_wanted(const QString& label);

 private:
  void start();
  void adopt(const std::vector<app::Trial>& trials);
  void add_row(const app::Trial& trial);
  void show_message(const QString& words, const char* tone);
  void refresh();

  ScanDocument* document_;
  QPushButton* start_;
  QWidget* content_ = nullptr;
  std::vector<std::pair<std::string, QCheckBox*>> switches_;
  Background work_;
};

}  // namespace recon::gui
