#include "app/gui/style.hpp"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QProxyStyle>

namespace recon::gui {
namespace {

/// It takes its colour when it is drawn, and so follows a change of the theme.
class ArrowIcon final : public QIconEngine {
 public:
  /// The angle is clockwise from pointing right.
  explicit ArrowIcon(double turn_deg) : turn_deg_(turn_deg) {}

  [[nodiscard]] QIconEngine* clone() const override { return new ArrowIcon(turn_deg_); }

  void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State /*state*/) override {
    const auto group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
    const double unit = std::min(area.width(), area.height()) / 16.0;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->translate(QRectF(area).center());
    painter->rotate(turn_deg_);
    painter->scale(unit, unit);
    painter->setPen(
        QPen(QApplication::palette().color(group, QPalette::ButtonText), 2, Qt::SolidLine, Qt::RoundCap));
    for (const QPointF from : {QPointF(-6, 0), QPointF(1, -5), QPointF(1, 5)})
      painter->drawLine(from, QPointF(6, 0));
    painter->restore();
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap drawn(size);
    drawn.fill(Qt::transparent);
    QPainter painter(&drawn);
    paint(&painter, drawn.rect(), mode, state);
    return drawn;
  }

 private:
  double turn_deg_;
};

class ThemedStyle final : public QProxyStyle {
 public:
  ThemedStyle() : QProxyStyle("Fusion") {}

  [[nodiscard]] QIcon standardIcon(StandardPixmap icon, const QStyleOption* option,
                                   const QWidget* widget) const override {
    switch (icon) {
      case SP_ArrowBack:
        return QIcon(new ArrowIcon(180));
      case SP_FileDialogToParent:
        return QIcon(new ArrowIcon(-90));
      case SP_ArrowForward:
      case SP_ToolBarHorizontalExtensionButton:
        return QIcon(new ArrowIcon(0));
      default:
        return QProxyStyle::standardIcon(icon, option, widget);
    }
  }
};

}  // namespace

QStyle* make_style() { return new ThemedStyle; }

}  // namespace recon::gui
