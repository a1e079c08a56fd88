#include "app/gui/pages/preview/preview_page.hpp"

#include <nlohmann/json.hpp>

#include "app/core/viewing/turn.hpp"
#include "app/gui/pages/preview/improvements.hpp"
#include "app/gui/pages/preview/straighten_button.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/profile.hpp"
#include "app/gui/widgets/window_control.hpp"

namespace recon::gui {
namespace {

/// These are in the order of PreviewTool.
constexpr std::array kPreviewTools{
    ToolRow::Words{"Profile", "P",
                   "Drag a line for its profile. The wheel changes the slice, and with Ctrl it zooms."},
    ToolRow::Words{"Contrast", "W", "Drag up to brighten the picture, and left for more contrast."},
    ToolRow::Words{"Turn", "T", "Drag along an edge that should be level or upright."},
    ToolRow::Words{"Crop", "X", "Drag the box's handles, or draw a new box. What is red is cut off."}};

QString badge_for(const Previews::Delivery& delivery, const ScanDocument& document) {
  const app::LiveScan& live = *document.live();
  if (!live.arrival().empty()) return to_qt(live.arrival());
  if (delivery.request.coarse) return "Coarse preview, refining…";
  if (delivery.provisional || delivery.superseded || document.analysing()) return "Updating…";
  if (delivery.slice->picture.reduction > 1) return "Coarse preview: too many voxels to refine";
  return live.scan().settings.method.algorithm == Algorithm::fdk
             ? ""
             : "By FDK: the iterations are left to Reconstruct";
}

}  // namespace

PreviewPage::PreviewPage(Workspace& workspace)
    : Page(workspace),
      grey_(workspace.history),
      tools_(new ToolRow(kPreviewTools, "Preview ")),
      slice_(slider("Slice", "Which slice is previewed")),
      frame_(slider("Previewed frame", "Which frame of the time series is previewed and reconstructed")),
      frame_label_(label()),
      hint_(label(tools_->hint(), "muted")),
      whole_(button("Whole field", "Makes the volume cover the field of view again")),
      upright_(button("No turn", "Makes the volume stand along the axis again")),
      range_(button("Export this range", "Exports whole numbers, from this window's black to its white")),
      previews_(workspace.environment.program) {
  for (std::size_t n = 0; const char* name : {"Preview", "Preview xz", "Preview yz"}) {
    connect_pane(*(panes_[n++] = new PreviewPane(name, grey_)));
  }
  arrange();
  connect_controls();
  follow_document();
}

void PreviewPage::arrange() {
  ScanDocument* document = &workspace().document;
  named(plane_, "Plane", "The direction of the slice")->addItems(plane_names() << "All three");
  named(compare_, "Before and after", "Shows the slice without a correction beside the corrected one");
  compare_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  hint_->setMinimumSize(
      1, whole_->sizeHint().height());  // The pictures then keep their size when a button shows.

  auto* improvements = new Improvements(*document);
  connect(improvements, &Improvements::comparison_wanted, this, [this](const QString& correction) {
    compared_ = correction.isEmpty() ? "Before all corrections" : "Before " + correction;
    invalidate();
  });
  auto* straighten = new StraightenButton(*document);
  connect(straighten, &QPushButton::clicked, this, [this] { plane_->setCurrentIndex(3); });
  connect(&straighten->work(), &Background::failed, hint_, &QLabel::setText);
  connect(range_, &QPushButton::clicked, this, &PreviewPage::choose_export_range);
  range_->setEnabled(false);
  auto* window = new WindowControl(grey_, "Preview ");
  window->setFixedHeight(9 * fontMetrics().height());
  profile_->show_message("Drag a line on the slice for its profile.");
  QWidget* side = scrolling(holder(column({improvements, window, range_, {profile_, 1}}, 3, 3)));
  side->setMinimumWidth(18 * fontMetrics().height());
  QWidget* upper = holder(row({{before_, 3}, {panes_[0], 3}, side}, 0, 2));
  lower_ = holder(row({{panes_[1], 1}, {panes_[2], 1}}, 0, 2));
  setLayout(column({holder(row({tools_, straighten, improvements->starter(), {}, compare_, plane_}, 4)),
                    {holder(column({{upper, 1}, {lower_, 1}}, 0, 2)), 1},
                    holder(row({hint_, whole_, upright_, {slice_, 1}, frame_label_, {frame_, 1}}, 4))},
                   0, 0));
  for (QWidget* widget :
       std::initializer_list<QWidget*>{before_, lower_, frame_, frame_label_, whole_, upright_})
    widget->hide();
}

void PreviewPage::connect_controls() {
  ScanDocument* document = &workspace().document;
  connect(tools_, &ToolRow::changed, this, &PreviewPage::choose_tool);
  connect(plane_, &QComboBox::currentIndexChanged, this, &Page::invalidate);
  connect(compare_, &QComboBox::activated, this, [this](int index) {
    compared_ = index > 0 ? compare_->currentText() : "";
    invalidate();
  });
  connect(slice_, &QSlider::valueChanged, this, [this](int index) {
    move_position(kPlanes[first_plane()].normal, (index + 0.5) / (slice_->maximum() + 1));
  });
  connect(frame_, &QSlider::valueChanged, this,
          [document](int index) { document->edit("Frame", {{"frames.index", std::to_string(index)}}); });
  connect(whole_, &QPushButton::clicked, this,
          [document] { document->edit("Whole field", {{"volume.size", ""}, {"volume.center_mm", ""}}); });
  connect(upright_, &QPushButton::clicked, this,
          [document] { document->edit("No turn", {{"volume.turn_deg", ""}}); });

  connect(&previews_, &Previews::delivered, this, &PreviewPage::show_delivery);
  connect(&previews_.work(), &Background::failed, this, [this, document](const QString& message) {
    // A guess at wrong settings fails too, and their analysis will say why.
    if (!document->analysing()) show_message(message);
  });
  connect(before_, &ImageView::stepped, panes_[0], &ImageView::stepped);
  for (const auto& [view, twin] :
       {std::pair<ImageView*, ImageView*>{panes_[0], before_}, {before_, panes_[0]}})
    connect(view, &ImageView::camera_moved, this, [view, twin] { twin->set_camera(view->camera()); });
}

void PreviewPage::connect_pane(PreviewPane& pane) {
  const auto count = [&pane](int axis) { return static_cast<double>(pane.grid().size[axis]); };
  connect(&pane, &ImageView::stepped, this, [=, this, &pane](int steps) {
    const int axis = pane.plane().normal;
    move_position(axis, position_[axis] + steps / count(axis));
  });
  connect(&pane, &PreviewPane::clicked, this, [=, this, &pane](QPointF at) {
    if (!shows_three()) return;
    position_[pane.plane().across] = (at.x() + 0.5) / count(pane.plane().across);
    move_position(pane.plane().up, (at.y() + 0.5) / count(pane.plane().up));
  });
  connect(&pane, &PreviewPane::line_changed, this, [this, &pane] { show_profile(pane); });
  connect(&pane, &PreviewPane::levelled, this, [this, &pane] { level(pane); });
  connect(&pane, &PreviewPane::cropped, this,
          [this, &pane](const app::VoxelBox& box, bool finished) { crop(pane, box, finished); });
}

void PreviewPage::follow_document() {
  const ScanDocument* document = &workspace().document;
  connect(document, &ScanDocument::analysed, this, &Page::invalidate);
  connect(document, &ScanDocument::edited, this, [this] {
    shows_full_guess_ = false;
    if (isVisible()) order_slices();
  });
  connect(document, &ScanDocument::replaced, this, [this] {
    position_ = {0.5, 0.5, 0.5};
    compared_.clear();
    grey_.reset();
    samples_ = {};
    tools_->choose_first();
    plane_->setCurrentIndex(0);
    for (PreviewPane* pane : panes_) {
      pane->set_camera({});
      pane->clear_line();
    }
    restart_worker();
    invalidate();
  });
  connect(&workspace().runs, &Runs::device_chosen, this, [this] {
    if (device_ == workspace().runs.device()) return;
    restart_worker();
    invalidate();
  });
}

void PreviewPage::restart_worker() {
  device_ = workspace().runs.device();
  previews_.restart(workspace().document.is_open() ? device_ : "");
}

void PreviewPage::choose_tool() {
  hint_->setText(tools_->hint());
  for (PreviewPane* pane : panes_) pane->set_tool(tool());
  const QSignalBlocker quiet(plane_);
  if (tool() >= PreviewTool::turn) plane_->setCurrentIndex(3);
  invalidate();
}

void PreviewPage::refresh() {
  const ScanDocument& document = workspace().document;
  const io::Json volume = document.settings().value("volume", io::Json::object());
  whole_->setVisible(volume.contains("size") || volume.contains("center_mm"));
  upright_->setVisible(volume.contains("turn_deg"));
  slice_->setEnabled(document.can_preview());
  list_corrections();
  lower_->setVisible(shows_three());
  if (!document.can_preview()) {
    previews_.cancel();
    const char* why =
        document.can_reconstruct()
            ? "Previews are by FDK, which cannot do this scan. Reconstruct shows the slice as it improves."
            : "A preview appears once the settings marked in red are put right.";
    show_message(document.live() ? why : "Opening…");
    return;
  }
  show_sliders();
  order_slices();
}

void PreviewPage::list_corrections() {
  const ScanDocument& document = workspace().document;
  corrections_.clear();
  if (document.can_preview()) corrections_ = app::corrections_in_use(*document.live());
  compare_->clear();
  compare_->addItem("No comparison");
  if (!corrections_.empty()) compare_->addItem("Before all corrections");
  for (const app::NamedCorrection& correction : corrections_)
    compare_->addItem(text("Before {}", correction.name));
  compare_->setCurrentIndex(
      compared_.isEmpty() ? 0 : std::min(std::max(compare_->findText(compared_), 1), compare_->count() - 1));
  compare_->setEnabled(!corrections_.empty());
  if (before_->isHidden()) before_->show_message("Reconstructing…");
  before_->setVisible(compare_->currentIndex() > 0);
}

void PreviewPage::show_sliders() {
  const app::LiveScan& live = *workspace().document.live();
  const int axis = kPlanes[first_plane()].normal;
  const QSignalBlocker quiet_slice(slice_);
  slice_->setMaximum(static_cast<int>(live.grid().size[axis] - 1));
  slice_->setValue(static_cast<int>(app::index_at_share(position_[axis], live.grid().size[axis])));

  const QSignalBlocker quiet_frame(frame_);
  const auto frames = static_cast<int>(io::frame_count(live.scan()));
  frame_->setMaximum(frames - 1);
  if (!frame_->isSliderDown())
    frame_->setValue(static_cast<int>(live.scan().settings.frames.index.value_or(0)));
  frame_label_->setText(text("Frame {}", frame_->value()));
  frame_->setVisible(frames > 1);
  frame_label_->setVisible(frames > 1);
}

void PreviewPage::order_slices() {
  const ScanDocument& document = workspace().document;
  if (!document.can_preview()) return;
  const app::LiveScan& live = *document.live();
  for (ImageView* view : std::initializer_list<ImageView*>{panes_[0], panes_[1], panes_[2], before_}) {
    if (view->picture() != nullptr && live.arrival().empty()) view->set_badge("Updating…");
  }
  Previews::Order order;
  order.provisional = document.analysing();
  order.awaits_earlier = !live.arrival().empty();
  order.skips_coarse =
      std::exchange(shows_full_guess_, false) || (order.awaits_earlier && panes_[0]->picture() != nullptr);
  order.scan = std::make_shared<const io::Json>(order.provisional ? live.preview_after(document.settings())
                                                                  : live.preview());
  if (order.scan->is_null()) {
    previews_.cancel();
    return;
  }
  if (const int choice = compare_->currentIndex(); choice > 0) {
    const std::span all(corrections_);
    order.before = std::make_shared<const io::Json>(
        app::preview_without(*order.scan, choice == 1 ? all : all.subspan(choice - 2, 1)));
  }
  for (int n = 0; n < (shows_three() ? 3 : 1); ++n) {
    const int plane = first_plane() + n;
    order.slices.push_back({plane, position_[kPlanes[plane].normal], false, tool() == PreviewTool::crop});
    panes_[n]->set_crosshair(shows_three() && tool() != PreviewTool::crop ? std::optional(position_)
                                                                          : std::nullopt);
  }
  previews_.order(std::move(order));
}

void PreviewPage::show_delivery(const Previews::Delivery& delivery) {
  ScanDocument& document = workspace().document;
  const QString badge = badge_for(delivery, document);
  if (delivery.is_before) {
    show_before(delivery, badge);
    return;
  }
  const std::size_t place = shows_three() ? delivery.request.plane : 0;
  PreviewPane* pane = panes_[place];
  pane->show_message("");  // The picture that is about to go is not worth colouring again.
  samples_[place] = delivery.sorted_values;
  std::vector<float> all;
  for (const std::vector<float>& sample : std::span(samples_).first(shows_three() ? 3 : 1))
    std::ranges::inplace_merge(all, all.insert(all.end(), sample.begin(), sample.end()));
  grey_.set_values(std::move(all),
                   document.live()->resolved().scan.outline().scale.converts() ? "HU" : "/mm");
  pane->show_slice(delivery.slice, delivery.request);
  pane->set_badge(badge);

  if (place > 0) return;
  range_->setEnabled(true);
  shows_full_guess_ = delivery.provisional && !delivery.request.coarse && !delivery.superseded;
  if (!delivery.request.coarse && !delivery.provisional && document.live()->arrival().empty())
    document.set_slice_warnings(delivery.slice->warnings);
}

void PreviewPage::show_before(const Previews::Delivery& delivery, const QString& badge) {
  // One grey scale is fairest, unless the correction has changed the scale of the values.
  const app::Window own = app::automatic_window(delivery.sorted_values);
  const app::Window after = app::automatic_window(grey_.sorted_values());
  const bool alike = std::max(std::abs(own.high - after.high), std::abs(own.low - after.low)) <
                     0.15 * (after.high - after.low);
  grey_.disconnect(before_);
  if (alike)
    connect(&grey_, &GreyWindow::changed, before_,
            [this] { before_->set_window(grey_.window(), grey_.unit()); });
  before_->show_picture({delivery.slice, &delivery.slice->picture},
                        ImageFrame::of_slice(delivery.slice->grid, kPlanes[delivery.request.plane]),
                        alike ? grey_.window() : own);
  before_->set_caption(compare_->currentText());
  before_->set_badge(badge.isEmpty() && !alike ? "Its own grey scale" : badge);
  before_->set_camera(panes_[0]->camera());
}

void PreviewPage::show_message(const QString& message) {
  range_->setEnabled(false);
  panes_[0]->show_message(message);
  for (ImageView* view : std::initializer_list<ImageView*>{panes_[1], panes_[2], before_})
    view->show_message("");
}

void PreviewPage::show_profile(const PreviewPane& pane) {
  for (PreviewPane* other : panes_) {
    if (other != &pane) other->clear_line();
  }
  const QLineF line = pane.line();
  profile_->show_series(
      profile_series(app::line_profile(*pane.picture(), {line.x1(), line.y1()}, {line.x2(), line.y2()}),
                     std::hypot(pane.line_mm().x(), pane.line_mm().y()), grey_.unit()));
}

void PreviewPage::move_position(int axis, double share) {
  position_[axis] = std::clamp(share, 0.0, 1.0);
  shows_full_guess_ = false;
  invalidate();
}

void PreviewPage::level(const PreviewPane& pane) {
  ScanDocument& document = workspace().document;
  // The line was drawn on a picture of the turn that was last analysed.
  if (document.analysing()) return;
  const app::TurnDeg now =
      document.live()->scan().settings.volume.turn_deg.value_or(OrAuto<app::TurnDeg>{}).value;
  document.edit("Turn",
                {{"volume.turn_deg", io::compact_text(app::levelling(now, pane.plane(), pane.line_mm().x(),
                                                                     pane.line_mm().y()))}});
}

void PreviewPage::crop(const PreviewPane& pane, const app::VoxelBox& box, bool finished) {
  for (PreviewPane* each : panes_) each->show_box(box);
  if (!finished) return;
  const VolumeGrid region = pane.grid().part(box);
  const Vec3 center = region.center_mm;
  workspace().document.edit("Crop", {{"volume.size", io::compact_text(region.size)},
                                     {"volume.center_mm", io::compact_text({center.x, center.y, center.z})}});
}

void PreviewPage::choose_export_range() {
  ScanDocument& document = workspace().document;
  const auto [low, high] = grey_.window();
  grey_.hold();
  std::vector<ScanDocument::Edit> edits{{"output.window", fmt::format("[{:.5g}, {:.5g}]", low, high)}};
  if (document.output().type == io::VoxelType::float32) edits.emplace_back("output.type", R"("uint16")");
  document.edit("Output range", edits);
}

}  // namespace recon::gui
