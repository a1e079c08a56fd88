#include "app/gui/pages/quality_page.hpp"

#include "app/core/output/quality.hpp"
#include "app/core/setup/workers.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

QualityPage::QualityPage(Workspace& workspace)
    : Page(workspace),
      figures_(named(heading(""), "Quality")),
      remarks_(named(paragraph("", "muted"), "Quality remarks")) {
  setLayout(column({holder(column({figures_, remarks_}, 8, 4)), {plot_, 1}}, 0, 0));
  connect(&workspace.document, &ScanDocument::analysed, this, &Page::invalidate);
  connect(&workspace.document, &ScanDocument::replaced, this, [this] {
    earlier_.clear();
    invalidate();
  });
  connect(&work_, &Background::failed, this, &QualityPage::show_words);
}

void QualityPage::show_words(const QString& words) {
  plot_->show_message(words);
  figures_->clear();
  remarks_->clear();
}

void QualityPage::refresh() {
  const ScanDocument& document = workspace().document;
  work_.cancel();
  if (!document.can_preview()) {
    show_words("The quality is measured once there is a preview.");
    return;
  }
  show_words("Reconstructing the even and the odd views…");
  work_.start([this, live = document.live()](const std::stop_token& stop, const Background::Post& post) {
    MethodOptions options = live->scan().settings.method;
    const bool is_iterative = std::exchange(options.algorithm, Algorithm::fdk) != Algorithm::fdk;
    const Context context = app::host_context({}, stop);
    const std::optional<Quality> quality = app::quality_of(live->resolved(), options, context);
    if (!quality) throw InputError("{}", context.warnings().back());
    const QString words =
        to_qt(app::describe_quality(*quality, live->scan(), live->resolved().scan.outline().scale));
    post([=, this, found = *quality] {
      Plot::Series series{
          "How well the two halves agree, from coarse to fine detail. The dashed line is the half-bit limit.",
          found.correlation, 0, 1, "cycles per mm"};
      series.limit = found.half_bit;
      series.x_digits = 3;
      if (!found.cycles_per_mm.empty())
        std::tie(series.first_x, series.last_x) =
            std::pair(found.cycles_per_mm.front(), found.cycles_per_mm.back());
      plot_->show_series(std::move(series));
      plot_->set_band(1 / found.resolution_mm, 1 / found.resolution_mm);
      figures_->setText("The volume has " + words + '.');
      QString remarks =
          "They are measured where the sample has the most detail. Denoising lowers the noise, and leaves "
          "the resolution as it was.";
      if (is_iterative) remarks += " These are the figures of FDK, and not of the iterations.";
      if (!earlier_.isEmpty() && earlier_ != words)
        remarks += " Before the last change, it had " + earlier_ + '.';
      remarks_->setText(remarks);
      earlier_ = words;
    });
  });
}

}  // namespace recon::gui
