#include "app/gui/render/volume_renderer.hpp"

#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkFloatArray.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkImageData.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPlane.h>
#include <vtkPointData.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QOpenGLContext>

#include "app/gui/theme.hpp"
#include "recon/core/error.hpp"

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

bool make_current(QOpenGLContext& context, QOffscreenSurface& surface) {
  return context.create() && context.makeCurrent(&surface) && !context.isOpenGLES() &&
         context.format().version() >= qMakePair(3, 2);
}

}  // namespace

QString find_graphics_problem() {
  QSurfaceFormat format;
  format.setRenderableType(QSurfaceFormat::OpenGL);
  format.setVersion(3, 2);
  format.setProfile(QSurfaceFormat::CoreProfile);
  QSurfaceFormat::setDefaultFormat(format);
  QOffscreenSurface surface;
  surface.create();
  if (QOpenGLContext context; make_current(context, surface)) return {};
  return "This display has no usable OpenGL (version 3.2 or later), so there is no 3D view. Install the "
         "graphics "
         "driver or Mesa. “recon --batch” needs no display at all.";
}

QStringList preset_names() {
  QStringList names;
  for (const auto& preset : presets()) names << preset.toObject()["name"].toString();
  return names;
}

/// Lengths are in the reduced copy's voxels along x, so that no scale of sample strains the renderer's
/// precision.
class VolumeRenderer::Scene {
 public:
  explicit Scene(QOffscreenSurface& surface) {
    if (!make_current(context_, surface)) throw Error("no OpenGL context could be made for the 3D view");
    window_->SetOpenGLSymbolLoader(
        [](void* context, const char* name) {
          return static_cast<QOpenGLContext*>(context)->getProcAddress(name);
        },
        &context_);
    window_->SetIsCurrent(true);
    window_->SetFrameBlitModeToNoBlit();
    window_->SetMultiSamples(0);
    window_->OpenGLInit();
    window_->AddRenderer(renderer_);
    renderer_->SetBackground(kCanvas.redF(), kCanvas.greenF(), kCanvas.blueF());
    renderer_->AddVolume(actor_);
    actor_->SetMapper(mapper_);
    mapper_->UseJitteringOn();
    mapper_->AutoAdjustSampleDistancesOff();
    vtkVolumeProperty* look = actor_->GetProperty();
    look->SetInterpolationTypeToLinear();
    look->SetAmbient(0.3);
    look->SetDiffuse(0.75);
    look->SetSpecular(0.2);
    look->SetSpecularPower(20);
  }

  ~Scene() { window_->Finalize(); }
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  void set_volume(const std::shared_ptr<const app::OpenVolume>& volume) {
    if (volume == volume_) return;
    const auto size = volume->reduced_size();
    const auto voxel = volume->grid().voxel_mm;
    const vtkNew<vtkFloatArray> values;
    if (size[2] > 1) {
      values->SetArray(const_cast<float*>(volume->reduced().data()), std::ssize(volume->reduced()),
                       1);  // only read
    } else {
      // A single slice has no thickness to cast rays through, so it is doubled.
      for (int copy = 0; copy < 2; ++copy)
        std::ranges::for_each(volume->reduced(), [&](float value) { values->InsertNextValue(value); });
    }
    const vtkNew<vtkImageData> image;
    image->SetDimensions(static_cast<int>(size[0]), static_cast<int>(size[1]),
                         std::max(static_cast<int>(size[2]), 2));
    image->SetSpacing(1, voxel[1] / voxel[0], voxel[2] / voxel[0]);
    image->GetPointData()->SetScalars(values);
    mapper_->SetInputData(image);
    // Small volumes are sampled finely, and large ones about once a voxel.
    mapper_->SetSampleDistance(static_cast<float>(std::min(image->GetLength() / 400, 1.0)));
    volume_ = volume;
  }

