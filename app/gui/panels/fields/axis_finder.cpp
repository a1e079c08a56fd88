#include "app/gui/panels/fields/axis_finder.hpp"

#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/core/setup/measure_axis.hpp"
#include "app/gui/panels/fields/setting_field.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

AxisFinder::AxisFinder(ScanDocument& document)
    : document_(&document),
      find_(button("Find axis",
                   "Measures the axis and its tilt from the projections, and checks the direction")),
      reverse_(button("Turn the other way", "Changes the direction of rotation")),
      result_(named(paragraph("", "muted"), "Axis found", "With one standard deviation")) {
  setLayout(column({field_row("", {find_}, ""), result_, reverse_}, 0, 2));
  show_message("");
  refresh();

  connect(find_, &QPushButton::clicked, this, [this] { busy() ? stop() : find(); });
  connect(reverse_, &QPushButton::clicked, this, [this] {
    const double step = document_->live()->scan().settings.geometry.angle_step_deg.value_or(0);
    document_->edit("Direction", {{"geometry.angle_step_deg", io::compact_text(-step)}});
  });
  connect(&work_, &Background::busy_changed, this, &AxisFinder::refresh);
  connect(&work_, &Background::failed, this,
          [this](const QString& message) { show_message(message, "bad"); });
  connect(&document, &ScanDocument::edited, this, [this] {
    const auto section = [&](const char* name) { return document_->settings().value(name, io::Json()); };
    const std::string grounds = io::compact_text({section("projections"), section("geometry")});
    if (std::exchange(settings_used_, grounds) == grounds) return;
    show_message("");
    if (busy()) find();
  });
  connect(&document, &ScanDocument::inputs_changed, this, [this] { busy() ? find() : show_message(""); });
  connect(&document, &ScanDocument::analysed, this, [this] {
    refresh();
    // The warnings of an "auto" are among the scan's own.
    if (const auto& found = document_->live()->resolved().geometry) show_findings(*found, false);
    if (waiting_) find();
  });
}

void AxisFinder::refresh() {
  const auto& live = document_->live();
  find_->setEnabled(live && live->has_geometry());
  document_->set_finding_axis(busy());
  find_->setText(busy() ? "Finding… click to stop" : "Find axis");
}

void AxisFinder::show_message(const QString& words, const char* tone) {
  result_->setText(words);
  result_->setVisible(!words.isEmpty());
  set_tone(*result_, tone);
  reverse_->hide();
}

void AxisFinder::stop() {
  waiting_ = false;
  work_.cancel();
  refresh();
}

void AxisFinder::find() {
  stop();
  show_message("");
  waiting_ = document_->analysing();
  refresh();
  if (waiting_ || !document_->live()->has_geometry()) return;
  work_.start([this, live = document_->live()](const auto& stop, const auto& post) {
    const app::AxisRequest wanted{true,
                                  !live->scan().settings.geometry.per_view() && live->scan().size.rows > 1};
    post([=, this,
          findings = app::measure_axis(live->scan(), live->resolved().scan.whole(), wanted,
                                       app::host_context({}, stop))] {
      this->stop();
      adopt(*live, findings);
      show_findings(findings, true);
    });
  });
}

void AxisFinder::adopt(const app::LiveScan& live, const app::GeometryFindings& findings) {
  std::vector<ScanDocument::Edit> edits;
  for (const auto& [key, found] : findings.items) {
    if (found)
      edits.emplace_back("geometry." + key,
                         io::compact_text(app::swept_value(live.scan(), key, found->value)));
  }
  document_->edit("Find axis", edits);
}

void AxisFinder::show_findings(const app::GeometryFindings& findings, bool with_warnings) {
  QStringList lines;
  for (const auto& [name, found] : findings.items) {
    const io::Key key{.section = "geometry", .name = name, .help = {}};
    if (found)
      lines << text("{} {} {}", app::label_of(key), app::describe_measured(*found), app::unit_of(key));
  }
  for (const std::string& warning : with_warnings ? findings.warnings : Warnings{})
    lines << to_qt(app::with_labels(warning));
  show_message(lines.join('\n'), with_warnings && !findings.warnings.empty() ? "notice" : "muted");
  reverse_->setVisible(findings.direction == Direction::reversed && !findings.turning &&
                       document_->live()->scan().settings.geometry.angle_step_deg.has_value());
}

}  // namespace recon::gui
