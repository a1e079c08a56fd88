#pragma once

#include "app/gui/models/background.hpp"
#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/image_view.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows the latest iterative run: its middle slice as it improves, and its residual.
class IterationsPage final : public Page {
 public:
  explicit IterationsPage(Workspace& workspace);

 protected:
  void refresh() override;

 private:
  ImageView* image_ = new ImageView("Current slice");
  Plot* plot_ = new Plot("Residual");
  Background work_;
  bool outdated_ = false;
};

}  // namespace recon::gui
