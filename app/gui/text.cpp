#include "app/gui/text.hpp"

#include "app/core/output/file_names.hpp"
#include "io/text/text_file.hpp"

namespace recon::gui {
namespace {

/// This is Unicode's invisible separator.
constexpr QChar kRawByteMark(0x2063);

}  // namespace

QString to_qt(const std::string& bytes) {
  QString words;
  for (std::string_view rest = bytes;; rest.remove_prefix(1)) {
    const std::size_t valid = io::utf8_length(rest);
    words += QString::fromUtf8(rest.substr(0, valid));
    rest.remove_prefix(valid);
    if (rest.empty()) return words;
    words.append(QLatin1Char(rest.front())).append(kRawByteMark);
  }
}

std::filesystem::path to_path(const QString& name) {
  std::string bytes;
  qsizetype done = 0;
  for (qsizetype n = 0; n + 1 < name.size(); ++n) {
    if (name[n + 1] != kRawByteMark || name[n].unicode() < 0x80 || name[n].unicode() > 0xFF) continue;
    bytes += name.sliced(done, n - done).toStdString() + name[n].toLatin1();
    done = n + 2;
  }
  return bytes + name.sliced(done).toStdString();
}

std::filesystem::path to_path(const QUrl& local_file) {
  return QByteArray::fromPercentEncoding(local_file.path(QUrl::FullyEncoded).toUtf8()).toStdString();
}

QUrl to_url(const std::filesystem::path& path) {
  return QUrl::fromEncoded("file://" + QByteArray(path.c_str()).toPercentEncoding("/"));
}

QString plain_file_name(QString name) {
  constexpr std::size_t kMostBytes = 200;
  return to_qt(app::shortened(name.remove(kRawByteMark).replace('\\', '_').toStdString(), kMostBytes));
}

QString short_list(const QStringList& items) {
  constexpr int kMostLines = 6;
  if (items.size() <= kMostLines) return items.join('\n');
  return items.first(kMostLines - 1).join('\n') + text("\nand {} more", items.size() - kMostLines + 1);
}

}  // namespace recon::gui
