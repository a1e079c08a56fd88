#include "app/gui/pages/preview_page.hpp"

#include <nlohmann/json.hpp>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

/// A smaller box counts as a click.
constexpr Index kLeastBoxVoxels = 4;
/// A larger slice is most often a typing mistake, and would take gigabytes.
constexpr Index kMostRefinedVoxels = Index{1} << 26;

QString badge_for(bool coarse, bool refines, Algorithm method) {
  if (!coarse) return method == Algorithm::fdk ? "" : "By FDK: the iterations are left to Reconstruct";
  return refines ? "Coarse preview, refining…" : "Coarse preview: too many voxels to refine";
}

/// Opens the scan for the "Before" view, or returns null if `settings` is null. `earlier` is the last such
/// scan, which may have read other images than `live`.
std::shared_ptr<const app::LiveScan> open_before(const io::ScanSource& source, const io::Json& settings,
                                                 const app::LiveScan& live, const app::LiveScan* earlier,
                                                 const Context& context) {
  if (settings.is_null()) return nullptr;
  const bool same_images = earlier == nullptr || earlier->scan().files == live.scan().files;
  auto before =
      std::make_shared<const app::LiveScan>(source, settings, same_images ? &live : earlier, context.muted());
  if (!before->can_preview()) throw InputError("{}", before->problem());
  return before;
}

}  // namespace

PreviewPage::PreviewPage(Workspace& workspace)
    : Page(workspace),
      slice_(slider("Slice", "Which slice is previewed")),
      whole_(button("Whole field", "Makes the volume cover the field of view again")) {
  named(plane_, "Plane", "The direction of the slice")->addItems(plane_names());
  named(compare_, "Before and after", "Shows the slice without a correction beside the corrected one");
  compare_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  before_->hide();
  QLabel* hint =
      label("Drag a box to choose the region. The wheel changes the slice, and with Ctrl it zooms.", "muted");
  hint->setMinimumWidth(1);
  setLayout(column({holder(row({plane_, {slice_, 1}, compare_, whole_}, 6, 10)),
                    {holder(row({{before_, 1}, {image_, 1}}, 0, 2)), 1},
                    holder(row({hint}, 6))},
                   0, 0));
  image_->set_overlay([this](QPainter& painter) {
    if (box_) image_->draw_box(painter, *box_);
  });

  ScanDocument* document = &workspace.document;
  connect(document, &ScanDocument::analysed, this, &Page::invalidate);
  connect(document, &ScanDocument::edited, this, [this] {
    work_.cancel();
    for (ImageView* view : {image_, before_}) {
      if (view->picture() != nullptr) view->set_badge("Updating…");
    }
  });
  connect(document, &ScanDocument::inputs_changed, this, [this] { live_before_ = nullptr; });
  connect(document, &ScanDocument::replaced, this, [this] {
    position_ = {0.5, 0.5, 0.5};
    plane_->setCurrentIndex(0);
    compare_->setCurrentIndex(0);
    image_->set_camera({});
    image_->show_message("Opening…");
    live_before_ = nullptr;
    invalidate();
  });
  connect(plane_, &QComboBox::currentIndexChanged, this, &Page::invalidate);
  connect(slice_, &QSlider::valueChanged, this, [this](int index) {
    position_[plane().normal] = (index + 0.5) / (slice_->maximum() + 1);
    reconstruct_slice();
  });
  connect(compare_, &QComboBox::activated, this, [this] {
    compared_ = compare_->currentText();
    reconstruct_slice();
  });
  for (const auto& [view, twin] : {std::pair{image_, before_}, {before_, image_}}) {
    connect(view, &ImageView::stepped, this,
            [this](int steps) { slice_->setValue(slice_->value() + steps); });
    connect(view, &ImageView::dragged, this, &PreviewPage::drag_region);
    connect(&work_, &Background::failed, view, &ImageView::show_message);
    connect(view, &ImageView::camera_moved, this, [view, twin] { twin->set_camera(view->camera()); });
  }
  connect(whole_, &QPushButton::clicked, this,
          [document] { document->edit("Whole field", {{"volume.size", ""}, {"volume.center_mm", ""}}); });
}

void PreviewPage::refresh() {
  const ScanDocument& document = workspace().document;
  const io::Json volume = document.settings().value("volume", io::Json::object());
  whole_->setEnabled(volume.contains("size") || volume.contains("center_mm"));
  slice_->setEnabled(document.can_preview());
  if (!document.can_preview()) {
    work_.cancel();
    before_->hide();
    const char* why =
        document.can_reconstruct()
            ? "Previews are by FDK, which cannot do this scan. Reconstruct shows the slice as it improves."
            : "A preview appears once the settings marked in red are put right.";
    image_->show_message(document.live() ? why : "Opening…");
    return;
  }
  list_corrections();
  const auto count = static_cast<int>(document.live()->grid().size[plane().normal]);
  const QSignalBlocker quiet(slice_);
  slice_->setMaximum(count - 1);
  slice_->setValue(static_cast<int>(position_[plane().normal] * count));
  reconstruct_slice();
}

