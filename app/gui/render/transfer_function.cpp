#include "app/gui/render/transfer_function.hpp"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace recon::gui {
namespace {

const QJsonArray& presets() {
  static const QJsonArray list = [] {
    QFile file(":/presets.json");
    return QJsonDocument::fromJson(file.open(QFile::ReadOnly) ? file.readAll() : QByteArray())["presets"]
        .toArray();
  }();
  return list;
}

}  // namespace

QStringList TransferFunction::preset_names() {
  QStringList names;
  for (const auto& preset : presets()) names << preset.toObject()["name"].toString();
  return names;
}

TransferFunction TransferFunction::preset(int index) {
  const QJsonObject stated = presets()[index].toObject();
  TransferFunction function{{}, stated["maximum"].toBool()};
  for (const auto& entry : stated["points"].toArray()) {
    const auto part = [&](int n) { return static_cast<float>(entry.toArray()[n].toDouble()); };
    function.points.push_back({part(0), QColor::fromRgbF(part(1), part(2), part(3)), part(4)});
  }
  return function;
}

QColor TransferFunction::colour_at(double place) const {
  const auto next = std::ranges::lower_bound(points.begin() + 1, points.end() - 1, place, {}, &Point::place);
  const Point& last = next[-1];
  const auto share =
      static_cast<float>(std::clamp((place - last.place) / (next->place - last.place), 0.0, 1.0));
  const auto mixed = [&](float (QColor::*part)() const noexcept) {
    return std::lerp((last.colour.*part)(), (next->colour.*part)(), share);
  };
  return QColor::fromRgbF(mixed(&QColor::redF), mixed(&QColor::greenF), mixed(&QColor::blueF));
}

}  // namespace recon::gui
