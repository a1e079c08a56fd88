#pragma once

#include <QLabel>
#include <QPushButton>

#include "app/gui/models/scan_document.hpp"

namespace recon::gui {

/// Has a button that measures the axis and puts it into the settings, and shows what was found.
class AxisFinder : public QWidget {
 public:
  explicit AxisFinder(ScanDocument& document);

 private:
  [[nodiscard]] bool busy() const { return waiting_ || work_.busy(); }
  void find();
  void stop();
  void adopt(const app::LiveScan& live, const app::GeometryFindings& findings);
  void show_findings(const app::GeometryFindings& findings, bool with_warnings);
  void show_message(const QString& words, const char* tone = "muted");
  void refresh();

  ScanDocument* document_;
  QPushButton* find_;
  QPushButton* reverse_;
  QLabel* result_;
  std::string settings_used_;  // These are the settings that a finding depends on.
  bool waiting_ = false;       // The search waits for the analysis of the last edit.
  Background work_;
};

}  // namespace recon::gui
