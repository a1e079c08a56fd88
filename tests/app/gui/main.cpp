#include <gtest/gtest.h>

#include <QApplication>
#include <QSettings>

#include "app/gui/main_window.hpp"
#include "app/gui/render/render_view.hpp"
#include "tests/support/scratch.hpp"

#ifdef RECON_SANITIZED
/// Once Mesa's driver is unloaded, what its globals point to would count as leaked.
extern "C" int dlclose(void* /*library*/) noexcept { return 0; }
#endif

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  // The user's own preferences stay as they are.
  const recon::test::Scratch configuration;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, configuration.path().c_str());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  recon::gui::prepare_application();
  if (const QString problem = recon::gui::find_graphics_problem(); !problem.isEmpty()) {
    std::fprintf(stderr, "%s\n", qUtf8Printable(problem));
    return 1;
  }
  return RUN_ALL_TESTS();
}
