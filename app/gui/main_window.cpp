#include "app/gui/main_window.hpp"

#include <QApplication>
#include <QCloseEvent>
#include <QStatusBar>
#include <QTabBar>
#include <QToolBar>

#include "app/gui/pages/difference_page.hpp"
#include "app/gui/pages/iterations_page.hpp"
#include "app/gui/pages/preview/preview_page.hpp"
#include "app/gui/pages/projections_page.hpp"
#include "app/gui/pages/quality_page.hpp"
#include "app/gui/pages/start_page.hpp"
#include "app/gui/pages/sweep_page.hpp"
#include "app/gui/pages/volume/volume_page.hpp"
#include "app/gui/panels/look_panel.hpp"
#include "app/gui/panels/measure_panel.hpp"
#include "app/gui/panels/notes_strip.hpp"
#include "app/gui/panels/queue_window.hpp"
#include "app/gui/panels/run_bar.hpp"
#include "app/gui/panels/runs_panel.hpp"
#include "app/gui/panels/settings_panel.hpp"
#include "app/gui/panels/work_folder_dialogs.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"
#include "app/gui/widgets/number_edit.hpp"

namespace recon::gui {
namespace {

void focus_first_needed_field(const QWidget& panel) {
  const auto fields = panel.findChildren<NumberEdit*>();
  if (const auto first = std::ranges::find_if(fields, &NumberEdit::needed); first != fields.end())
    (*first)->setFocus();
}

constexpr int kMessageMs = 8000;
/// A layout that was saved with other panels is not restored.
constexpr int kLayoutVersion = 1;
/// The pages' rows of controls are squeezed, rather than push the window off a small screen.
constexpr int kLeastPageWidth = 360;

}  // namespace

void prepare_application() {
  QApplication::setOrganizationName("recon");
  QApplication::setApplicationName("recon");
  QApplication::setStyle(make_style());
  QApplication::setWindowIcon(QIcon(":/icon.svg"));
  apply_theme(static_cast<Theme>(preferences::kTheme.get()));
}

MainWindow::MainWindow(Environment environment)
    : workspace_(std::move(environment)),
      run_bar_(new RunBar(workspace_)),
      runs_panel_(new RunsPanel(workspace_, [this] { files_.open_scan_of_volume(); })),
      queue_window_(new QueueWindow(workspace_, *this)) {
  setAcceptDrops(true);
  arrange();
  add_file_menu();
  add_edit_and_run_menus();
  add_view_menu();
  add_help_menu();
  tools_->addWidget(run_bar_);
  follow_workspace();
  pass_on_messages();
  if (!restoreGeometry(preferences::kGeometry.get())) {
    constexpr QSize kComfortable(1600, 960);
    resize(screen()->availableSize().boundedTo(kComfortable));
    if (size() != kComfortable) setWindowState(Qt::WindowMaximized);
  }
  splitters_ = findChildren<QSplitter*>();
  first_layout_ = saveState(kLayoutVersion);
  first_splitters_ = splitter_states();
  restore_layout(preferences::kLayout.get(), preferences::kSplitters.get());
  if (workspace_.queue.has_work())
    QMetaObject::invokeMethod(queue_window_, &QueueWindow::bring_up, Qt::QueuedConnection);
}

QVariantList MainWindow::splitter_states() const {
  QVariantList states;
  for (const QSplitter* parts : splitters_) states << parts->saveState();
  return states;
}

void MainWindow::restore_layout(const QByteArray& docks, const QVariantList& splitters) {
  restoreState(docks, kLayoutVersion);
  panels_.place(true);
  for (int n = 0; QSplitter* parts : splitters_) {
    // A state also holds a direction, and may come from a version with other splitters.
    const Qt::Orientation direction = parts->orientation();
    if (splitters.size() == splitters_.size()) parts->restoreState(splitters[n++].toByteArray());
    parts->setOrientation(direction);
  }
  show_state();
}

MainWindow::~MainWindow() {
  // The widgets use the workspace, so they are destroyed before it.
  workspace_.history.clear();
  tabs_->disconnect(this);
  delete centralWidget();
  qDeleteAll(panels_.all());
  delete tools_;
  delete queue_window_;
}

void MainWindow::arrange() {
  auto* start = new StartPage;
  connect(start, &StartPage::folder_wanted, &files_, &FileCommands::choose_folder);
  connect(start, &StartPage::file_wanted, &files_, &FileCommands::choose_file);
  connect(start, &StartPage::chosen, &files_, &FileCommands::open, Qt::QueuedConnection);
  connect(start, &StartPage::demo_wanted, this, [this] { open(to_qt(workspace_.environment.demo)); });
  tabs_->addTab(new ProjectionsPage(workspace_), "Projections");
  tabs_->addTab(new PreviewPage(workspace_), "Preview");
  tabs_->addTab(new SweepPage(workspace_), "Sweep");
  auto* volume = new VolumePage(workspace_);
  connect(volume, &VolumePage::tool_chosen, this, [this](Tool tool) {
    if (tool != Tool::crosshair) panels_.raise(tool >= Tool::ruler ? Panel::measure : Panel::look);
  });
  tabs_->addTab(volume, "Volume");
  tabs_->addTab(new DifferencePage(workspace_), "Difference");
  tabs_->addTab(new IterationsPage(workspace_), "Iterations");
  tabs_->addTab(new QualityPage(workspace_), "Quality");
  screens_->addWidget(start);
  screens_->addWidget(tabs_);
  screens_->setMinimumWidth(kLeastPageWidth);

  error_ = named(paragraph(), "Error");
  QPushButton* dismiss = button("Dismiss", "Hides this message");
  QFrame* notice = card(row({{error_, 1}, dismiss}, 8));
  notice->setProperty("tone", "bad");
  banner_ = holder(row({notice}, 6));
  connect(dismiss, &QPushButton::clicked, banner_, &QWidget::hide);
  auto* notes = new NotesStrip(workspace_);
  connect(tabs_, &QTabWidget::currentChanged, notes, [notes](int tab) { notes->set_tuning(tab < kVolume); });
  setCentralWidget(holder(column({banner_, {screens_, 1}, notes}, 0, 0)));
  banner_->hide();

  panels_[Panel::settings].setWidget(new SettingsPanel(workspace_));
  panels_[Panel::runs].setWidget(runs_panel_);
  panels_[Panel::look].setWidget(new LookPanel(workspace_.viewer));
  panels_[Panel::measure].setWidget(
      new MeasurePanel(workspace_.viewer, workspace_.markings, [this] { files_.export_measurements(); }));
  panels_.place(true);
  show_panels_->setCheckable(true);
  show_panels_->setChecked(true);
  connect(show_panels_, &QAction::toggled, this, &MainWindow::show_state);

  tools_ = named(addToolBar("Tools"), "Tools");
  tools_->setToolTip({});
  tools_->setMovable(false);
  setContextMenuPolicy(Qt::NoContextMenu);
  work_folder_ = label("", "muted");
  work_folder_->setContentsMargins(0, 0, 6, 0);
  statusBar()->addPermanentWidget(work_folder_);
  for (const View* view : findChildren<View*>())
    connect(view, &View::double_clicked, this, &MainWindow::toggle_filling);
}

void MainWindow::follow_workspace() {
  const ScanDocument* document = &workspace_.document;
  connect(document, &ScanDocument::replaced, this, [this, document] {
    // Fields hold more than the settings do, such as a direction with no arc yet, so each scan gets new ones.
    if (!document->is_open()) {
      delete panels_[Panel::settings].widget();
      panels_[Panel::settings].setWidget(new SettingsPanel(workspace_));
    }
    fresh_scan_ = true;
    lacked_preview_ = false;
    banner_->hide();
    show_state();
    panels_.raise(Panel::settings);
    tabs_->setCurrentIndex(kPreview);
  });
  connect(document, &ScanDocument::analysed, this, [this, document] {
    const bool can_watch = document->can_preview() && !document->live()->arrival().empty();
    if (can_watch && std::exchange(lacked_preview_, false)) tabs_->setCurrentIndex(kPreview);
    if (std::exchange(fresh_scan_, false) && !document->can_preview()) {
      lacked_preview_ = true;
      tabs_->setCurrentIndex(kProjections);
      focus_first_needed_field(panels_[Panel::settings]);
    }
  });
  connect(document, &ScanDocument::modified_changed, this, &MainWindow::show_state);
  connect(&workspace_.runs, &Runs::finished, this, &MainWindow::show_state);
  connect(&workspace_.runs, &Runs::running_changed, this, [this] {
    if (workspace_.runs.running()) banner_->hide();
  });
  connect(&workspace_.runs, &Runs::iterated, this, [this](int done) {
    if (done == 1) tabs_->setCurrentIndex(kIterations);
  });
  connect(&workspace_.viewer, &Viewer::volume_changed, this, [this] {
    show_state();
    const bool comparing = tabs_->currentIndex() == kDifference && !workspace_.runs.records().empty();
    if (workspace_.viewer.volume() && !comparing) tabs_->setCurrentIndex(kVolume);
  });
  connect(&workspace_.viewer.loading(), &Background::busy_changed, this, [this] {
    if (screens_->currentWidget() != tabs_) show_state();
  });
  const auto mark_volume = [this] {
    const bool current = workspace_.runs.changes_since(workspace_.viewer.volume()).empty();
    tabs_->setTabText(kVolume, current ? "Volume" : "Volume (out of date)");
  };
  connect(&workspace_.viewer, &Viewer::volume_changed, this, mark_volume);
  for (const auto signal : {&ScanDocument::edited, &ScanDocument::analysed})
    connect(document, signal, this, mark_volume);
  connect(runs_panel_, &RunsPanel::alarmed, this, [this] {
    show_panels_->setChecked(true);
    panels_.raise(Panel::runs);
  });
  connect(runs_panel_, &RunsPanel::difference_wanted, this, [this] { tabs_->setCurrentIndex(kDifference); });
  connect(tabs_, &QTabWidget::currentChanged, this, [this](int tab) {
    if (!hidden_by_filling_.empty()) toggle_filling();
    panels_.follow_page(tab != kVolume && tab != kDifference);
  });
}

void MainWindow::pass_on_messages() {
  const ScanDocument* document = &workspace_.document;
  const auto show_message = [this](const QString& message) { statusBar()->showMessage(message, kMessageMs); };
  connect(document, &ScanDocument::measuring, this,
          [this](const QString& what) { statusBar()->showMessage(what); });
  connect(document, &ScanDocument::analysed, this, [this] {
    if (statusBar()->currentMessage().startsWith("Measuring")) statusBar()->clearMessage();
  });
  connect(&files_, &FileCommands::done, this, show_message);
  connect(&workspace_.runs, &Runs::cancelled, this,
          [show_message] { show_message("The run was cancelled"); });
  connect(&workspace_.viewer, &Viewer::exported, this,
          [this, show_message](const QString& file, const QString& warnings) {
            show_message("Exported " + file);
            if (!warnings.isEmpty()) show_error(QString("Exported %1. %2").arg(file, warnings));
          });
  connect(&files_, &FileCommands::queue_wanted, queue_window_, &QueueWindow::add);
  connect(queue_window_, &QueueWindow::open_wanted, &files_, &FileCommands::open, Qt::QueuedConnection);
  connect(&workspace_.runs, &Runs::over_cap, this, [this](const std::vector<app::KeptVolume>& volumes) {
    QMetaObject::invokeMethod(
        this, [=, this] { ask_about_cap(*this, workspace_.runs, volumes); }, Qt::QueuedConnection);
  });
  connect(&files_, &FileCommands::failed, this, &MainWindow::show_error);
  connect(&workspace_.runs, &Runs::failed, this, &MainWindow::show_error);
  connect(&workspace_.notebook, &Notebook::failed, this, &MainWindow::show_error);
  for (const Background* work : {&workspace_.viewer.loading(), &workspace_.viewer.exporting(),
                                 &workspace_.comparer.work(), &workspace_.markings.work()}) {
    connect(work, &Background::failed, this, &MainWindow::show_error);
  }
}

void MainWindow::show_state() {
  if (!hidden_by_filling_.empty()) toggle_filling();
  const ScanDocument& document = workspace_.document;
  const bool has_scan = document.is_open();
  const bool has_volume = workspace_.viewer.volume() != nullptr;
  screens_->setCurrentIndex(has_scan || has_volume ? 1 : 0);
  panels_.show(has_scan && show_panels_->isChecked(), has_volume && show_panels_->isChecked());
  tools_->setVisible(has_scan || has_volume || workspace_.viewer.loading().busy());
  for (const Tab tab : {kProjections, kPreview, kSweep, kIterations, kQuality})
    tabs_->setTabEnabled(tab, has_scan);
  tabs_->setTabEnabled(kVolume, has_volume);
  for (QAction* action : scan_actions_) action->setEnabled(has_scan);
  for (QAction* action : volume_actions_) action->setEnabled(has_volume);

  const QString subject =
      has_scan ? QDir(to_qt(document.source().folder)).dirName() : workspace_.viewer.name();
  setWindowTitle(has_scan || has_volume ? QString(subject).replace("[*]", "[*][*]") + "[*] – recon"
                                        : "recon[*]");
  setWindowModified(document.modified());
  const QString folder = fontMetrics().elidedText(preferences::kWorkFolder.get(), Qt::ElideMiddle, 400);
  work_folder_->setText(
      has_scan ? QString("Runs are kept in %1, up to %2 GiB").arg(folder).arg(preferences::kWorkCapGib.get())
               : "");
}

void MainWindow::show_error(const QString& message) {
  error_->setText(message);
  banner_->show();
}

void MainWindow::toggle_filling() {
  if (!hidden_by_filling_.empty()) {
    for (const QPointer<QWidget>& widget : std::exchange(hidden_by_filling_, {})) widget->show();
    return;
  }
  QWidget* part = View::current(*this);
  if (part == nullptr || !tabs_->isAncestorOf(part)) return;
  hidden_by_filling_.assign(panels_.all().begin(), panels_.all().end());
  hidden_by_filling_.emplace_back(tabs_->tabBar());
  for (; part != tabs_->currentWidget(); part = part->parentWidget()) {
    for (QWidget* other : part->parentWidget()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
      if (other != part && !other->inherits("QSplitterHandle") && !other->inherits("QSlider"))
        hidden_by_filling_.emplace_back(other);
    }
  }
  std::erase_if(hidden_by_filling_, [](const QWidget* widget) { return widget->isHidden(); });
  for (const QPointer<QWidget>& widget : hidden_by_filling_) widget->hide();
  statusBar()->showMessage("Double-click, or press F or Esc, to see the other views again", kMessageMs);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  const bool queue_may_stop =
      !workspace_.queue.current() ||
      ask(this, "The queue is still going. Stop it? What is left is kept for the next start.") ==
          QMessageBox::Yes;
  event->setAccepted(queue_may_stop && files_.may_leave());
  if (!event->isAccepted()) return;
  queue_window_->close();
  if (!hidden_by_filling_.empty()) toggle_filling();
  preferences::kGeometry.set(saveGeometry());
  preferences::kLayout.set(saveState(kLayoutVersion));
  preferences::kSplitters.set(splitter_states());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dropped_paths(*event).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  // The files are opened later, so that no question is asked while the other program still waits for the drop
  // to end.
  QMetaObject::invokeMethod(
      this, [this, paths = dropped_paths(*event)] { files_.open_all(paths); }, Qt::QueuedConnection);
}

}  // namespace recon::gui
