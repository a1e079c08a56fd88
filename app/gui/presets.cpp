#include "app/gui/presets.hpp"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QSettings>
#include <nlohmann/json.hpp>

#include "app/gui/panels/file_dialogs.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/scan/preset.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/pending_file.hpp"

namespace recon::gui {

QDir preset_folder() { return {QFileInfo(QSettings().fileName()).dir().filePath("presets")}; }

QStringList saved_presets() {
  QStringList names;
  for (const QFileInfo& file : preset_folder().entryInfoList({"*.toml"}, QDir::Files))
    names << file.completeBaseName();
  return names;
}

QString preset_path(const QString& name) { return preset_folder().filePath(name + ".toml"); }

QString save_preset(QWidget& parent, const ScanDocument& document) {
  // These are in the order of io::PresetPart.
  constexpr std::array kParts{"Corrections and filter", "Output: format, type and window",
                              "Volume: size, voxel and centre", "Axis and detector's place",
                              "Scanner: distances, angles, and how the images lie"};
  QDialog dialog(&parent);
  dialog.setWindowTitle("Save a preset");
  auto* name = named(new QLineEdit, "Preset name");
  name->setValidator(new QRegularExpressionValidator(QRegularExpression("[^./ ][^/]{0,80}"), name));
  QBoxLayout* content =
      column({row({label("Name"), {name, 1}}), heading("Settings to lay over other scans")}, 14, 8);
  dialog.setLayout(content);
  std::vector<QCheckBox*> boxes;
  for (const char* part : kParts) {
    content->addWidget(boxes.emplace_back(named(new QCheckBox(part), part)));
    boxes.back()->setChecked(boxes.size() <= 2);
  }
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
  content->addWidget(buttons);
  const auto refresh = [&] {
    buttons->button(QDialogButtonBox::Save)->setEnabled(name->hasAcceptableInput());
  };
  const auto taken = [&] { return existing({to_path(preset_path(name->text().trimmed()))}); };
  refresh();
  QObject::connect(name, &QLineEdit::textChanged, &dialog, refresh);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, [&] {
    if (may_replace(dialog, taken())) dialog.accept();
  });
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted) return {};

  std::set<io::PresetPart> parts;
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    if (boxes[n]->isChecked()) parts.insert(static_cast<io::PresetPart>(n));
  }
  QString path = preset_path(name->text().trimmed());
  QDir().mkpath(preset_folder().path());
  io::save_text(to_path(path), io::scan_file_text(io::preset_from(document.settings(), parts)), true);
  return path;
}

void apply_preset(ScanDocument& document, const QString& path) {
  io::Json settings = document.settings();
  io::lay_over(settings, io::read_preset(to_path(path)));
  document.replace_settings("Preset " + QFileInfo(path).completeBaseName(), std::move(settings));
}

}  // namespace recon::gui
