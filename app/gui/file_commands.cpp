#include "app/gui/file_commands.hpp"

#include <fmt/ranges.h>

#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QFileDialog>
#include <nlohmann/json.hpp>

#include "app/core/measuring/table.hpp"
#include "app/core/previews/description.hpp"
#include "app/core/runs/find_scans.hpp"
#include "app/core/runs/labels.hpp"
#include "app/gui/panels/figure_dialog.hpp"
#include "app/gui/panels/file_dialogs.hpp"
#include "app/gui/panels/scan_chooser.hpp"
#include "app/gui/panels/waiting_dialog.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/view.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scanners/catalogue.hpp"
#include "io/system/file_status.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::gui {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRecent = 8;

void remember(const QString& path) {
  QStringList recent = preferences::kRecent.get();
  recent.removeAll(path);
  recent.prepend(path);
  preferences::kRecent.set(recent.mid(0, kMostRecent));
}

enum class Dropped : std::uint8_t { scan, part_of_scan, volume };

bool is_scan_by_itself(const fs::path& path) {
  return fs::is_directory(path) || io::extension_of(path) == ".toml" || !io::scanner_format_of(path).empty();
}

/// One image of a series stands for its folder, and so does any other file beside a scanner's own.
Dropped kind_of(const fs::path& path) {
  if (is_scan_by_itself(path)) return Dropped::scan;
  if (!io::is_named_as_image(path) && io::extension_of(path) != ".gz" &&
      !io::scans_among(io::match_files(path.parent_path(), "*")).empty())
    return Dropped::part_of_scan;
  if (!io::is_named_as_image(path) && !io::describe_other_file(path).empty() &&
      io::extension_of(path) != ".gz")
    return Dropped::scan;  // Opening it reports what it is.
  const bool stack = io::open_volume(path)->layout().pages > 1;
  return stack || io::extension_of(path) == ".nrrd" ? Dropped::volume : Dropped::part_of_scan;
}

void require_reachable(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) return;
  if (error) throw InputError("cannot open {}: {}", path.string(), error.message());
  if (!to_qt(path).contains(QChar::ReplacementCharacter))
    throw InputError("{} does not exist", path.string());
  throw InputError(
      "the name of {} is not in UTF-8, so the file dialog cannot reach it. Drop it on the window",
      path.string());
}

/// A field keeps what was typed until it loses the focus.
void commit_typing() {
  if (QWidget* field = QApplication::focusWidget()) {
    field->clearFocus();
    field->setFocus();
  }
}

}  // namespace

FileCommands::FileCommands(Workspace& workspace, QWidget& window) : workspace_(&workspace), window_(&window) {
  connect(&workspace.document, &ScanDocument::replaced, this, [this] { last_export_.clear(); });
  connect(&saving_, &Background::failed, this, &FileCommands::failed);
}

void FileCommands::attempt(const std::function<void()>& action) {
  commit_typing();
  try {
    action();
  } catch (const Cancelled&) {
    return;
  } catch (const std::exception& error) {
    Q_EMIT failed(to_qt(error.what()));  // The message is about files, so keys keep their own spelling.
  }
}

void FileCommands::open(const QString& path) {
  attempt([&] {
    const QFileInfo info(path);
    const fs::path whole = to_path(info.absoluteFilePath());
    const auto [own, kind] = read_from_disk(*window_, [whole] {
      const fs::path volume = io::volume_named_by(whole);
      if (volume.empty()) require_reachable(whole);
      return std::pair(volume, volume.empty() ? kind_of(whole) : Dropped::volume);
    });
    if (kind == Dropped::volume) {
      // The open scan's title, settings and verdict do not apply to this volume.
      if (!close()) return;
      workspace_->viewer.show(own.empty() ? whole : own, info.fileName());
      remember(info.absoluteFilePath());
    } else {
      open_scan(kind == Dropped::scan ? whole : whole.parent_path());
    }
  });
}

void FileCommands::open_all(const QStringList& paths) {
  attempt([&] {
    const auto is_scan = [](const QString& path) { return is_scan_by_itself(to_path(path)); };
    QStringList scans;
    std::ranges::copy_if(paths, std::back_inserter(scans), is_scan);
    // Each file of a DICOM series stands for all of it.
    if (scans.size() > 1 && io::scanner_format_of(to_path(scans.front())) != "DICOM") {
      Q_EMIT queue_wanted(scans);
    } else if (!paths.isEmpty()) {
      open((scans.isEmpty() ? paths : scans).front());
    }
  });
}

