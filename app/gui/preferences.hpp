#pragma once

#include <QDir>
#include <QSettings>
#include <QStringList>

namespace recon::gui {

/// A preference is one value that is kept from one start of the app to the next.
template <class Value>
struct Preference {
  const char* key = "";
  Value (*fallback)() = [] { return Value{}; };

  [[nodiscard]] Value get() const { return QSettings().value(key, fallback()).template value<Value>(); }
  void set(const Value& value) const { QSettings().setValue(key, value); }
};

namespace preferences {

inline constexpr Preference<QStringList> kRecent{"recent"};
inline constexpr Preference<QString> kLastFolder{"last_folder", QDir::currentPath};
inline constexpr Preference<QString> kSaveFolder{"save_folder", [] { return kLastFolder.get(); }};
/// This holds the last export's format, as the dialog names it, and its voxel type and compression.
inline constexpr Preference<QVariantMap> kExport{"export"};
inline constexpr Preference<QString> kWorkFolder{"work_folder",
                                                 [] { return QDir::home().filePath("recon-work"); }};
inline constexpr Preference<double> kWorkCapGib{"work_cap_gib", [] { return 20.0; }};
inline constexpr Preference<QString> kDevice{"device", [] { return QString("auto"); }};
inline constexpr Preference<QVariantList> kQueue{"queue"};
inline constexpr Preference<QString> kQueueFolder{"queue_folder",
                                                  [] { return QDir::home().filePath("recon-volumes"); }};
inline constexpr Preference<QString> kQueuePreset{"queue_preset"};
inline constexpr Preference<QString> kWatchedFolder{"watched_folder"};
inline constexpr Preference<int> kTheme{"theme"};
inline constexpr Preference<QByteArray> kGeometry{"geometry"};
inline constexpr Preference<QByteArray> kLayout{"layout"};
inline constexpr Preference<QVariantList> kSplitters{"splitters"};

}  // namespace preferences
}  // namespace recon::gui
