#include "app/gui/installation.hpp"

#include <QCoreApplication>

#include "app/gui/text.hpp"

namespace recon::gui {
namespace {

namespace fs = std::filesystem;

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

}  // namespace

void use_bundled_data() {
  const fs::path bundle = prefix() / "lib/recon";
  if (!exists(bundle / "qt6/plugins")) return;
  QCoreApplication::setLibraryPaths({to_qt(bundle / "qt6/plugins")});
  for (const auto& [variable, path] : {std::pair{"FONTCONFIG_FILE", bundle / "fonts/fonts.conf"},
                                       {"XKB_CONFIG_ROOT", "/usr/share/X11/xkb"},
                                       {"XLOCALEDIR", "/usr/share/X11/locale"},
                                       {"__EGL_VENDOR_LIBRARY_DIRS", "/usr/share/glvnd/egl_vendor.d"}}) {
    if (!qEnvironmentVariableIsSet(variable) && exists(path)) qputenv(variable, path.c_str());
  }
}

fs::path manual_folder() { return prefix() / "share/doc/recon/docs"; }

fs::path demo_folder() { return prefix() / "share/recon/demo"; }

}  // namespace recon::gui