  void set_look(const RenderStyle& style) {
    const QJsonObject preset = presets()[style.preset].toObject();
    const vtkNew<vtkColorTransferFunction> colours;
    const vtkNew<vtkPiecewiseFunction> opacities;
    for (const auto& entry : preset["points"].toArray()) {
      const auto part = [&](int n) { return entry.toArray()[n].toDouble(); };
      const double value = std::lerp(style.window.low, style.window.high, part(0));
      colours->AddRGBPoint(value, part(1), part(2), part(3));
      opacities->AddPoint(value, std::min(part(4) * std::pow(2 * style.opacity, 5), 1.0));
    }
    const bool maximum = preset["maximum"].toBool();
    vtkVolumeProperty* look = actor_->GetProperty();
    look->SetColor(colours);
    look->SetScalarOpacity(opacities);
    look->SetShade(maximum ? 0 : 1);
    // A preset then looks the same at any resolution.
    look->SetScalarOpacityUnitDistance(actor_->GetLength() / 230);
    mapper_->SetBlendMode(maximum ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                                  : vtkVolumeMapper::COMPOSITE_BLEND);
  }

  void set_cut(const RenderStyle& style) {
    mapper_->RemoveAllClippingPlanes();
    const int axis = style.clip_axis;
    if (axis < 0) return;
    const auto voxel = volume_->grid().voxel_mm;
    const Vec3 along = VolumeGrid{}.axes[axis];
    const Vec3 at = voxel[axis] / voxel[0] * static_cast<double>(style.clip_index) /
                    static_cast<double>(volume_->reduction()) * along;
    const Vec3 kept_side = dot(OrbitCamera{}.backward(), along) > 0 ? -along : along;
    const vtkNew<vtkPlane> plane;
    plane->SetOrigin(at.x, at.y, at.z);
    plane->SetNormal(kept_side.x, kept_side.y, kept_side.z);
    mapper_->AddClippingPlane(plane);
  }

  QImage draw(const OrbitCamera& orbit, QSize size) {
    const double* middle = actor_->GetCenter();
    const double aspect = static_cast<double>(size.width()) / size.height();
    const double height = 0.85 * actor_->GetLength() / std::min(aspect, 1.0) / orbit.zoom;
    const double distance = 2.2 * actor_->GetLength();
    const Vec3 up = orbit.up();
    const Vec3 target = Vec3{middle[0], middle[1], middle[2]} +
                        height * (orbit.shift.y() * up - orbit.shift.x() * orbit.right());
    const Vec3 eye = target + distance * orbit.backward();
    vtkCamera* camera = renderer_->GetActiveCamera();
    camera->SetFocalPoint(target.x, target.y, target.z);
    camera->SetPosition(eye.x, eye.y, eye.z);
    camera->SetViewUp(up.x, up.y, up.z);
    camera->SetViewAngle(2 * degrees(std::atan(height / 2 / distance)));
    camera->SetClippingRange(distance / 20, 4 * distance);

    window_->SetSize(size.width(), size.height());
    window_->Render();
    const vtkNew<vtkUnsignedCharArray> pixels;
    window_->GetPixelData(0, 0, size.width() - 1, size.height() - 1, 1, pixels, 0);
    return QImage(pixels->GetPointer(0), size.width(), size.height(), qsizetype{3} * size.width(),
                  QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32)
        .flipped();
  }

 private:
  QOpenGLContext context_;
  std::shared_ptr<const app::OpenVolume> volume_;
  vtkNew<vtkGenericOpenGLRenderWindow> window_;
  vtkNew<vtkRenderer> renderer_;
  vtkNew<vtkGPUVolumeRayCastMapper> mapper_;
  vtkNew<vtkVolume> actor_;
};

VolumeRenderer::VolumeRenderer(QOffscreenSurface& surface) : scene_(std::make_unique<Scene>(surface)) {}

VolumeRenderer::~VolumeRenderer() = default;

QImage VolumeRenderer::draw(const std::shared_ptr<const app::OpenVolume>& volume, const RenderStyle& style,
                            const OrbitCamera& camera, QSize size) {
  scene_->set_volume(volume);
  scene_->set_look(style);
  scene_->set_cut(style);
  return scene_->draw(camera, size);
}

}  // namespace recon::gui
