#include "app/gui/panels/runs_panel.hpp"

#include <QApplication>
#include <QDateTime>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QStyle>
#include <QTextDocument>
#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/panels/file_dialogs.hpp"
#include "app/gui/panels/origin_card.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/volumes/open_volume.hpp"

namespace recon::gui {
namespace {

constexpr int kMostChangesListed = 3;

QListWidgetItem* item_for(const app::RunRecord& run, std::span<const app::RunRecord> earlier) {
  const app::RunRecord* before = earlier.empty() ? nullptr : &earlier.back();
  const auto contradicted = std::ranges::find_if(earlier, [&](const app::RunRecord& other) {
    return other.provenance.settings == run.provenance.settings &&
           other.provenance.shares_arithmetic(run.provenance) && other.provenance.hash != run.provenance.hash;
  });
  const QDateTime time = QDateTime::fromSecsSinceEpoch(run.finished_at);
  QStringList lines{
      text("{}{} · {} · {:.1f} s", run.title(), run.notes.pinned ? " · pinned" : "", run.device, run.seconds),
      time.toString(time.date() == QDate::currentDate() ? "HH:mm" : "d MMM, HH:mm") + " · " +
          to_qt(run.provenance.hash.substr(0, 12))};
  if (!run.notes.remark.empty()) lines << to_qt(run.notes.remark);
  QStringList changes;
  if (before != nullptr) {
    for (const std::string& change :
         app::describe_changes(io::Json::parse(before->given), io::Json::parse(run.given)))
      changes << to_qt(change);
    if (changes.isEmpty()) changes << "Same settings";
  }
  lines << changes.mid(0, kMostChangesListed);
  if (changes.size() > kMostChangesListed) lines << text("and {} more", changes.size() - kMostChangesListed);
  if (contradicted != earlier.end()) lines << text("Alarm: differs from run {}", contradicted->number);
  if (!run.check.empty())
    lines << (run.unsteady.empty() ? to_qt("Checked: the same bits from " + run.check)
                                   : "Check failed: the repeats differ");
  if (run.provenance.volume.empty() && run.unsteady.empty()) lines << "Volume no longer kept";
  if (!run.warnings.empty())
    lines << (run.warnings.size() == 1 ? "1 warning" : text("{} warnings", run.warnings.size()));

  QStringList tip{to_qt("Hash " + run.provenance.hash),
                  to_qt("Version " + run.provenance.version_and_device())};
  tip << changes;
  for (const std::string& warning : run.warnings) tip << to_qt(app::with_labels(warning));
  auto* item = new QListWidgetItem(lines.join('\n'));
  item->setData(Qt::UserRole, to_qt(run.place));
  if (contradicted != earlier.end() || !run.unsteady.empty())
    item->setIcon(QApplication::style()->standardIcon(QStyle::SP_MessageBoxCritical));
  item->setToolTip(Qt::convertFromPlainText(tip.join('\n'), Qt::WhiteSpaceNormal));
  return item;
}

const char* tone_of(app::Outcome outcome) {
  using enum app::Outcome;
  if (outcome == alarm) return "bad";
  // Runs that agree may be equally wrong, so agreement gets no colour of approval.
  return outcome == differs ? "notice" : "";
}

}  // namespace

RunsPanel::RunsPanel(Workspace& workspace, const std::function<void()>& open_scan)
    : workspace_(&workspace),
      compared_(paragraph("", "muted")),
      headline_(named(heading(""), "Verdict")),
      details_(named(paragraph(), "Verdict details")),
      difference_(button("Show difference", "Shows where the two volumes differ")),
      check_(button("Check", "Repeats the run twice from the files, and compares every bit")),
      second_device_(named(new QComboBox, "Second pass",
                           "Where a check makes its second pass. The CPU is the strongest test of a GPU")),
      few_slices_(named(new QCheckBox("Only a few slices"), "Only a few slices",
                        "The second pass makes only the eight middle slices, for a quick answer")),
      with_file_(button("Compare with a file…", "Compares the volume with one on disk")),
      name_(button("Name…", "Gives the run a name and a note")),
      pin_(button("Pin", "A pinned run is never deleted to make room")),
      delete_(named(new QPushButton("Delete"), "Delete the run",
                    "Deletes the selected runs with their volumes. Undo brings them back")),
      origin_(new OriginCard(workspace.viewer, open_scan)) {
  pin_->setCheckable(true);
  named(list_, "Runs", "Pick a run to see it, or two, with Ctrl, to compare them");
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setWordWrap(true);
  list_->setTextElideMode(Qt::ElideNone);
  // A long name of a device must not widen the window.
  second_device_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  second_device_->setMinimumContentsLength(6);
  verdict_ = card(column({compared_, headline_, details_, difference_}, 8, 4));
  run_controls_ = holder(
      column({{list_, 1}, row({name_, pin_, delete_}), row({check_, {second_device_, 1}}), few_slices_}));
  setLayout(column({verdict_, {origin_, 1}, {run_controls_, 1}, with_file_}, 8));

  const Runs* runs = &workspace.runs;
  connect(runs, &Runs::records_changed, this, &RunsPanel::list_runs);
  connect(runs, &Runs::finished, this, [this](const app::RunRecord& run, const app::RunRecord* earlier) {
    const QSignalBlocker quiet(list_);
    list_->setCurrentRow(0, QItemSelectionModel::ClearAndSelect);
    show_run(run, earlier);
  });
  connect(runs, &Runs::running_changed, this, &RunsPanel::enable_buttons);
  connect(runs, &Runs::devices_changed, this, &RunsPanel::list_devices);
  connect(&workspace.viewer, &Viewer::volume_changed, this, &RunsPanel::enable_buttons);
  connect(&workspace.comparer, &Comparer::changed, this, &RunsPanel::show_verdict);
  connect(&workspace.comparer.work(), &Background::busy_changed, this, &RunsPanel::show_verdict);
  connect(list_, &QListWidget::itemSelectionChanged, this, &RunsPanel::show_selection);
  connect(difference_, &QPushButton::clicked, this, &RunsPanel::difference_wanted);
  connect(name_, &QPushButton::clicked, this, &RunsPanel::describe_run);
  connect(pin_, &QPushButton::clicked, this, &RunsPanel::pin_run);
  connect(delete_, &QPushButton::clicked, this, &RunsPanel::delete_runs);
  connect(check_, &QPushButton::clicked, this, &RunsPanel::check);
  connect(with_file_, &QPushButton::clicked, this, &RunsPanel::compare_with_file);
  list_devices();
  list_runs();
}

std::vector<const app::RunRecord*> RunsPanel::selected() const {
  std::vector<const app::RunRecord*> runs;
  for (int line = 0; line < list_->count(); ++line) {
    if (list_->item(line)->isSelected()) runs.push_back(&workspace_->runs.records().rbegin()[line]);
  }
  return runs;
}

const app::RunRecord* RunsPanel::current() const {
  if (const auto chosen = selected(); !chosen.empty()) return chosen.front();
  const auto& records = workspace_->runs.records();
  return records.empty() ? nullptr : &records.back();
}

void RunsPanel::list_runs() {
  const QSignalBlocker quiet(list_);
  QVariantList chosen;
  for (const QListWidgetItem* item : list_->selectedItems()) chosen << item->data(Qt::UserRole);
  list_->clear();
  const std::span records(workspace_->runs.records());
  for (std::size_t n = 0; n < records.size(); ++n) {
    list_->insertItem(0, item_for(records[n], records.first(n)));
    list_->item(0)->setSelected(chosen.contains(list_->item(0)->data(Qt::UserRole)));
  }
  const bool has_scan = workspace_->document.is_open();
  run_controls_->setVisible(has_scan);
  origin_->setVisible(!has_scan);
  enable_buttons();
  show_verdict();
}

void RunsPanel::show_selection() {
  const auto runs = selected();
  enable_buttons();
  if (runs.empty()) return;
  // Another run's volume must not pass for this one's.
  if (runs[0]->provenance.volume.empty()) workspace_->viewer.clear();
  const app::RunRecord* before = runs[0] == workspace_->runs.records().data() ? nullptr : runs[0] - 1;
  show_run(*runs[0], runs.size() > 1 ? runs[1] : before);
}

void RunsPanel::show_run(const app::RunRecord& run, const app::RunRecord* earlier) {
  if (!run.provenance.volume.empty()) workspace_->viewer.show(run.provenance.volume, to_qt(run.title()));
  if (earlier != nullptr && run.unsteady.empty()) {
    workspace_->comparer.compare(run.provenance, earlier->provenance);
  } else {
    workspace_->comparer.clear();
  }
}

void RunsPanel::show_verdict() {
  const auto& verdict = workspace_->comparer.verdict();
  const app::RunRecord* run = current();
  verdict_->setVisible(workspace_->document.is_open() || verdict || workspace_->comparer.work().busy());
  compared_->setVisible(verdict != nullptr);
  difference_->setVisible(verdict && verdict->comparison && !verdict->comparison->identical());
  if (verdict) {
    compared_->setText(to_qt(fmt::format("Comparing {} with {}", verdict->a.name, verdict->b.name)));
    show_message(to_qt(verdict->headline()), to_qt(verdict->details()), tone_of(verdict->outcome));
  } else if (workspace_->comparer.work().busy()) {
    show_message("Comparing…", "", "");
  } else if (run != nullptr && !run->unsteady.empty()) {
    const app::Verdict alarm{{}, {}, app::Outcome::alarm, {}};
    show_message(to_qt(alarm.headline()),
                 to_qt(run->unsteady) + "\nNo volume was kept. Test the devices before you trust them.",
                 "bad");
  } else {
    show_message(run != nullptr ? "Nothing compared yet" : "No runs yet",
                 "Each new run is compared with the one before. The same settings must give the same bits.",
                 "");
  }
}

void RunsPanel::show_message(const QString& title, const QString& details, const char* tone) {
  headline_->setText(title);
  details_->setText(details);
  set_tone(*headline_, tone);
  set_tone(*verdict_, tone);
  if (std::string_view(tone) == "bad") Q_EMIT alarmed();
}

void RunsPanel::list_devices() {
  second_device_->clear();
  second_device_->addItem("same device");
  for (const Device& device : workspace_->runs.devices())
    second_device_->addItem("against " + device.name, device.name);
}

void RunsPanel::enable_buttons() {
  const app::RunRecord* run = current();
  check_->setEnabled(run != nullptr && !workspace_->runs.running());
  few_slices_->setEnabled(
      run == nullptr ||
      io::Json::parse(run->provenance.settings).value("/reconstruction/method"_json_pointer, "") == "fdk");
  name_->setEnabled(run != nullptr);
  pin_->setEnabled(run != nullptr);
  pin_->setChecked(run != nullptr && run->notes.pinned);
  const auto chosen = selected();
  delete_->setEnabled(!chosen.empty() && std::ranges::none_of(chosen, [](const app::RunRecord* each) {
    return each->notes.pinned;
  }));
  with_file_->setEnabled(workspace_->viewer.volume() != nullptr);
}

void RunsPanel::describe_run() {
  const app::RunRecord run = *current();
  QDialog dialog(this);
  dialog.setWindowTitle(text("Run {}", run.number));
  auto* name = named(new QLineEdit(to_qt(run.notes.name)), "Run name");
  name->setPlaceholderText(dialog.windowTitle());
  auto* remark = named(new QPlainTextEdit(to_qt(run.notes.remark)), "Run note");
  remark->setTabChangesFocus(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  dialog.setLayout(column({label("Name"), name, label("Note"), remark, buttons}, 14));
  connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted) return;
  workspace_->notebook.edit(run.place, "Name a run", [&](app::VolumeNotes& notes) {
    notes.name = name->text().trimmed().toStdString();
    notes.remark = remark->toPlainText().trimmed().toStdString();
  });
}

void RunsPanel::pin_run(bool pinned) {
  const std::filesystem::path place = current()->place;
  workspace_->notebook.edit(place, pinned ? "Pin a run" : "Unpin a run",
                            [&](app::VolumeNotes& notes) { notes.pinned = pinned; });
}

void RunsPanel::delete_runs() {
  const app::RunRecord* shown = workspace_->runs.run_of(workspace_->viewer.volume());
  std::vector<app::RunRecord> runs;
  for (const app::RunRecord* run : selected()) {
    runs.push_back(*run);
    if (run == shown) workspace_->viewer.clear();
  }
  workspace_->comparer.clear();
  workspace_->runs.remove(runs);
}

void RunsPanel::check() {
  if (const app::RunRecord* run = current())
    workspace_->runs.check(*run, second_device_->currentData().toString(),
                           few_slices_->isEnabled() && few_slices_->isChecked());
}

void RunsPanel::use_settings() {
  if (const app::RunRecord* run = current())
    workspace_->document.replace_settings(text("Settings of run {}", run->number),
                                          io::Json::parse(run->given));
}

void RunsPanel::compare_with_file() {
  const auto volume = workspace_->viewer.volume();
  if (!volume) return;
  const QString name = ask_for_volume(*this, "Compare with a volume", "Volumes");
  if (name.isEmpty()) return;
  const auto at = [](const std::filesystem::path& path) { return app::Provenance{{}, path, {}, {}, {}, {}}; };
  const std::filesystem::path own = io::volume_named_by(to_path(name));
  workspace_->comparer.compare(at(volume->file().path()), at(own.empty() ? to_path(name) : own));
}

}  // namespace recon::gui
