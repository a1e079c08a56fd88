#include "app/gui/panels/fields/arc_field.hpp"

#include <nlohmann/json.hpp>

#include "app/gui/panels/fields/setting_field.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

double number_or_zero(const io::Json& value) { return value.is_number() ? value.get<double>() : 0; }

/// These are the choices of "Sample turns", in their order.
enum TurningChoice : std::uint8_t { kMeasured, kClockwise, kAnticlockwise };

/// Guesses whether the last view is at the end of the arc: the arc is then a rounder number without a further
/// step.
bool ends_on_a_view(double step_deg, Index views) {
  const double closed = step_deg * static_cast<double>(views - 1);
  const auto whole = [](double degrees) { return std::abs(std::remainder(degrees, 0.5)) < 1e-5; };
  return std::abs(std::remainder(closed, 180)) < std::abs(step_deg) / 10 ||
         (whole(closed) && !whole(closed + step_deg));
}

}  // namespace

ArcField::ArcField(ScanDocument& document) : document_(&document), problem_(paragraph("", "bad")) {
  named(arc_, "Arc", "How far the sample turned during the scan; 360 for a full turn.");
  named(direction_, "Sample turns",
        "Seen from above. If the preview shows doubled, curved edges, choose the other.");
  named(closed_, "Closed arc",
        "For example, 361 images of a full turn, of which the last repeats the first.");
  direction_->addItems({"as measured", "clockwise", "anticlockwise"});
  problem_->setObjectName("Arc:problem");
  setLayout(column(
      {field_row("Arc", {arc_}, "°"), problem_, field_row("Sample turns", {direction_}, ""), closed_}, 0, 4));

  connect(arc_, &NumberEdit::changed, this, [this] {
    typed_ = true;
    commit();
  });
  connect(direction_, &QComboBox::activated, this, &ArcField::commit);
  connect(closed_, &QCheckBox::clicked, this, [this] {
    closed_by_user_ = true;
    commit();
  });
  connect(&document, &ScanDocument::inputs_changed, this, [this] { images_changed_ = true; });
  connect(&document, &ScanDocument::analysed, this, &ArcField::refresh);
  connect(&document, &ScanDocument::measuring, this, [this] {
    if (document_->live()) refresh();
  });
}

void ArcField::show_problem(const QString& problem) {
  problem_->setText(problem);
  problem_->setVisible(!problem.isEmpty());
}

double ArcField::steps() const {
  return static_cast<double>(std::max<Index>(known_views_ - (closed_->isChecked() ? 1 : 0), 1));
}

void ArcField::refresh() {
  const io::Json geometry = document_->settings().value("geometry", io::Json::object());
  setVisible(std::ranges::none_of(io::all_keys(), [&](const io::Key& key) {
    return key.form > io::Form::angle_steps && geometry.contains(key.name);
  }));
  // Unless its views are counted, a scan that is still arriving has a number of them that is only assumed.
  const bool is_arriving = !document_->live()->arrival().empty();
  if (is_arriving && !document_->settings().contains("/projections/count"_json_pointer)) return;
  const bool by_arc = geometry.contains("arc_deg");
  const io::Json given =
      by_arc ? io::Json(document_->live()->scan().settings.geometry.angle_step_deg.value_or(0))
             : geometry.value("angle_step_deg", io::Json());
  const double step = number_or_zero(given);

  // The scan file holds only the step, so the tick is guessed anew unless this field chose that step.
  const Index views = document_->live()->scan().views;
  const bool recounted =
      !document_->analysing() && views > 0 && (std::exchange(images_changed_, false) || is_arriving);
  if (recounted && views != known_views_ && typed_ && step != 0 && step == own_step_) {
    // An arc that was typed is the whole scan's, however many of its images had been copied by then.
    known_views_ = views;
    if (!closed_by_user_) closed_->setChecked(io::seems_closed(views));
    commit();
    return;
  }
  if (views > 0 && (views != known_views_ || (step != 0 && step != own_step_))) {
    known_views_ = views;
    own_step_ = step;
    typed_ = closed_by_user_ = false;
    closed_->setChecked(step != 0 ? ends_on_a_view(step, views) : io::seems_closed(views));
  }
  setEnabled(known_views_ > 0);
  if (const io::Json direction = geometry.value("direction", by_arc ? io::Json("auto") : io::Json());
      direction == "auto") {
    direction_->setCurrentIndex(kMeasured);
  } else if (step != 0) {
    direction_->setCurrentIndex((step > 0) != (direction == "reversed") ? kClockwise : kAnticlockwise);
  }
  if (given.is_null() || step != 0)
    arc_->show_number(step != 0 ? std::optional(std::abs(step) * steps()) : std::nullopt);
}

void ArcField::commit() {
  const std::string typed = arc_->text().trimmed().toStdString();
  io::Json step = typed;
  if (const auto arc = arc_->number())
    step = *arc / steps() * (direction_->currentIndex() == kAnticlockwise ? -1 : 1);
  if (step.is_number()) own_step_ = step.get<double>();
  document_->edit("Arc", {{"geometry.angle_step_deg", typed.empty() ? "" : io::compact_text(step)},
                          {"geometry.direction",
                           direction_->currentIndex() == kMeasured && !typed.empty() ? R"("auto")" : ""}});
}

}  // namespace recon::gui
