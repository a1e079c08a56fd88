#include <QApplication>
#include <cstdio>

#include "app/gui/installation.hpp"
#include "app/gui/main_window.hpp"
#include "app/gui/render/render_view.hpp"
#include "app/gui/text.hpp"

namespace {

/// Qt aborts if it cannot reach the display.
void explain_failure_to_start(QtMsgType type, const QMessageLogContext& /*where*/,
                              const QString& /*message*/) {
  if (type != QtFatalMsg) return;
  std::fputs(
      "error: the desktop app cannot reach a display; check DISPLAY. Without one, use: recon --batch SCAN -o "
      "FILE.nrrd\n",
      stderr);
  std::_Exit(2);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace recon::gui;
  use_bundled_data();
  const QtMessageHandler usual = qInstallMessageHandler(explain_failure_to_start);
  const QApplication application(argc, argv);
  qInstallMessageHandler(usual);
  QApplication::setDesktopFileName("recon");
  prepare_application();

  const QString problem = find_graphics_problem();
  if (!problem.isEmpty()) std::fprintf(stderr, "warning: %s\n", qUtf8Printable(problem));
  MainWindow window(
      {QApplication::applicationDirPath() + "/recon", demo_folder(), manual_folder(), problem, {}});
  window.show();
  if (argc > 1) window.open(to_qt(argv[1]));
  return QApplication::exec();
}
