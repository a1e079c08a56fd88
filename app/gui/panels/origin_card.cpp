#include "app/gui/panels/origin_card.hpp"

#include <fmt/ranges.h>

#include <QDateTime>
#include <QFileInfo>
#include <nlohmann/json.hpp>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::gui {
namespace {

/// Lets a long path or hash wrap.
QString breakable(const QString& words) {
  constexpr int kPiece = 16;
  QString broken;
  for (int n = 0; n < words.size(); n += kPiece) broken += words.mid(n, kPiece) + QChar(0x200B);
  return broken;
}

}  // namespace

OriginCard::OriginCard(const Viewer& viewer, const std::function<void()>& open_scan)
    : viewer_(&viewer),
      facts_(named(paragraph(), "Origin", "What the volume's file says of it")),
      settings_(
          named(paragraph("", "muted"), "Origin settings", "The settings that differ from the defaults")),
      open_(button("Open its scan", "Opens the scan that it was made from, with these settings")) {
  setLayout(column({scrolling(holder(column({heading("This volume"), facts_, open_, settings_, {}})))}));
  connect(open_, &QPushButton::clicked, this, open_scan, Qt::QueuedConnection);
  connect(&viewer, &Viewer::volume_changed, this, &OriginCard::refresh);
}

void OriginCard::refresh() {
  if (!viewer_->volume()) return;
  const io::ImageFile& file = viewer_->volume()->file();
  const VolumeGrid& grid = viewer_->volume()->grid();
  const auto field = [&](const char* key) { return to_qt(file.layout().field(key)); };
  const bool cubic = std::ranges::count(grid.voxel_mm, grid.voxel_mm[0]) == 3;
  QStringList lines{text("{} voxels of {:.5g} mm", fmt::join(grid.size, " × "),
                         fmt::join(std::span(grid.voxel_mm).first(cubic ? 1 : 3), " × "))};
  const QString date_form = "d MMM yyyy, HH:mm";
  if (const std::optional<std::int64_t> seconds = viewer_->finished_at()) {
    lines << "Made " + QDateTime::fromSecsSinceEpoch(*seconds).toString(date_form);
  } else {
    // A series has no file of its own name.
    lines << "File last changed " +
                 QFileInfo(to_qt(io::files_of_volume(file).back())).lastModified().toString(date_form);
  }
  if (!field("recon_version").isEmpty())
    lines << QString("By recon %1 on %2").arg(field("recon_version"), field("recon_device_kind"));
  if (!field("recon_source").isEmpty()) lines << "From " + breakable(field("recon_source"));
  if (!field("recon_hash").isEmpty()) lines << "Hash " + field("recon_hash");
  facts_->setText(lines.join('\n'));

  io::Json settings;
  try {
    settings = app::recorded_settings(file);
    settings_->setText(settings.is_null() ? "Its file does not hold the settings that made it."
                                          : text("{}", fmt::join(app::describe_settings(settings), "\n")));
  } catch (const InputError& error) {
    settings_->setText(text("Its settings cannot be read: {}", error.what()));
  }
  open_->setVisible(!settings.is_null());
}

}  // namespace recon::gui
