#include "app/gui/panels/settings_panel.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/panels/fields/axis_finder.hpp"
#include "app/gui/panels/fields/hardening_slider.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/core/memory.hpp"
#include "recon/corrections/catalogue.hpp"

namespace recon::gui {
namespace {

struct Group {
  const char* title;
  std::vector<std::string_view> keys;
};

// These three stand for widgets that are no single key's field.
constexpr std::string_view kArc = "arc";
constexpr std::string_view kFindAxis = "find axis";
constexpr std::string_view kHardening = "hardening";
constexpr std::string_view kStep = "geometry.angle_step_deg";

/// Each correction's first key turns it on.
std::vector<std::string_view> correction_keys() {
  const Corrections table = all_corrections();
  std::vector<std::string_view> keys;
  for (const Correction* each : table.all()) {
    const std::string_view first = each->description().keys.front().name;
    keys.push_back(first == "beam_hardening" ? kHardening : first);
  }
  return keys;
}

const std::array<Group, 6>& common_groups() {
  static const std::array groups{
      Group{"Scanner", {"source_to_axis_mm", "source_to_detector_mm", "pixel_mm", kArc}},
      Group{"Centre of rotation", {"axis_column_px", "axis_tilt_deg", kFindAxis}},
      Group{"Volume", {"bin", "voxel_mm", "size", "center_mm", "type", "window"}},
      Group{"Method", {"method", "iterations", "strength", "filter"}},
      Group{"Corrections", correction_keys()},
      Group{"Images", {"files", "count", "flat", "dark", "white_level", "rotate_deg"}},
  };
  return groups;
}

/// A key of another method stays in view while it has a value, so that it can be cleared.
bool applies(const io::Key& key, const io::Json& settings) {
  const io::Json chosen = io::setting_in(settings, {.section = key.section, .name = "method", .help = {}});
  const bool iterative = !chosen.is_null() && chosen != "fdk";
  if (key.name == "nonnegative") return chosen == "sirt" || chosen == "os-sart";
  if (key.name == "extend") return iterative;
  if (!io::setting_in(settings, key).is_null()) return true;
  if (key.name == "strength") return chosen == "tv";
  if (key.name == "subsets") return chosen == "os-sart";
  return iterative || (key.name != "iterations" && key.name != "start");
}

}  // namespace

SettingsPanel::SettingsPanel(Workspace& workspace)
    : workspace_(&workspace),
      fields_(SettingField::make_all(workspace.document)),
      arc_(new ArcField(workspace.document)),
      no_match_(paragraph("No setting has these words.", "muted")),
      summary_(named(paragraph(), "Summary", "What the run will make and take")) {
  QWidget* below = scrolling(holder(column({summary_, {}}, 6, 4)));
  below->setFixedHeight(4 * fontMetrics().lineSpacing() + 18);
  named(search_, "Search the settings",
        "Finds a setting by its name, by its help, or by what other programs call it");
  search_->setPlaceholderText("Search the settings (Ctrl+F)");
  search_->setClearButtonEnabled(true);
  connect(search_, &QLineEdit::textChanged, this, &SettingsPanel::filter);
  auto* rule = new QFrame;
  rule->setFrameShape(QFrame::HLine);
  rule->setFrameShadow(QFrame::Sunken);
  setLayout(column({row({search_}, 4), {scrolling(arrange_fields()), 1}, rule, below}, 0, 0));
  setMinimumWidth(fontMetrics().horizontalAdvance("Source to detector 0.08888 0.08888 0.08888 /mm") + 46);

  const ScanDocument* document = &workspace.document;
  connect(document, &ScanDocument::edited, this, &SettingsPanel::show_values);
  connect(document, &ScanDocument::analysed, this, [this] {
    show_values();
    show_problems();
    show_summary();
  });
  connect(&workspace.runs, &Runs::memory_changed, this, &SettingsPanel::show_summary);
}

QWidget* SettingsPanel::arrange_fields() {
  QBoxLayout* common = column({}, 8, 4);
  QWidget* content = holder(common);
  const std::map<std::string_view, QWidget*> others{{kArc, arc_},
                                                    {kFindAxis, new AxisFinder(workspace_->document)},
                                                    {kHardening, new HardeningSlider(workspace_->document)}};
  const auto add_unsearched = [&](QBoxLayout& layout, QWidget* widget, int gap) {
    // A holder is hidden in its place, since some of them hide themselves.
    layout.addWidget(unsearched_.emplace_back(holder(column({widget}))));
    unsearched_.back()->setContentsMargins(0, gap, 0, 0);
  };
  common->addWidget(no_match_);
  no_match_->hide();
  for (const Group& group : common_groups()) {
    add_unsearched(*common, heading(group.title), common->count() > 1 ? 4 : 0);
    for (const std::string_view name : group.keys) {
      const auto field =
          std::ranges::find(fields_, name, [](const SettingField* f) { return f->key().name; });
      field == fields_.end() ? add_unsearched(*common, others.at(name), 0) : common->addWidget(*field);
    }
  }

  named(more_, "More settings", "Shows the settings that few scans need")->setText("More settings");
  more_->setCheckable(true);
  more_->setAutoRaise(true);
  more_->setArrowType(Qt::RightArrow);
  more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  add_unsearched(*common, more_, 0);

  QBoxLayout* rarer = column({}, 0, 4);
  rarer_ = holder(rarer);
  common->addWidget(rarer_);
  common->addStretch();
  for (std::string_view section; SettingField* field : fields_) {
    if (field->parent() != nullptr) continue;
    if (std::exchange(section, field->key().section) != field->key().section) {
      add_unsearched(*rarer, heading(to_qt(app::label_of({.section = {}, .name = section, .help = {}}))), 4);
    }
    rarer->addWidget(field);
  }
  rarer_->hide();
  connect(more_, &QToolButton::toggled, this, [this](bool shown) {
    filter();
    more_->setArrowType(shown ? Qt::DownArrow : Qt::RightArrow);
  });
  return content;
}

void SettingsPanel::show_values() {
  const ScanDocument& document = workspace_->document;
  const auto& live = document.live();
  const io::Json defaults =
      io::to_json(live && live->has_geometry() ? live->scan().settings : io::ScanSettings{});
  const auto has_region = [&](std::string_view name) {
    return !io::setting_in(document.settings(), {.section = "corrections", .name = name, .help = {}})
                .is_null();
  };
  for (SettingField* field : fields_) {
    // What a region measures replaces the given value, and shows as its default.
    const std::string_view name = field->key().name;
    const bool replaced = (name == "water_per_mm" && has_region("water_region_mm")) ||
                          (name == "air_per_mm" && has_region("air_region_mm"));
    field->setEnabled(!replaced);

    field->show_value(replaced ? io::Json() : io::setting_in(document.settings(), field->key()),
                      io::setting_in(defaults, field->key()));
  }
  filter();
}

void SettingsPanel::filter() {
  const std::string search = search_->text().trimmed().toStdString();
  bool any = false;
  for (SettingField* field : fields_) {
    const io::Key& key = field->key();
    const bool shown = search.empty()
                           ? key.section != "reconstruction" || applies(key, workspace_->document.settings())
                           : app::matches_search(key, search);
    field->setVisible(shown);
    field->show_help(!search.empty());
    any = any || shown;
  }
  for (QWidget* widget : unsearched_) widget->setVisible(search.empty());
  rarer_->setVisible(!search.empty() || more_->isChecked());
  no_match_->setVisible(!any);
}

void SettingsPanel::show_problems() {
  const app::LiveScan& live = *workspace_->document.live();
  // A contradiction is shown with its remedy, beside the picture.
  const io::Key* blamed = live.resolved().contradiction ? nullptr : app::key_named_in(live.problem());
  for (SettingField* field : fields_) {
    const std::string path = field->key().path();
    QString problem;
    const bool needed = std::ranges::count(live.missing(), path) > 0;
    const QWidget* asker = path == kStep ? static_cast<QWidget*>(arc_) : field;
    if (auto* edit = asker->findChild<NumberEdit*>()) {
      edit->set_needed(needed);
    } else if (needed) {
      problem = "Needed";
    }
    if (blamed != nullptr && blamed->path() == path) problem = to_qt(app::with_labels(live.problem()));
    // Too short an arc is more often a wrong number than a reason to allow it.
    const bool about_arc = !arc_->isHidden() &&
                           (path == kStep || (field->key().name == "allow_short_arc" && !problem.isEmpty()));
    if (about_arc) arc_->show_problem(problem);
    field->show_problem(about_arc ? QString() : problem);
    if (!about_arc && (needed || !problem.isEmpty()) && rarer_->isAncestorOf(field)) more_->setChecked(true);
  }
}

void SettingsPanel::show_summary() {
  const auto& live = workspace_->document.live();
  if (!live) return;
  const io::OpenScan& scan = live->scan();
  QStringList lines;
  if (scan.has_images()) lines << text("{} images of {} × {}", scan.views, scan.size.columns, scan.size.rows);
  if (live->can_reconstruct()) {
    const VolumeGrid& grid = live->grid();
    lines.last() += to_qt(", " + live->resolved().scan_kind);
    lines << text("{} × {} × {} voxels, {} on disk", grid.size[0], grid.size[1], grid.size[2],
                  format_bytes(grid.voxels() * kFloatBytes));
    if (!workspace_->runs.memory_needed().isEmpty()) lines << "Needs " + workspace_->runs.memory_needed();
  } else if (!live->arrival().empty()) {
    lines = {to_qt(live->arrival()), live->missing().empty() ? "It can be reconstructed once it is complete."
                                                             : "Fill in the fields marked in red."};
  } else if (live->resolved().contradiction) {
    lines << "The projections do not fit the settings.";
  } else {
    lines << (live->problem().empty() ? "Fill in the fields marked in red."
                                      : to_qt(app::with_labels(live->problem())));
  }
  summary_->setText(lines.join('\n'));
  set_tone(*summary_, live->problem().empty() || !live->arrival().empty() ? "" : "bad");
}

}  // namespace recon::gui
