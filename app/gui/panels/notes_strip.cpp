#include "app/gui/panels/notes_strip.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

NotesStrip::NotesStrip(Workspace& workspace)
    : workspace_(&workspace),
      contradiction_(named(paragraph("", "bad"), "Contradiction", "The projections do not fit the settings")),
      remedy_(button("Remedy", "Changes this setting to what the projections show")),
      notes_(paragraph("", "notice")),
      findings_(
          named(paragraph("", "muted"), "Inspection", "What was measured and mended, before and after")) {
  notes_->setObjectName("Notes");
  setLayout(column({row({{contradiction_, 1}, remedy_}), notes_, findings_}, 6, 2));
  connect(remedy_, &QPushButton::clicked, this, &NotesStrip::apply_remedy);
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
      lines << text("{} is out of date. {}.", run->title(), fmt::join(changes, "; "));
    std::ranges::copy_if(run->warnings, std::back_inserter(shown),
                         [&](const std::string& warning) { return std::ranges::count(known, warning) == 0; });
  }
  for (const std::string& warning : shown) lines << to_qt(app::with_labels(warning));
  notes_->setText(lines.join('\n'));
  notes_->setVisible(!lines.isEmpty());
  show_inspection();
  setVisible(!notes_->isHidden() || !findings_->isHidden() || !contradiction_->isHidden());
}

void NotesStrip::show_inspection() {
  const auto& live = workspace_->document.live();
  const auto& volume = workspace_->viewer.volume();
  const bool applies = live && (tuning_ || (workspace_->runs.run_of(volume) != nullptr &&
                                            workspace_->runs.changes_since(volume).empty()));
  QStringList lines;
  if (applies) {
    if (!live->arrival().empty())
      lines << text(
          "The scan is not complete: {}. The preview follows the images as they arrive, without corrections.",
          live->arrival());
    if (live->is_growing() && workspace_->document.source().bare && !live->scan().settings.projections.count)
      lines << "Images have arrived since the scan was opened. If more are to come, fill in “Views in all”.";
    for (const std::string& note : live->scan().notes) lines << to_qt(app::with_labels(note));
    for (const Finding& finding : live->resolved().findings) lines << to_qt(app::describe_finding(finding));
  }
  findings_->setText(lines.join("  "));
  findings_->setVisible(!lines.isEmpty());

  const std::optional<Contradiction> found = live ? live->resolved().contradiction : std::nullopt;
  contradiction_->setVisible(found.has_value());
  remedy_->setVisible(found && !found->remedy().empty());
  remedy_->setEnabled(!workspace_->document.analysing());
  if (!found) return;
  contradiction_->setText(to_qt(app::with_labels(found->cause())));
  if (!found->remedy().empty()) remedy_->setText(to_qt(app::describe_remedy(found->remedy())));
}

void NotesStrip::apply_remedy() {
  ScanDocument& document = workspace_->document;
  if (const auto& found = document.live()->resolved().contradiction) {
    const auto [key, value] = io::parse_override(found->remedy());
    document.edit("Remedy", {{key, value.is_null() ? "" : io::compact_text(value)}});
  }
}

}  // namespace recon::gui
