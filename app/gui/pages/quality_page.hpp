#pragma once

#include <QLabel>

#include "app/gui/models/background.hpp"
#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows the noise and the resolution that the present settings give, as --quality measures them.
class QualityPage final : public Page {
 public:
  explicit QualityPage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  void show_words(const QString& words);

  QLabel* figures_;
  QLabel* remarks_;
  Plot* plot_ = new Plot("Fourier shell correlation");
  QString earlier_;  // These are the figures from before the last edit.
  Background work_;
};

}  // namespace recon::gui
