#include "app/gui/pages/preview/straighten_button.hpp"

#include <nlohmann/json.hpp>

#include "app/gui/widgets/layout.hpp"
#include "recon/calibration/sample_axes.hpp"

namespace recon::gui {

StraightenButton::StraightenButton(ScanDocument& document) : document_(&document) {
  named(this, "Straighten", "Turns the volume so that it follows the sample's own axes");
  connect(this, &QPushButton::clicked, this, [this] { work_.busy() ? work_.cancel() : measure(); });
  connect(&work_, &Background::busy_changed, this, &StraightenButton::refresh);
  connect(&document, &ScanDocument::analysed, this,
          [this] { work_.busy() && document_->can_preview() ? measure() : refresh(); });
  connect(&document, &ScanDocument::replaced, &work_, &Background::cancel);
  refresh();
}

void StraightenButton::refresh() {
  setEnabled(work_.busy() || (document_->can_reconstruct() && document_->can_preview()));
  setText(work_.busy() ? "Measuring…" : "Straighten");
}

void StraightenButton::measure() {
  work_.start([this, live = document_->live()](const std::stop_token& stop, const Background::Post& post) {
    post([this, turn_deg = find_sample_turn_deg(live->resolved().scan, app::host_context({}, stop))] {
      work_.cancel();
      document_->edit("Straighten", {{"volume.turn_deg", io::compact_text(turn_deg)}});
    });
  });
}

}  // namespace recon::gui
