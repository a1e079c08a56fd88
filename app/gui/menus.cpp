#include <QActionGroup>
#include <QDesktopServices>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QShortcut>
#include <QStatusBar>
#include <QToolBar>

#include "app/core/output/report.hpp"
#include "app/gui/main_window.hpp"
#include "app/gui/panels/manual_window.hpp"
#include "app/gui/panels/queue_window.hpp"
#include "app/gui/panels/run_bar.hpp"
#include "app/gui/panels/runs_panel.hpp"
#include "app/gui/panels/work_folder_dialogs.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/view.hpp"

namespace recon::gui {
namespace {

constexpr const char* kGestures = R"(<table cellspacing="6">
<tr><td><b>Wheel, Page Up, Page Down</b></td><td>another slice or projection</td></tr>
<tr><td><b>Ctrl+wheel, +, −, 0</b></td><td>zoom in, out, and to fit</td></tr>
<tr><td><b>Middle button, Shift+drag</b></td><td>pan</td></tr>
<tr><td><b>Arrow keys</b></td><td>move the crosshair, turn the 3D view, step a number</td></tr>
<tr><td><b>Dragging a setting's name</b></td><td>step its number</td></tr>
<tr><td><b>C, W, T, X</b></td><td>crosshair, contrast, turn, crop or clip</td></tr>
<tr><td><b>R, A, P, O, B, S</b></td><td>ruler, angle, profile, circle, box, sphere</td></tr>
<tr><td><b>Delete</b></td><td>delete the selected measurement</td></tr>
<tr><td><b>Double-click, F</b></td><td>let a view fill the window</td></tr>
<tr><td><b>Esc</b></td><td>see all views again, or else ask to stop a run</td></tr>
<tr><td><b>Right-click</b></td><td>save a figure of a view</td></tr>
</table>)";

QAction* for_views(QAction* action) {
  action->setProperty("for_views", true);
  return action;
}

}  // namespace

void MainWindow::add_file_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  const auto add = [&](const char* words, const QKeySequence& keys, auto command) {
    return menu->addAction(words, keys, &files_, command);
  };
  QAction* open_folder = add("Open &folder…", QKeySequence::Open, &FileCommands::choose_folder);
  add("&Open file…", QKeySequence("Ctrl+Shift+O"), &FileCommands::choose_file);
  QMenu* recent = menu->addMenu("Open &recent");
  connect(menu, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : preferences::kRecent.get())
      recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { open(path); });
    recent->setEnabled(!recent->isEmpty());
  });
  menu->addAction("Open the &demo", this, [this] { open(to_qt(workspace_.environment.demo)); });
  add("&Close", QKeySequence("Ctrl+W"), &FileCommands::close);
  menu->addSeparator();
  scan_actions_.push_back(add("&Save scan file", QKeySequence::Save, &FileCommands::save));
  scan_actions_.push_back(add("Save scan file &as…", QKeySequence("Ctrl+Shift+S"), &FileCommands::save_as));
  volume_actions_.push_back(add("&Export volume…", QKeySequence("Ctrl+E"), &FileCommands::export_volume));
  QAction* figure =
      for_views(add("Save a figure of the &view…", QKeySequence("Ctrl+Shift+P"), &FileCommands::save_figure));
  menu->addSeparator();
  menu->addAction("&Work folder…", this, [this] { choose_work_folder(*this, workspace_.runs); });
  menu->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
  for (const auto& [action, word] : {std::pair{open_folder, "Open"},
                                     {scan_actions_.front(), "Save"},
                                     {volume_actions_.front(), "Export"},
                                     {figure, "Figure"}}) {
    action->setToolTip(action->iconText());
    action->setIconText(word);
    tools_->addAction(action);
  }
}

