#include "app/gui/widgets/render_view.hpp"

#include <QVTKOpenGLNativeWidget.h>
#include <vtkAxesActor.h>
#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkFloatArray.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkImageData.h>
#include <vtkOrientationMarkerWidget.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPlane.h>
#include <vtkPointData.h>
#include <vtkRenderer.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QKeyEvent>
#include <QOffscreenSurface>
#include <QOpenGLContext>

#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

/// From the volume to the first camera: in front, to the right and above.
constexpr std::array kToCamera{0.45, -1.0, 0.6};

const QJsonArray& presets() {
  static const QJsonArray list = [] {
    QFile file(":/presets.json");
    return QJsonDocument::fromJson(file.open(QFile::ReadOnly) ? file.readAll() : QByteArray())["presets"]
        .toArray();
  }();
  return list;
}

}  // namespace

QString find_graphics_problem() {
  QSurfaceFormat::setDefaultFormat(QVTKOpenGLNativeWidget::defaultFormat());
  QOffscreenSurface surface;
  surface.create();
  QOpenGLContext context;
  if (context.create() && context.makeCurrent(&surface) && !context.isOpenGLES() &&
      context.format().version() >= qMakePair(3, 2)) {
    return {};
  }
  return "This display has no usable OpenGL (version 3.2 or later), so there is no 3D view. Install the "
         "graphics "
         "driver or Mesa. “recon --batch” needs no display at all.";
}

/// In units of the reduced copy's voxels along x, so that no scale of sample strains the renderer's
/// precision.
struct RenderView::Scene {
  QVTKOpenGLNativeWidget* widget = new QVTKOpenGLNativeWidget;
  vtkNew<vtkRenderer> renderer;
  vtkNew<vtkGPUVolumeRayCastMapper> mapper;
  vtkNew<vtkVolume> actor;
  vtkNew<vtkOrientationMarkerWidget> compass;
  std::shared_ptr<const app::OpenVolume> volume;
  std::array<double, 3> spacing{};

  Scene() {
    renderer->SetBackground(kCanvas.redF(), kCanvas.greenF(), kCanvas.blueF());
    widget->renderWindow()->AddRenderer(renderer);
    mapper->UseJitteringOn();
    actor->SetMapper(mapper);
    vtkVolumeProperty* look = actor->GetProperty();
    look->SetInterpolationTypeToLinear();
    look->SetAmbient(0.3);
    look->SetDiffuse(0.75);
    look->SetSpecular(0.2);
    look->SetSpecularPower(20);
    const vtkNew<vtkAxesActor> axes;
    compass->SetOrientationMarker(axes);
    compass->SetInteractor(widget->renderWindow()->GetInteractor());
    compass->SetViewport(0, 0, 0.22, 0.28);
    compass->EnabledOn();
    compass->InteractiveOff();
  }

  void reset_camera() const {
    vtkCamera* camera = renderer->GetActiveCamera();
    camera->SetFocalPoint(0, 0, 0);
    camera->SetPosition(kToCamera.data());
    camera->SetViewUp(0, 0, 1);
    renderer->ResetCamera();
    camera->Zoom(1.35);
  }

  /// Qt gathers these, so a burst of changes costs one frame.
  void redraw() const {
    if (widget->isVisible()) QMetaObject::invokeMethod(widget, [this] { draw_now(); }, Qt::QueuedConnection);
    stale = true;
  }

  void draw_now() const {
    if (std::exchange(stale, false)) widget->renderWindow()->Render();
  }

  mutable bool stale = false;
};

RenderView::RenderView(const QString& graphics_problem) : View("3D view") {
  if (!graphics_problem.isEmpty()) {
    QLabel* message = paragraph(graphics_problem, "notice");
    message->setAlignment(Qt::AlignCenter);
    setLayout(column({message}, 16));
    return;
  }
  scene_ = std::make_unique<Scene>();
  setLayout(column({scene_->widget}));
  setFocusProxy(scene_->widget);
  scene_->widget->installEventFilter(this);
}

RenderView::~RenderView() {
  if (!scene_) return;
  scene_->compass->EnabledOff();
  delete scene_->widget;  // while the volume that it draws is still there
}

QStringList RenderView::preset_names() {
  QStringList names;
  for (const auto& preset : presets()) names << preset.toObject()["name"].toString();
  return names;
}

