#include "app/gui/pages/sweep_page.hpp"

#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/machine.hpp"
#include "recon/cpu/cpu_device.hpp"

namespace recon::gui {
namespace {

constexpr const char* kSweepHint =
    "Choose a setting and press Sweep. A small region, cropped in the preview, is quickest.";

io::Key geometry_key(std::string_view name) { return {.section = "geometry", .name = name, .help = {}}; }

}  // namespace

SweepPage::SweepPage(Workspace& workspace)
    : Page(workspace),
      start_(button("Sweep", "Reconstructs the slice at each value")),
      use_(button("Use this value", "Puts the value that is shown into the settings")),
      value_(slider("Swept value", "Which of the values is shown")) {
  named(key_, "Swept setting", "The setting to vary");
  named(first_, "Sweep from", "The first value");
  named(last_, "Sweep to", "The last value");
  named(step_, "Sweep step", "From one value to the next");
  named(slice_, "Sweep slice", "Its index along z. A tilt shows best far from the middle.");
  for (NumberEdit* edit : {first_, last_, step_, slice_}) edit->setButtonSymbols(QAbstractSpinBox::NoButtons);
  curve_->setToolTip("Higher is sharper. Click to see a value's slice.");
  setLayout(column({holder(row({key_,
                                label("from"),
                                {first_, 1},
                                label("to"),
                                {last_, 1},
                                label("step"),
                                {step_, 1},
                                label("slice"),
                                {slice_, 1},
                                start_},
                               6)),
                    {splitter(Qt::Vertical, {{image_, 4}, {curve_, 1}}), 1},
                    holder(row({{value_, 1}, use_}, 6, 10))},
                   0, 0));
  connect_controls();
  clear(kSweepHint);

  connect(&workspace.document, &ScanDocument::analysed, this, &Page::invalidate);
  connect(&workspace.document, &ScanDocument::replaced, this, [this] {
    for (NumberEdit* edit : {first_, last_, step_, slice_}) edit->show_text("");
    clear(kSweepHint);
  });
}

void SweepPage::connect_controls() {
  connect(key_, &QComboBox::activated, this, [this] {
    for (NumberEdit* edit : {first_, last_, step_}) edit->show_text("");
    suggest_range();
  });
  connect(start_, &QPushButton::clicked, this, [this] {
    if (waiting_)
      clear(kSweepHint);
    else if (work_.busy())
      work_.cancel();
    else
      start();
  });
  connect(&work_, &Background::busy_changed, this, [this] {
    start_->setText(work_.busy() ? "Stop" : "Sweep");
    if (pictures_.empty() && !work_.busy() && live_) clear(kSweepHint);
    show_step();
  });
  connect(&work_, &Background::failed, this, &SweepPage::clear);
  const auto choose = [this](double step) {
    follows_sharpest_ = false;
    value_->setValue(qRound(step));
  };
  connect(value_, &QSlider::actionTriggered, this, [this] { follows_sharpest_ = false; });
  connect(value_, &QSlider::valueChanged, this, &SweepPage::show_step);
  connect(image_, &ImageView::stepped, this, [=, this](int steps) { choose(value_->value() + steps); });
  connect(curve_, &Plot::dragged, this,
          [=, this](double /*from*/, double to) { choose((to - sweep_.first) / sweep_.step); });
  connect(use_, &QPushButton::clicked, this, [this] {
    const io::Json value = app::swept_value(live_->scan(), sweep_.key, sweep_.value(value_->value()));
    workspace().document.edit("Swept value", {{geometry_key(sweep_.key).path(), io::compact_text(value)}});
  });
}

void SweepPage::refresh() {
  const ScanDocument& document = workspace().document;
  start_->setEnabled(document.can_tune() || work_.busy());
  key_->setEnabled(document.can_tune());
  if (!document.can_tune()) return;
  const QString chosen = key_->count() > 0 ? key_->currentData().toString() : "axis_column_px";
  key_->clear();
  for (const io::Key* key : app::sweepable_keys(document.live()->scan().settings.geometry))
    key_->addItem(to_qt(app::label_of(*key)), to_qt(std::string(key->name)));
  key_->setCurrentIndex(std::max(key_->findData(chosen), 0));
  suggest_range();
  show_step();
  if (waiting_) start();
}

std::string SweepPage::settings_but(const std::string& key) const {
  io::Json settings = workspace().document.settings();
  io::override_setting(settings, geometry_key(key).path(), {});
  return io::compact_text(settings);
}

void SweepPage::suggest_range() {
  const app::LiveScan& live = *workspace().document.live();
  const app::Sweep usual = app::Sweep::around(live.scan(), key());
  const Index slices = live.grid().size[2];
  first_->set_default(usual.first);
  last_->set_default(usual.value(usual.count - 1));
  step_->set_default(usual.step);
  slice_->set_default(static_cast<double>(key() == "axis_tilt_deg" ? slices * 4 / 5 : slices / 2));
}

void SweepPage::clear(const QString& message) {
  live_ = nullptr;
  waiting_ = false;
  windows_.clear();
  pictures_.clear();
  sharpness_.clear();
  work_.cancel();
  image_->show_message(message);
  curve_->show_series({});
  value_->setRange(0, 0);
  show_step();
}

void SweepPage::start() {
  if (workspace().document.analysing()) {
    clear("Waiting for what is being measured…");
    waiting_ = true;
    return;
  }
  if (!workspace().document.can_tune()) return;
  const auto live = workspace().document.live();
  const VolumeGrid& grid = live->grid();
  const auto first = first_->number_or_default();
  const auto last = last_->number_or_default();
  const auto step = step_->number_or_default();
  const double slice = slice_->number_or_default().value_or(-1);
  clear("Reconstructing the first slice…");
  try {
    if (!first || !last || !step) throw InputError("the range needs three numbers");
    if (slice < 0 || slice >= static_cast<double>(grid.size[2]))
      throw InputError("the slice must be from 0 to {}", grid.size[2] - 1);
    sweep_ = app::Sweep::over(key(), std::min(*first, *last), std::max(*first, *last), *step);
    if (sweep_.count * grid.slice_voxels() * kFloatBytes > io::free_host_memory() / 2)
      throw InputError("so many slices do not fit into memory. Take fewer, or a smaller region");
  } catch (const InputError& error) {
    clear(to_qt(app::with_labels(error.what())));
    return;
  }
  slice_index_ = static_cast<Index>(slice);
  follows_sharpest_ = true;
  work_.start([this, live, sweep = sweep_, index = slice_index_](const auto& stop, const auto& post) {
    const Context context = on_cpu(app::host_context({}, stop));
    app::run_sweep(sweep, live->resolved(), index, context, [&](app::SweptSlice done) {
      post([this, shared = std::make_shared<app::SweptSlice>(std::move(done))] { add(std::move(*shared)); });
    });
    post([this, live, warnings = context.warnings()] {
      if (workspace().document.live() == live) workspace().document.set_slice_warnings(warnings);
    });
  });
  live_ = live;
  settings_used_ = settings_but(sweep_.key);
}

void SweepPage::add(app::SweptSlice slice) {
  const VolumeGrid& grid = live_->grid();
  // Changing a length scales the values, so each such slice gets its own window.
  const bool own_window = windows_.empty() || sweep_.key.ends_with("_mm");
  windows_.push_back(own_window ? app::automatic_window(app::sorted_sample(slice.voxels)) : windows_.back());
  pictures_.push_back(
      std::make_shared<const app::Picture>(ImageSize{grid.size[0], grid.size[1]}, std::move(slice.voxels)));
  sharpness_.push_back(slice.sharpness);
  const io::Key key = geometry_key(sweep_.key);
  if (slice.step > 0) {
    curve_->show_series({.title = "Sharpness",
                         .values = sharpness_,
                         .first_x = sweep_.first,
                         .last_x = sweep_.value(slice.step),
                         .x_unit = to_qt(app::unit_of(key)),
                         .x_digits = 6});
  }
  value_->setMaximum(static_cast<int>(slice.step));
  if (follows_sharpest_)
    value_->setValue(static_cast<int>(std::ranges::max_element(sharpness_) - sharpness_.begin()));
  show_step();
}

void SweepPage::show_step() {
  use_->setEnabled(!pictures_.empty());
  value_->setEnabled(!pictures_.empty());
  if (pictures_.empty()) return;
  const int step = value_->value();
  const VolumeGrid& grid = live_->grid();
  const io::Key key = geometry_key(sweep_.key);
  const bool sharpest = sharpness_[step] == std::ranges::max(sharpness_);
  const bool at_end = step == 0 || step == value_->maximum();
  image_->show_picture(pictures_[step], ImageFrame::of_slice(grid, kPlanes[0]), windows_[step]);
  image_->set_caption(text("{} {} {} · {}", app::label_of(key), sweep_.value(step), app::unit_of(key),
                           app::describe_slice(grid, kPlanes[0], slice_index_)));
  QString badge;
  if (sharpest) badge = at_end ? "Sharpest, but at an end of the range" : "Sharpest";
  if (sharpest && sweep_.key.ends_with("_mm")) badge = "Sharpest, but this setting also scales the slice";
  if (settings_used_ != settings_but(sweep_.key)) badge = "Other settings have changed; sweep again";
  if (const auto& now = workspace().document.live(); now && now->inputs() != live_->inputs())
    badge = "The images have changed; sweep again";
  if (work_.busy())
    badge = text("Slice {} of {}…", std::min(std::ssize(pictures_) + 1, sweep_.count), sweep_.count);
  image_->set_badge(badge);
  curve_->set_band(sweep_.value(step), sweep_.value(step));
}

}  // namespace recon::gui