void PreviewPage::list_corrections() {
  const bool comparing = compare_->currentIndex() > 0;
  corrections_ = app::corrections_in_use(*workspace().document.live());
  compare_->clear();
  compare_->addItem("No comparison");
  if (!corrections_.empty()) compare_->addItem("Before all corrections");
  for (const app::NamedCorrection& correction : corrections_)
    compare_->addItem(text("Before {}", correction.name));
  compare_->setCurrentIndex(
      comparing ? std::min(std::max(compare_->findText(compared_), 1), compare_->count() - 1) : 0);
  compare_->setEnabled(!corrections_.empty());
}

io::Json PreviewPage::settings_before() const {
  const int choice = compare_->currentIndex();
  if (choice <= 0) return {};
  const std::span all(corrections_);
  return app::settings_without(workspace().document.settings(), *workspace().document.live(),
                               choice == 1 ? all : all.subspan(choice - 2, 1));
}

void PreviewPage::reconstruct_slice() {
  const ScanDocument& document = workspace().document;
  if (!document.can_preview() || document.analysing()) return;
  if (image_->picture() != nullptr) image_->set_badge("Updating…");
  if (before_->isHidden()) before_->show_message("Reconstructing…");
  before_->setVisible(compare_->currentIndex() > 0);
  work_.start([this, live = document.live(), plane = plane(), index = Index{slice_->value()},
               source = document.source(), settings = settings_before(),
               earlier = live_before_](const auto& stop, const auto& post) {
    const Context context = app::host_context({}, stop);
    const auto before = open_before(source, settings, *live, earlier.get(), context);
    const VolumeGrid& grid = live->grid();
    const bool refines = grid.size[plane.across] * grid.size[plane.up] <= kMostRefinedVoxels;
    for (const bool coarse : {true, false}) {
      if (!coarse && !refines) return;
      const QString badge = badge_for(coarse, refines, live->scan().settings.method.algorithm);
      const auto picture = std::make_shared<const app::Picture>(live->slice(plane, index, coarse, context));
      const app::Window window = app::automatic_window(app::sorted_sample(picture->values));
      post([=, this, warnings = context.warnings()] {
        if (!coarse) workspace().document.set_slice_warnings(warnings);
        shown_grid_ = grid;
        shown_plane_ = plane;
        image_->show_picture(picture, ImageFrame::of_slice(grid, plane), window);
        image_->set_caption(to_qt(app::describe_slice(grid, plane, index)));
        image_->set_badge(badge);
      });
      if (!before) continue;
      const auto plain =
          std::make_shared<const app::Picture>(before->slice(plane, index, coarse, context.muted()));
      post([=, this, own = app::automatic_window(app::sorted_sample(plain->values))] {
        live_before_ = before;
        show_before(plain, own, window, badge);
      });
    }
  });
}

void PreviewPage::show_before(const std::shared_ptr<const app::Picture>& picture, app::Window own,
                              app::Window after, const QString& badge) {
  // One grey scale is fairest, unless the correction has changed the scale of the values.
  const bool alike = std::max(std::abs(own.high - after.high), std::abs(own.low - after.low)) <
                     0.15 * (after.high - after.low);
  before_->show_picture(picture, ImageFrame::of_slice(shown_grid_, shown_plane_), alike ? after : own);
  before_->set_caption("Before");
  before_->set_badge(badge.isEmpty() && !alike ? "Its own grey scale" : badge);
  before_->set_camera(image_->camera());
}

void PreviewPage::drag_region(QLineF drag, bool finished) {
  const auto box = image_->box_of(drag);
  box_ = finished ? std::nullopt : std::optional(box);
  image_->update();
  if (!finished || std::min(box[0].size(), box[1].size()) < kLeastBoxVoxels) return;

  std::array<Range, 3> voxels;
  voxels[shown_plane_.across] = box[0];
  voxels[shown_plane_.up] = box[1];
  voxels[shown_plane_.normal] = {0, shown_grid_.size[shown_plane_.normal]};
  const VolumeGrid region = shown_grid_.part(voxels);
  const Vec3 center = region.center_mm;
  position_[shown_plane_.across] = position_[shown_plane_.up] = 0.5;
  workspace().document.edit("Region",
                            {{"volume.size", io::compact_text(region.size)},
                             {"volume.center_mm", io::compact_text({center.x, center.y, center.z})}});
}

}  // namespace recon::gui
