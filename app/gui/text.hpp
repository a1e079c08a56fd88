#pragma once

#include <fmt/format.h>

#include <QString>
#include <filesystem>

namespace recon::gui {

template <class... Args>
QString text(fmt::format_string<Args...> format, Args&&... arguments) {
  return QString::fromStdString(fmt::format(format, std::forward<Args>(arguments)...));
}

inline QString to_qt(const std::string& utf8) { return QString::fromStdString(utf8); }
inline std::filesystem::path to_path(const QString& name) { return name.toStdString(); }

}  // namespace recon::gui