void RenderView::show_volume(std::shared_ptr<const app::OpenVolume> volume) {
  if (!scene_) return;
  const bool same_size = volume && scene_->volume && volume->grid().size == scene_->volume->grid().size;
  scene_->renderer->RemoveAllViewProps();
  scene_->mapper->RemoveAllInputs();
  scene_->volume = std::move(volume);
  if (const app::OpenVolume* shown = scene_->volume.get()) {
    const auto size = shown->reduced_size();
    for (std::size_t axis = 0; axis < 3; ++axis)
      scene_->spacing[axis] = shown->grid().voxel_mm[axis] / shown->grid().voxel_mm[0];
    const vtkNew<vtkFloatArray> values;
    if (size[2] > 1) {
      values->SetArray(const_cast<float*>(shown->reduced().data()), std::ssize(shown->reduced()),
                       1);  // only read
    } else {
      // A single slice has no thickness to cast rays through, so it is doubled.
      for (int copy = 0; copy < 2; ++copy)
        std::ranges::for_each(shown->reduced(), [&](float value) { values->InsertNextValue(value); });
    }
    const vtkNew<vtkImageData> image;
    image->SetDimensions(static_cast<int>(size[0]), static_cast<int>(size[1]),
                         std::max(static_cast<int>(size[2]), 2));
    image->SetSpacing(scene_->spacing.data());
    image->GetPointData()->SetScalars(values);
    scene_->mapper->SetInputData(image);
    scene_->renderer->AddVolume(scene_->actor);
    if (!same_size) scene_->reset_camera();
  }
  scene_->redraw();
}

void RenderView::set_style(const Style& style) {
  if (!scene_ || !scene_->volume) return;
  const QJsonObject preset = presets()[style.preset].toObject();
  const vtkNew<vtkColorTransferFunction> colours;
  const vtkNew<vtkPiecewiseFunction> opacities;
  for (const auto& entry : preset["points"].toArray()) {
    const auto part = [&](int n) { return entry[n].toDouble(); };
    const double value = std::lerp(style.window.low, style.window.high, part(0));
    colours->AddRGBPoint(value, part(1), part(2), part(3));
    opacities->AddPoint(value, std::min(part(4) * std::pow(2 * style.opacity, 5), 1.0));
  }
  const bool maximum = preset["maximum"].toBool();
  vtkVolumeProperty* look = scene_->actor->GetProperty();
  look->SetColor(colours);
  look->SetScalarOpacity(opacities);
  look->SetShade(maximum ? 0 : 1);
  // A preset then looks the same at any resolution.
  look->SetScalarOpacityUnitDistance(static_cast<double>(std::ranges::max(scene_->volume->reduced_size())) /
                                     150);
  scene_->mapper->SetBlendMode(maximum ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                                       : vtkVolumeMapper::COMPOSITE_BLEND);

  scene_->mapper->RemoveAllClippingPlanes();
  if (style.clip_axis >= 0) {
    std::array<double, 3> origin{};
    std::array<double, 3> kept_side{};
    origin[style.clip_axis] = scene_->spacing[style.clip_axis] * static_cast<double>(style.clip_index) /
                              static_cast<double>(scene_->volume->reduction());
    kept_side[style.clip_axis] = kToCamera[style.clip_axis] > 0 ? -1 : 1;
    const vtkNew<vtkPlane> plane;
    plane->SetOrigin(origin.data());
    plane->SetNormal(kept_side.data());
    scene_->mapper->AddClippingPlane(plane);
  }
  scene_->redraw();
}

QImage RenderView::snapshot() {
  if (!scene_) return View::snapshot();
  scene_->draw_now();
  return scene_->widget->grabFramebuffer().convertToFormat(QImage::Format_RGB32);
}

bool RenderView::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Show) scene_->redraw();
  if (event->type() == QEvent::MouseButtonDblClick) Q_EMIT double_clicked();
  // The right button opens the menu, and the keys are the app's own and not VTK's.
  const auto* mouse = dynamic_cast<const QMouseEvent*>(event);
  if (mouse != nullptr &&
      (mouse->button() == Qt::RightButton || event->type() == QEvent::MouseButtonDblClick))
    return true;
  const auto* press = event->type() == QEvent::KeyPress ? dynamic_cast<const QKeyEvent*>(event) : nullptr;
  if (press == nullptr || press->key() == Qt::Key_Tab || press->key() == Qt::Key_Backtab) return false;

  const auto is = [&](Qt::Key key) { return press->key() == key ? 1.0 : 0.0; };
  vtkCamera* camera = scene_->renderer->GetActiveCamera();
  camera->Azimuth(10 * (is(Qt::Key_Left) - is(Qt::Key_Right)));
  camera->Elevation(10 * (is(Qt::Key_Down) - is(Qt::Key_Up)));
  camera->OrthogonalizeViewUp();
  camera->Zoom(std::pow(1.25, is(Qt::Key_Plus) + is(Qt::Key_Equal) - is(Qt::Key_Minus)));
  if (press->key() == Qt::Key_0) scene_->reset_camera();
  scene_->renderer->ResetCameraClippingRange();
  scene_->redraw();
  return true;
}

}  // namespace recon::gui
