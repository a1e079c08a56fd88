#include "app/gui/panels/notes_strip.hpp"

#include <fmt/ranges.h>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

NotesStrip::NotesStrip(Workspace& workspace) : workspace_(&workspace), notes_(paragraph("", "notice")) {
  notes_->setObjectName("Notes");
  setLayout(row({notes_}, 6));
  for (const auto signal : {&ScanDocument::replaced, &ScanDocument::edited, &ScanDocument::analysed,
                            &ScanDocument::warnings_changed}) {
    connect(&workspace.document, signal, this, &NotesStrip::refresh);
  }
  connect(&workspace.viewer, &Viewer::volume_changed, this, &NotesStrip::refresh);
  refresh();
}

void NotesStrip::set_tuning(bool tuning) {
  tuning_ = tuning;
  refresh();
}

void NotesStrip::refresh() {
  const Warnings known = workspace_->document.warnings();
  Warnings shown = tuning_ ? known : Warnings{};
  const auto& volume = workspace_->viewer.volume();
  QStringList lines;
  if (const app::RunRecord* run = workspace_->runs.run_of(volume); run != nullptr && !tuning_) {
    if (const auto changes = workspace_->runs.changes_since(volume); !changes.empty())
      lines << text("Run {} is out of date. {}.", run->number, fmt::join(changes, "; "));
    std::ranges::copy_if(run->warnings, std::back_inserter(shown),
                         [&](const std::string& warning) { return std::ranges::count(known, warning) == 0; });
  }
  for (const std::string& warning : shown) lines << to_qt(app::with_labels(warning));
  notes_->setText(lines.join('\n'));
  setVisible(!lines.isEmpty());
}

}  // namespace recon::gui