void MainWindow::add_edit_and_run_menus() {
  QUndoStack& history = workspace_.history;
  QAction* undo = history.createUndoAction(this, "&Undo");
  QAction* redo = history.createRedoAction(this, "&Redo");
  undo->setShortcut(QKeySequence::Undo);
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  undo->setIconText("Undo");
  redo->setIconText("Redo");
  QMenu* edit = menuBar()->addMenu("&Edit");
  edit->addActions({undo, redo});
  edit->addSeparator();
  scan_actions_.push_back(edit->addAction("Copy as &command", QKeySequence("Ctrl+Shift+C"), &files_,
                                          &FileCommands::copy_command));
  scan_actions_.push_back(edit->addAction("&Find a setting", QKeySequence::Find, this, [this] {
    show_panels_->setChecked(true);
    panels_.raise(Panel::settings);
    findChild<QWidget*>("Search the settings")->setFocus();
  }));
  add_preset_actions(*edit);
  tools_->addSeparator();
  tools_->addActions({undo, redo});

  QMenu* run = menuBar()->addMenu("&Run");
  scan_actions_.push_back(
      run->addAction("&Reconstruct", QKeySequence("Ctrl+R"), run_bar_, &RunBar::reconstruct));
  scan_actions_.push_back(run->addAction("Chec&k", QKeySequence("Ctrl+K"), runs_panel_, &RunsPanel::check));
  volume_actions_.push_back(
      run->addAction("Compare with a &file…", runs_panel_, &RunsPanel::compare_with_file));
  scan_actions_.push_back(
      run->addAction("&Use the selected run's settings", runs_panel_, &RunsPanel::use_settings));
  run->addSeparator();
  scan_actions_.push_back(run->addAction("&Add to the queue", QKeySequence("Ctrl+Shift+R"), this, [this] {
    if (workspace_.document.finding_axis())
      statusBar()->showMessage("The scan is added once its axis is found");
    workspace_.document.when_settled([this] {
      statusBar()->clearMessage();
      files_.attempt([this] { queue_window_->add_open_scan(); });
    });
  }));
  run->addAction("&Queue…", QKeySequence("Ctrl+U"), queue_window_, &QueueWindow::bring_up);
  run->addSeparator();
  run->addAction("&Cancel", run_bar_, &RunBar::cancel);
  auto* escape = new QShortcut(QKeySequence::Cancel, this, [this] {
    if (!hidden_by_filling_.empty()) {
      toggle_filling();
    } else if (workspace_.runs.running() || workspace_.viewer.exporting().busy()) {
      files_.stop_work();
    } else {
      workspace_.viewer.loading().cancel();
    }
  });
  escape->setAutoRepeat(false);
}

void MainWindow::add_preset_actions(QMenu& menu) {
  menu.addSeparator();
  scan_actions_.push_back(menu.addAction("&Save as a preset…", &files_, &FileCommands::save_as_preset));
  QMenu* presets = menu.addMenu("Apply a &preset");
  presets->setObjectName("Presets");
  scan_actions_.push_back(presets->menuAction());
  connect(presets, &QMenu::aboutToShow, this, [this, presets] {
    presets->clear();
    for (const QString& name : saved_presets())
      presets->addAction(QString(name).replace('&', "&&"), this,
                         [this, name] { files_.use_preset(preset_path(name)); });
    presets->addSeparator();
    presets->addAction("From a &file…", this, [this] {
      files_.use_preset(QFileDialog::getOpenFileName(this, "Apply a preset", preferences::kLastFolder.get(),
                                                     "Presets (*.toml)"));
    });
    presets->addAction("Show their f&older", this, [] {
      QDir().mkpath(preset_folder().path());
      QDesktopServices::openUrl(QUrl::fromLocalFile(preset_folder().path()));
    });
  });
}

void MainWindow::add_view_menu() {
  QMenu* menu = menuBar()->addMenu("&View");
  for (int tab = 0; tab < tabs_->count(); ++tab) {
    menu->addAction('&' + tabs_->tabText(tab), QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this,
                    [this, tab] {
                      if (tabs_->isTabEnabled(tab)) tabs_->setCurrentIndex(tab);
                      if (View* view = View::current(*this)) view->setFocus();
                    });
  }
  menu->addSeparator();
  for_views(menu->addAction("&Fill the window", QKeySequence("F"), this, &MainWindow::toggle_filling));
  show_panels_->setShortcut(QKeySequence("F9"));
  show_panels_->setToolTip("Shows or hides the panels beside the pictures (F9)");
  menu->addAction(show_panels_);
  tools_->addAction(show_panels_);
  menu->addAction("&Reset the layout", this, [this] {
    show_panels_->setChecked(true);
    restore_layout(first_layout_, first_splitters_);
  });
  QMenu* themes = menu->addMenu("&Theme");
  auto* one_of = new QActionGroup(this);
  for (const auto& [words, theme] :
       {std::pair{"As the &system", Theme::system}, {"&Light", Theme::light}, {"&Dark", Theme::dark}}) {
    QAction* choice = one_of->addAction(themes->addAction(words, this, [theme] {
      preferences::kTheme.set(static_cast<int>(theme));
      apply_theme(theme);
    }));
    choice->setCheckable(true);
    choice->setChecked(preferences::kTheme.get() == static_cast<int>(theme));
  }
}

void MainWindow::add_help_menu() {
  QMenu* menu = menuBar()->addMenu("&Help");
  menu->addAction("&Manual", QKeySequence::HelpContents, this,
                  [this] { show_manual(*this, workspace_.environment.manual); });
  menu->addAction("Mouse and &keys", this, [this] { QMessageBox::about(this, "Mouse and keys", kGestures); });
  menu->addAction("&About recon", this, [this] {
    QMessageBox::about(
        this, "About recon",
        text("recon {}\n\nCone-beam CT reconstruction, with the same bits every time.", app::version()));
  });
}

}  // namespace recon::gui
