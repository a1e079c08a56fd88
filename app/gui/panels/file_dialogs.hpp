#pragma once

#include <QWidget>
#include <filesystem>
#include <vector>

namespace recon::gui {

/// Asks for a volume, or for a file that fits one of the other patterns. Returns nothing if the user cancels.
QString ask_for_volume(QWidget& parent, const QString& title, const QString& kind,
                       const QString& other_patterns = {});

/// Asks for a file's name, and adds the suffix of the suggested one. Returns an empty path if the user
/// cancels. It does not ask about replacing, since only the caller knows which files go with that name.
std::filesystem::path ask_for_file_to_write(QWidget& parent, const QString& title, const QString& suggested,
                                            const QString& kind);

/// Returns those of the files that are on disk.
std::vector<std::filesystem::path> existing(std::vector<std::filesystem::path> files);

/// Asks one question that names all the files, unless there are none.
bool may_replace(QWidget& parent, const std::vector<std::filesystem::path>& files);

}  // namespace recon::gui
