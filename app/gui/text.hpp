#pragma once

#include <fmt/format.h>

#include <QStringList>
#include <QUrl>
#include <filesystem>

namespace recon::gui {

/// A name on disk may hold bytes that are not UTF-8. Each becomes its Latin-1 letter and an invisible mark,
/// by which to_path() restores it. Qt's own file functions cannot reach such a name.
QString to_qt(const std::string& bytes);
std::filesystem::path to_path(const QString& name);

std::filesystem::path to_path(const QUrl& local_file);
QUrl to_url(const std::filesystem::path& path);

/// Makes `name` fit for a new file: in UTF-8, without a backslash, and with room for an extension.
QString plain_file_name(QString name);

/// Returns a line for each of the first few items, and then how many more there are.
QString short_list(const QStringList& items);

template <class... Args>
QString text(fmt::format_string<Args...> format, Args&&... arguments) {
  return to_qt(fmt::format(format, std::forward<Args>(arguments)...));
}

}  // namespace recon::gui
