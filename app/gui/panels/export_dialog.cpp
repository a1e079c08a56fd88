#include "app/gui/panels/export_dialog.hpp"

#include <fmt/ranges.h>

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QSpinBox>

#include "app/gui/panels/file_dialogs.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/crop_box.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "io/volumes/storage.hpp"
#include "io/volumes/volume_name.hpp"
#include "recon/core/memory.hpp"

namespace recon::gui {
namespace {

class ExportDialog final : public QDialog {
 public:
  ExportDialog(QWidget& parent, const Viewer& viewer) : QDialog(&parent) {
    setWindowTitle("Export the volume");
    add_formats(viewer);
    add_ends(viewer.volume()->grid());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(go_, QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    setLayout(column({heading(viewer.name()), make_views(viewer), form_, summary_, {}, buttons}, 14, 8));
    layout()->setSizeConstraint(QLayout::SetFixedSize);
    refresh();
  }

  [[nodiscard]] QString format_name() const { return format_->currentText(); }

  /// Returns the fields that suit any volume.
  [[nodiscard]] ExportFields form() const {
    return {{"format", format_name()}, {"type", type_->currentIndex()}, {"compress", compress_->isChecked()}};
  }

  /// Returns all fields, including those that suit only volumes in this unit or on this grid.
  [[nodiscard]] ExportFields fields() const {
    ExportFields all = form();
    all.insert(
        {{"unit", unit_}, {"low", low_->text()}, {"high", high_->text()}, {"threshold", threshold_->text()}});
    QVariantList ends;
    for (const auto& [first, last] : ends_) ends << first->value() << last->value();
    all.insert({{"grid", grid_}, {"ends", ends}});
    return all;
  }

  /// Fills in the dialog, except for fields that `given` lacks or that were meant for another kind of volume.
  void fill_in(const ExportFields& given) {
    if (given.contains("format")) format_->setCurrentText(given["format"].toString());
    if (given.contains("type"))
      type_->setCurrentIndex(std::clamp(given["type"].toInt(), 0, type_->count() - 1));
    if (given.contains("compress")) compress_->setChecked(given["compress"].toBool());
    for (const auto& [name, edit] : {std::pair{"low", low_}, {"high", high_}, {"threshold", threshold_}}) {
      if (given.contains(name) && given.value("unit", unit_) == unit_)
        edit->show_text(given[name].toString());
    }
    if (given["grid"] == grid_) {
      for (int n = 0; const QVariant& end : given["ends"].toList()) {
        ends_[n / 2][n % 2]->setValue(end.toInt());
        ++n;
      }
    }
    refresh();
  }

  /// Returns the user's choice, which has no output file yet.
  [[nodiscard]] ExportChoice choice() const {
    ExportChoice chosen;
    for (int axis = 0; axis < 3; ++axis)
      chosen.request.voxels[axis] = {ends_[axis][0]->value(), Index{ends_[axis][1]->value()} + 1};
    if (is_surface()) {
      chosen.threshold = threshold_->number_or_default().value_or(NAN);
      return chosen;
    }
    io::OutputSettings& output = chosen.request.settings;
    output.format = static_cast<io::VolumeFormatId>(format_->currentIndex());
    const io::VolumeFormat& format = io::volume_format(output.format);
    output.type = format.only_type.value_or(static_cast<io::VoxelType>(type_->currentIndex()));
    output.compress = compress_->isChecked() && format.compression != io::Compression::none;
    if (output.type != io::VoxelType::float32 && !(low_->text() + high_->text()).trimmed().isEmpty())
      output.window = {{low_->number().value_or(NAN), high_->number().value_or(NAN)}};
    return chosen;
  }

 private:
  [[nodiscard]] bool is_surface() const { return format_->currentIndex() + 1 == format_->count(); }

  void add_formats(const Viewer& viewer) {
    for (const io::VolumeFormat* format : io::volume_formats()) format_->addItem(format->label);
    format_->addItem("STL surface");
    type_->addItems({"32-bit float", "16-bit", "8-bit"});
    QPushButton* shown = button("As shown", "Takes the window of the slices on the screen");
    shown->setAutoDefault(false);
    connect(shown, &QPushButton::clicked, this, [this, window = viewer.window()] {
      low_->show_text(text("{:.6g}", window.low));
      high_->show_text(text("{:.6g}", window.high));
      refresh();
    });
    threshold_->set_default(
        text("{:.4g}", app::automatic_threshold(viewer.volume()->sorted_values())).toDouble());
    unit_ = QString(viewer.volume()->unit_suffix()).trimmed();
    window_ = row({{low_, 1}, label("to"), {high_, 1}, label(unit_, "muted"), shown});
    level_ = row({{threshold_, 1}, label(unit_, "muted")});
    form_->addRow("Format", format_);
    form_->addRow("Voxels", type_);
    form_->addRow("Window", window_);
    form_->addRow("Threshold", level_);
    form_->addRow("", compress_);
    for (QComboBox* box : {format_, type_})
      connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    for (NumberEdit* edit : {low_, high_, threshold_}) {
      edit->setMinimumWidth(12 * fontMetrics().averageCharWidth());
      connect(edit, &NumberEdit::changed, this, &ExportDialog::refresh);
    }
  }

  void add_ends(const VolumeGrid& grid) {
    const Vec3 origin = grid.origin();
    grid_ = text("{} {} {} {} {}", fmt::join(grid.size, " "), fmt::join(grid.voxel_mm, " "), origin.x,
                 origin.y, origin.z);
    for (int axis = 0; axis < 3; ++axis) {
      for (const int end : {0, 1}) {
        QSpinBox* box = ends_[axis][end] =
            named(new QSpinBox, text("{} {}", end == 0 ? "First" : "Last", "xyz"[axis]));
        box->setKeyboardTracking(false);
        box->setMaximum(static_cast<int>(grid.size[axis] - 1));
        box->setValue(end * box->maximum());
        connect(box, &QSpinBox::valueChanged, this, &ExportDialog::refresh);
      }
      form_->addRow(text("{} from", "xyz"[axis]),
                    row({{ends_[axis][0], 1}, label("to"), {ends_[axis][1], 1}}));
    }
  }

  /// Shows the part on three slices through the crosshair.
  QLayout* make_views(const Viewer& viewer) {
    const VolumeGrid& grid = viewer.volume()->grid();
    crosshair_ = voxel_near(grid, viewer.cursor_mm());
    QBoxLayout* views = row({}, 0, 2);
    for (std::size_t n = 0; const Plane plane : kPlanes) {
      auto* view = new ImageView(text("Export {}{}", "xyz"[plane.across], "xyz"[plane.up]));
      view->setMinimumSize(220, 220);
      view->show_picture(
          std::make_shared<const app::Picture>(viewer.volume()->quick_slice(plane, crosshair_[plane.normal])),
          ImageFrame::of_slice(grid, plane), viewer.window());
      const CropBox* box = boxes_[n++] =
          new CropBox(*view, [this](const app::VoxelBox& part, bool /*finished*/) { set_part(part); });
      view->set_overlay([box](QPainter& painter) { box->draw(painter); });
      views->addWidget(view);
    }
    return views;
  }

  void set_part(const app::VoxelBox& part) {
    for (int axis = 0; axis < 3; ++axis) {
      ends_[axis][0]->setValue(static_cast<int>(part[axis].begin));
      ends_[axis][1]->setValue(static_cast<int>(part[axis].end - 1));
    }
  }

  void refresh() {
    for (const auto& [first, last] : ends_) last->setMinimum(first->value());
    const auto [request, threshold] = choice();
    for (std::size_t n = 0; n < 3; ++n)
      boxes_[n]->show(request.voxels, kPlanes[n], crosshair_[kPlanes[n].normal]);
    const io::OutputSettings& output = request.settings;
    const bool whole_numbers = output.type != io::VoxelType::float32;
    const io::VolumeFormat& format = io::volume_format(output.format);
    form_->setRowVisible(type_, !threshold && !format.only_type);
    form_->setRowVisible(window_, whole_numbers);
    form_->setRowVisible(level_, threshold.has_value());
    form_->setRowVisible(compress_, !threshold && format.compression != io::Compression::none);

    const auto [x, y, z] = request.voxels;
    QString words = text("{} × {} × {} voxels", x.size(), y.size(), z.size());
    if (!threshold)
      words += text(", {} uncompressed",
                    format_bytes(x.size() * y.size() * z.size() * io::voxel_bytes(output.type)));
    if (whole_numbers && output.window.automatic) words += "\nLeft empty, the window follows the values.";
    QString problem;
    if (!output.window.automatic && !(output.window.value[0] < output.window.value[1]))
      problem = "The window needs two numbers, the lower one first.";
    if (!std::isfinite(threshold.value_or(0))) problem = "The threshold must be a number.";
    summary_->setText(problem.isEmpty() ? words : problem);
    set_tone(*summary_, problem.isEmpty() ? "muted" : "bad");
    go_->setEnabled(problem.isEmpty());
  }

  QString unit_;
  QString grid_;
  QFormLayout* form_ = new QFormLayout;
  QComboBox* format_ = named(new QComboBox, "Format");
  QComboBox* type_ = named(new QComboBox, "Voxel type");
  NumberEdit* low_ = named(new NumberEdit(0), "Window from", "The value that is stored as 0");
  NumberEdit* high_ =
      named(new NumberEdit(0), "Window to", "The value that is stored as the greatest number");
  NumberEdit* threshold_ =
      named(new NumberEdit(0), "Threshold",
            "The surface encloses all above this. By default it lies midway between air and material");
  QCheckBox* compress_ =
      named(new QCheckBox("&Compress"), "Compress", "Slower, and little smaller unless much is masked");
  QLayout* window_ = nullptr;
  QLayout* level_ = nullptr;
  std::array<std::array<QSpinBox*, 2>, 3> ends_{};
  std::array<CropBox*, 3> boxes_{};
  VoxelIndex crosshair_{};
  QLabel* summary_ = label();
  QPushButton* go_ = button("&Export…", "Chooses the file");
};

/// Returns no fields for the default settings, because every saved scan file states those.
ExportFields fields_of(const io::OutputSettings& output) {
  ExportFields fields;
  const io::OutputSettings plain;
  if (output.format != plain.format || output.type != plain.type || output.compress != plain.compress) {
    fields = {{"format", io::volume_format(output.format).label},
              {"type", static_cast<int>(output.type)},
              {"compress", output.compress}};
  }
  if (!output.window.automatic)
    fields.insert(
        {{"low", text("{}", output.window.value[0])}, {"high", text("{}", output.window.value[1])}});
  return fields;
}

}  // namespace

std::optional<ExportChoice> ask_for_export(QWidget& parent, const Viewer& viewer,
                                           const io::OutputSettings& usual, ExportFields& earlier,
                                           const QString& suggested_name) {
  ExportDialog dialog(parent, viewer);
  for (const ExportFields& given : {preferences::kExport.get(), fields_of(usual), earlier})
    dialog.fill_in(given);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  preferences::kExport.set(dialog.form());
  earlier = dialog.fields();
  ExportChoice choice = dialog.choice();
  app::ExportRequest& request = choice.request;
  const io::VolumeName usual_name(io::VolumeName::within("", suggested_name.toStdString(), request.settings),
                                  false);
  QString suggested = usual_name.is_series()
                          ? suggested_name + "-slices" + to_qt(usual_name.path().extension())
                          : to_qt(usual_name.path());
  if (choice.threshold) suggested = suggested_name + ".stl";
  const QString title =
      usual_name.is_series() ? "Name the series, which gets a folder of that name" : dialog.windowTitle();
  request.output = ask_for_file_to_write(parent, title, suggested, dialog.format_name());
  if (request.output.empty()) return std::nullopt;
  if (usual_name.is_series())
    request.output =
        io::VolumeName::within(request.output.parent_path(), request.output.stem(), request.settings);
  const auto taken = choice.threshold
                         ? existing({request.output})
                         : io::VolumeName(request.output, request.settings.compress).existing_files();
  request.replace = !taken.empty();
  return may_replace(parent, taken) ? std::optional(choice) : std::nullopt;
}

}  // namespace recon::gui