void FileCommands::open_scan(const fs::path& path) {
  const std::vector<fs::path> scans = read_from_disk(*window_, [path] { return app::find_scans(path); });
  fs::path scan = scans.front();
  if (scans.size() > 1) {
    const ScanChoice choice = choose_among_scans(*window_, path, scans);
    if (choice.for_queue) Q_EMIT queue_wanted(choice.scans);
    if (choice.for_queue || choice.scans.isEmpty()) return;
    scan = to_path(choice.scans.front());
  }
  if (!may_leave()) return;
  workspace_->document.open(read_from_disk(*window_, [scan] {
    return std::make_shared<const app::ScanDescription>(
        io::ScanSource::locate(fs::absolute(scan).lexically_normal()));
  }));
  workspace_->viewer.clear();
  workspace_->comparer.clear();
  remember(to_qt(workspace_->document.source().file));
}

void FileCommands::choose_folder() {
  const QString path = QFileDialog::getExistingDirectory(window_, "Open a folder of projections",
                                                         preferences::kLastFolder.get());
  if (path.isEmpty()) return;
  preferences::kLastFolder.set(QFileInfo(path).path());
  open(path);
}

void FileCommands::choose_file() {
  const QString path = ask_for_volume(*window_, "Open a scan or a volume", "Scans and volumes",
                                      text("*.toml *{} *.png", fmt::join(io::scanner_extensions(), " *")));
  if (path.isEmpty()) return;
  preferences::kLastFolder.set(QFileInfo(path).path());
  open(path);
}

bool FileCommands::close() {
  if (!may_leave()) return false;
  workspace_->document.close();
  workspace_->viewer.clear();
  workspace_->comparer.clear();
  return true;
}

bool FileCommands::stop_work() {
  if (workspace_->runs.running() || workspace_->viewer.exporting().busy()) {
    const QString question = QString("%1 is still going. Stop it?")
                                 .arg(workspace_->runs.running() ? "A reconstruction" : "An export");
    if (ask(window_, question) != QMessageBox::Yes) return false;
    workspace_->runs.cancel();
    workspace_->viewer.exporting().cancel();
  }
  return true;
}

