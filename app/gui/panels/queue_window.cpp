#include "app/gui/panels/queue_window.hpp"

#include <QDesktopServices>
#include <QDropEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QMimeData>
#include <QStyle>
#include <QTextDocument>
#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"
#include "io/volumes/open_volume.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::gui {
namespace {

constexpr int kStatusColumn = 2;

QString outcome_words(const Queue::Entry& entry) {
  if (entry.hash.empty()) return to_qt(entry.message).section('\n', 0, 0);
  const std::size_t count = entry.warnings.size();
  return text("{} voxels, {}{}", entry.size, format_duration(entry.seconds),
              count == 0 ? "" : fmt::format(", {} warning{}", count, count > 1 ? "s" : ""));
}

std::filesystem::path preview_of(const Queue::Entry& entry) {
  return std::filesystem::path(entry.job.report).replace_extension(".png");
}

/// The picture is read only when it is first drawn, and again only for another volume.
void show_thumbnail(QTreeWidgetItem& item, const Queue::Entry& entry) {
  const QString hash = to_qt(entry.has_volume() ? entry.hash : "");
  if (item.data(0, Qt::UserRole).toString() == hash) return;
  item.setData(0, Qt::UserRole, hash);
  item.setIcon(0, hash.isEmpty() ? QIcon() : QIcon(to_qt(preview_of(entry))));
}

}  // namespace

QStringList dropped_paths(const QDropEvent& event) {
  QStringList paths;
  for (const QUrl& url : event.mimeData()->urls()) {
    if (url.isLocalFile()) paths << to_qt(to_path(url));
  }
  return paths;
}

QueueWindow::QueueWindow(Workspace& workspace, QWidget& parent)
    : QDialog(&parent),
      workspace_(&workspace),
      list_(named(new QTreeWidget, "Queued scans",
                  "Double-click a finished scan to see its volume, or any other to open it")),
      folder_(named(new QLineEdit(preferences::kQueueFolder.get()), "Output folder",
                    "Each scan gets a volume, a report and a preview here")),
      preset_(named(new QComboBox, "Queue preset",
                    "Laid over each scan that was not added with settings of its own")),
      details_(named(paragraph(), "Queue details")),
      start_(button("Start", "Reconstructs the waiting scans in turn")),
      watch_(button("Watch a folder…", "Reconstructs each scan that appears there, once it is complete")) {
  setWindowTitle("Queue");
  setObjectName("Queue");
  setAcceptDrops(true);
  list_->setHeaderLabels({"Scan", "Settings", "Status", "Result"});
  list_->setRootIsDecorated(false);
  list_->setIconSize({120, 40});
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(kStatusColumn + 1, QHeaderView::Stretch);
  list_->header()->setMaximumSectionSize(60 * fontMetrics().averageCharWidth());
  destination_ = holder(destination_row());
  setLayout(column({destination_, {list_, 1}, details_, button_row()}, 12, 8));
  resize(860, 460);

  Queue* queue = &workspace.queue;
  connect(queue, &Queue::changed, this, &QueueWindow::refresh);
  connect(queue, &Queue::progressed, this, [this, queue](double share, double seconds_left) {
    if (const auto current = queue->current()) {
      list_->topLevelItem(static_cast<int>(*current))
          ->setText(kStatusColumn + 1,
                    text("{:.0f}%{}", 100 * share,
                         seconds_left >= 0 ? fmt::format(", {} left", format_duration(seconds_left)) : ""));
    }
  });
  connect(queue, &Queue::failed, this, [this](const QString& message) {
    problem_ = message;
    show_details();
  });
  connect(list_, &QTreeWidget::itemSelectionChanged, this, &QueueWindow::show_details);
  connect(list_, &QTreeWidget::itemDoubleClicked, this,
          [this](QTreeWidgetItem* item) { open_entry(list_->indexOfTopLevelItem(item)); });
  refresh();
}

QLayout* QueueWindow::destination_row() {
  QPushButton* choose = button("Choose…", "Picks another folder");
  choose->setAutoDefault(false);
  connect(choose, &QPushButton::clicked, this, [this] {
    const QString chosen = QFileDialog::getExistingDirectory(this, "Output folder", folder_->text());
    if (!chosen.isEmpty()) folder_->setText(chosen);
  });
  connect(folder_, &QLineEdit::textChanged, this, [](const QString& words) {
    preferences::kQueueFolder.set(QDir::home().absoluteFilePath(words.trimmed()));
  });
  connect(preset_, &QComboBox::activated, this, [this] {
    preferences::kQueuePreset.set(preset_->currentData().toString());
    refresh();
  });
  preset_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  return row({label("Write to"), {folder_, 1}, choose, label("Preset"), preset_});
}