bool FileCommands::may_leave() {
  commit_typing();
  if (!stop_work()) return false;
  if (!workspace_->document.modified()) return true;
  const auto answer = ask(window_,
                          text("The settings have changed. Save them to {}?",
                               file_to_save().empty() ? "a scan file" : file_to_save().string()),
                          QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

fs::path FileCommands::file_to_save() const {
  const ScanDocument& document = workspace_->document;
  if (!document.saved_file().empty()) return document.saved_file();
  const io::ScanSource& source = document.source();
  if (!source.format.empty()) return {};  // A scanner's own file is never written.
  fs::path file = source.bare ? source.folder / "scan.toml" : source.file;
  return may_write_beside_scan() && !(source.bare && fs::exists(file)) ? file : fs::path();
}

bool FileCommands::may_write_beside_scan() const {
  const fs::path& folder = workspace_->document.source().folder;
  std::error_code ignored;
  return io::is_writable(folder) && !fs::equivalent(folder, workspace_->environment.demo, ignored);
}

bool FileCommands::save_to(const fs::path& file) {
  try {
    if (!io::scanner_format_of(file).empty())
      throw InputError("{} is a scanner's own file. Choose another name", file.string());
    if (const auto files = inputs(); !files.empty())
      io::refuse_overwriting(file, std::span(files).subspan(1));
    workspace_->document.save_as(file);
  } catch (const std::exception& error) {
    Q_EMIT failed("Nothing was saved. " + to_qt(app::with_labels(error.what())));
    return false;
  }
  remember(to_qt(file));
  Q_EMIT done("Saved " + to_qt(file));
  return true;
}

bool FileCommands::save() {
  commit_typing();
  const fs::path file = file_to_save();
  if (file.empty()) return save_as();
  if (workspace_->document.changed_by_another(file) &&
      ask(window_, text("Another program has changed {} since it was opened. Replace it?", file.string())) !=
          QMessageBox::Yes)
    return false;
  return save_to(file);
}

bool FileCommands::save_as() {
  commit_typing();
  const QString suggested = may_write_beside_scan()
                                ? to_qt(workspace_->document.source().folder / "scan.toml")
                                : scan_name() + ".toml";
  const fs::path file = ask_for_file_to_write(*window_, "Save the scan file", suggested, "Scan file");
  return !file.empty() && may_replace(*window_, existing({file})) && save_to(file);
}

void FileCommands::save_as_preset() {
  attempt([&] {
    if (const QString file = save_preset(*window_, workspace_->document); !file.isEmpty())
      Q_EMIT done("Saved " + file + ", which recon --settings takes too");
  });
}

void FileCommands::use_preset(const QString& path) {
  if (!path.isEmpty()) attempt([&] { apply_preset(workspace_->document, path); });
}

QString FileCommands::scan_name() const {
  return workspace_->document.is_open()
             ? plain_file_name(to_qt(app::scan_name(workspace_->document.source().file)))
             : "volume";
}

std::vector<fs::path> FileCommands::inputs() const {
  const auto& live = workspace_->document.live();
  return live ? live->scan().files : std::vector<fs::path>{};
}

void FileCommands::export_volume() {
  attempt([&] {
    Viewer& viewer = workspace_->viewer;
    const auto volume = viewer.volume();
    const std::string output = io::compact_text(workspace_->document.settings().value("output", io::Json()));
    if (std::exchange(exported_with_, output) != output) last_export_.clear();
    auto choice = ask_for_export(*window_, viewer, workspace_->document.output(), last_export_, scan_name());
    if (!choice) return;
    choice->request.inputs = inputs();
    viewer.export_to(volume, choice->request, choice->threshold);
  });
}

fs::path FileCommands::choose_output(const QString& title, const QString& suggested,
                                     const QString& kind) const {
  const fs::path file = ask_for_file_to_write(*window_, title, scan_name() + ' ' + suggested, kind);
  if (file.empty()) return {};
  io::refuse_overwriting(file, inputs());
  if (const auto& volume = workspace_->viewer.volume())
    io::refuse_overwriting(file, io::files_of_volume(volume->file()));
  return may_replace(*window_, existing({file})) ? file : fs::path();
}

void FileCommands::save_figure() {
  View* view = View::current(*window_);
  const std::optional<FigureOptions> options =
      view != nullptr ? ask_for_figure(*window_, *view) : std::nullopt;
  if (!options) return;
  attempt([&] {
    const fs::path file =
        choose_output("Save a figure", view->accessibleName().toLower() + ".png", "PNG picture");
    if (file.empty()) return;
    view->draw_figure(*options, [=, this, replace = fs::exists(file)](const QImage& figure) {
      saving_.start([=, this](const std::stop_token& /*stop*/, const Background::Post& post) {
        QBuffer encoded;
        if (!figure.save(&encoded, qUtf8Printable(QFileInfo(to_qt(file)).suffix())))
          throw InputError("cannot write {}: a figure's name must end in .png", file.string());
        io::save_text(file, encoded.data().toStdString(), replace);
        post([=, this] { Q_EMIT done("Saved " + to_qt(file)); });
      });
    });
  });
}

void FileCommands::export_measurements() {
  attempt([&] {
    const Markings& markings = workspace_->markings;
    std::vector<app::MarkingFigures> found;
    for (Index n = 0; n < markings.count(); ++n) {
      if (markings.measured(n) == nullptr)
        throw InputError("{} is still being measured", markings.all()[n].name);
      found.push_back(*markings.measured(n));
    }
    const std::string table =
        app::measurement_table(markings.all(), found, workspace_->viewer.volume()->unit_suffix());
    const fs::path file = choose_output("Export the measurements", "measurements.csv", "CSV table");
    if (file.empty()) return;
    io::save_text(file, table, fs::exists(file));
    Q_EMIT done("Saved " + to_qt(file));
  });
}

void FileCommands::open_scan_of_volume() {
  attempt([&] {
    const auto volume = workspace_->viewer.volume();
    const QString name = workspace_->viewer.name();
    fs::path scan = io::resolve_path("/", volume->file().layout().field("recon_source"));
    if (std::error_code ignored; scan.relative_path().empty() || !fs::exists(scan, ignored)) {
      const QString title =
          scan.relative_path().empty() ? "Where is its scan?" : text("Where is {} now?", scan.string());
      scan = to_path(QFileDialog::getExistingDirectory(window_, title, preferences::kLastFolder.get()));
    }
    if (scan.empty()) return;
    const io::Json settings = app::recorded_settings(volume->file(), scan);
    open_scan(scan);
    if (workspace_->document.is_open())
      workspace_->document.replace_settings("Settings of " + name, settings);
  });
}

void FileCommands::copy_command() {
  attempt([&] {
    QApplication::clipboard()->setText(workspace_->runs.command_line());
    Q_EMIT done(
        "Copied a command for the settings as they stand now. For an earlier run's, first choose Run > Use "
        "the selected run's settings");
  });
}

}  // namespace recon::gui