QLayout* QueueWindow::button_row() {
  Queue* queue = &workspace_->queue;
  QBoxLayout* buttons = row({});
  const auto add_button = [&](const char* words, const char* tip, auto action) {
    QPushButton* made = button(words, tip);
    made->setAutoDefault(false);
    connect(made, &QPushButton::clicked, this, action);
    buttons->addWidget(made);
  };
  const auto selected = [this](std::size_t n) {
    return list_->topLevelItem(static_cast<int>(n))->isSelected();
  };
  add_button("Add a folder…", "One scan, or a folder of several. Or drop them here", [this] {
    const QString path = QFileDialog::getExistingDirectory(this, "Add scans", preferences::kLastFolder.get());
    if (!path.isEmpty()) add({path});
  });
  watch_->setAutoDefault(false);
  connect(watch_, &QPushButton::clicked, this, [this, queue] {
    problem_.clear();
    queue->watch(queue->is_watching() ? QString()
                                      : QFileDialog::getExistingDirectory(this, "Watch a folder",
                                                                          preferences::kLastFolder.get()));
  });
  buttons->addWidget(watch_);
  add_button("Remove", "Takes the selected scans off the list; no file is deleted",
             [=] { queue->remove(selected); });
  add_button("Run again", "Lets the selected scans wait again", [=] {
    for (std::size_t n = 0; n < queue->entries().size(); ++n) {
      if (selected(n)) queue->repeat(n);
    }
  });
  add_button("Clear finished", "Takes those that are done off the list",
             [queue] { queue->remove([queue](std::size_t n) { return queue->entries()[n].has_volume(); }); });
  add_button("Show folder", "Opens the output folder in the file manager",
             [] { QDesktopServices::openUrl(QUrl::fromLocalFile(preferences::kQueueFolder.get())); });
  start_->setProperty("role", "primary");
  start_->setAutoDefault(false);
  connect(start_, &QPushButton::clicked, this, [this, queue] {
    problem_.clear();
    queue->current() ? queue->stop() : queue->start();
  });
  buttons->addStretch();
  buttons->addWidget(start_);
  return buttons;
}

void QueueWindow::bring_up() {
  refresh();
  show();
  raise();
}

void QueueWindow::add(const QStringList& paths) {
  for (const QString& path : paths) workspace_->queue.add(to_path(QFileInfo(path).absoluteFilePath()));
  bring_up();
}

void QueueWindow::add_open_scan() {
  const ScanDocument& document = workspace_->document;
  workspace_->queue.add(io::ScanSource::locate(document.source().file).file,
                        app::overrides_for(document.source(), document.settings()));
  bring_up();
}

void QueueWindow::refresh() {
  const Queue& queue = workspace_->queue;
  const QString preset = preferences::kQueuePreset.get();
  preset_->clear();
  preset_->addItem("none", QString());
  for (const QString& name : saved_presets()) preset_->addItem(name, name);
  preset_->setCurrentIndex(preset.isEmpty() ? 0 : preset_->findData(preset));

  if (list_->topLevelItemCount() != std::ssize(queue.entries())) {
    const QSignalBlocker quiet(list_);
    list_->clear();
    for (std::size_t n = 0; n < queue.entries().size(); ++n) list_->addTopLevelItem(new QTreeWidgetItem);
  }
  for (int n = 0; const Queue::Entry& entry : queue.entries()) {
    const bool running = queue.current() == static_cast<std::size_t>(n);
    QTreeWidgetItem* item = list_->topLevelItem(n++);
    const QString state =
        entry.state == app::StudyEntry::State::waiting ? "waiting" : to_qt(std::string(entry.state_word()));
    QString shared = preset.isEmpty() ? "as saved" : "preset";
    // The preset may have changed since the entry ran.
    if (entry.state != app::StudyEntry::State::waiting) shared.clear();
    for (int place = 0;
         const QString& words : {to_qt(entry.name), entry.overrides ? QString("its own") : shared,
                                 running ? "running" : state, outcome_words(entry)})
      item->setText(place++, words);
    show_thumbnail(*item, entry);
    item->setToolTip(0, Qt::convertFromPlainText(to_qt(entry.scan), Qt::WhiteSpaceNormal));
    item->setIcon(kStatusColumn, entry.state == app::StudyEntry::State::failed
                                     ? QIcon(style()->standardIcon(QStyle::SP_MessageBoxCritical).pixmap(16))
                                     : QIcon());
  }
  start_->setText(queue.current() ? "Stop" : "Start");
  start_->setEnabled(queue.has_work());
  watch_->setText(queue.is_watching() ? "Stop watching" : "Watch a folder…");
  destination_->setEnabled(!queue.current() && !queue.is_watching());
  show_details();
}

void QueueWindow::show_details() {
  const auto& entries = workspace_->queue.entries();
  QStringList lines{entries.empty() ? "Drop scans or their folders here."
                                    : "Select a scan to read its warnings."};
  if (workspace_->queue.is_watching())
    lines = {"Scans that appear in " + preferences::kWatchedFolder.get() +
             " are added once they are complete."};
  if (const auto chosen = list_->selectedItems(); chosen.size() == 1) {
    const Queue::Entry& entry = entries[list_->indexOfTopLevelItem(chosen.front())];
    lines = {to_qt(entry.has_volume() ? entry.job.output : entry.scan)};
    if (!entry.message.empty()) lines << to_qt(entry.message);
    for (const std::string& warning : entry.warnings) lines << to_qt(app::with_labels(warning));
  }
  details_->setText(problem_.isEmpty() ? lines.join('\n') : problem_);
  set_tone(*details_, problem_.isEmpty() ? "muted" : "bad");
}

void QueueWindow::open_entry(int index) {
  const Queue::Entry& entry = workspace_->queue.entries()[index];
  if (entry.has_volume() && io::volume_named_by(entry.job.output).empty()) {
    QDesktopServices::openUrl(to_url(preview_of(entry)));  // This is a time series, for one.
  } else {
    Q_EMIT open_wanted(to_qt(entry.has_volume() ? entry.job.output : entry.scan));
  }
}

void QueueWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dropped_paths(*event).isEmpty()) event->acceptProposedAction();
}

void QueueWindow::dropEvent(QDropEvent* event) { add(dropped_paths(*event)); }

}  // namespace recon::gui
