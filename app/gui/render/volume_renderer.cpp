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

#include <QOpenGLContext>
#include <QPainter>

#include "app/gui/theme.hpp"
#include "app/gui/widgets/colour_map.hpp"
#include "recon/core/error.hpp"

namespace recon::gui {
namespace {

bool make_current(QOpenGLContext& context, QOffscreenSurface& surface) {
  return context.create() && context.makeCurrent(&surface) && !context.isOpenGLES() &&
         context.format().version() >= qMakePair(3, 2);
}

/// A cut is a side of the box that lies within the volume.
struct Cut {
  int axis;
  Index index;
  Vec3 outwards;
};

std::vector<Cut> cuts_of(const app::VoxelBox& box, const VolumeGrid& grid) {
  std::vector<Cut> cuts;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 along = VolumeGrid{}.axes[axis];
    if (box[axis].begin > 0) cuts.push_back({axis, box[axis].begin, -along});
    if (box[axis].end < grid.size[axis]) cuts.push_back({axis, box[axis].end - 1, along});
  }
  return cuts;
}

struct CutFace {
  QImage image;
  Index reduction = 1;
};

/// Returns the slice in its greys where the sample is above `level`, and transparent elsewhere.
CutFace cut_face(const app::Picture& slice, app::Window window, double level) {
  QImage image = coloured_image(slice, window).convertToFormat(QImage::Format_ARGB32_Premultiplied);
  auto* pixel = reinterpret_cast<QRgb*>(image.bits());
  for (const bool solid : app::solid_part(slice, level)) {
    if (!solid) *pixel = 0;
    ++pixel;
  }
  return {image, slice.reduction};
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
         "graphics driver or Mesa. “recon --batch” needs no display at all.";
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
                       1);  // VTK only reads it.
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
    faces_.clear();
  }

  void set_look(const RenderStyle& style) {
    const vtkNew<vtkColorTransferFunction> colours;
    const vtkNew<vtkPiecewiseFunction> opacities;
    const auto value_at = [&](double place) { return std::lerp(style.window.low, style.window.high, place); };
    for (const auto& [place, colour, opacity] : style.transfer.points) {
      colours->AddRGBPoint(value_at(place), colour.redF(), colour.greenF(), colour.blueF());
      opacities->AddPoint(value_at(place), std::min(opacity * std::pow(2 * style.opacity, 5), 1.0));
    }
    const bool maximum = style.transfer.maximum;
    face_level_ = maximum ? std::nullopt : std::optional(value_at(style.transfer.points.front().place));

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
    for (const auto& [axis, index, outwards] : cuts_of(style.box, volume_->grid())) {
      // A box of one slice keeps some thickness.
      const Vec3 at =
          along(axis, static_cast<double>(index)) + (style.box[axis].size() > 1 ? 0 : 0.5) * outwards;
      const vtkNew<vtkPlane> plane;
      plane->SetOrigin(at.x, at.y, at.z);
      plane->SetNormal(-outwards.x, -outwards.y, -outwards.z);
      mapper_->AddClippingPlane(plane);
    }
  }

  RenderedFrame draw(const OrbitCamera& orbit, QSize size) {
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
    camera->ParallelProjectionOn();
    camera->SetParallelScale(height / 2);
    camera->SetClippingRange(distance / 20, 4 * distance);

    window_->SetSize(size.width(), size.height());
    window_->Render();
    const vtkNew<vtkUnsignedCharArray> pixels;
    window_->GetPixelData(0, 0, size.width() - 1, size.height() - 1, 1, pixels, 0);
    return {QImage(pixels->GetPointer(0), size.width(), size.height(), qsizetype{3} * size.width(),
                   QImage::Format_RGB888)
                .convertToFormat(QImage::Format_RGB32)
                .flipped(),
            height * volume_->grid().voxel_mm[0] * static_cast<double>(volume_->reduction())};
  }

  /// Shading takes the noise within a material for bumps and pores, so the slice is laid over the cut.
  /// Nothing lies in front of it, for a camera on the side that is cut away.
  void draw_cut_faces(QImage& frame, const RenderStyle& style, const OrbitCamera& orbit) {
    if (!face_level_) return;
    if (std::exchange(faces_style_, style) != style) faces_.clear();
    for (const auto& [axis, index, outwards] : cuts_of(style.box, volume_->grid())) {
      if (dot(orbit.backward(), outwards) < 1e-3) continue;
      const Plane plane = *std::ranges::find(kPlanes, axis, &Plane::normal);
      CutFace& face = faces_[{axis, index}];
      if (face.image.isNull())
        face = cut_face(volume_->quick_slice(plane, index), style.window, *face_level_);

      const auto shown = [&](double column, double row) {
        return on_frame(along(axis, static_cast<double>(index)) + along(plane.across, column - 0.5) +
                        along(plane.up, row - 0.5));
      };
      const QPointF corner = shown(0, 0);
      const QPointF across = shown(1, 0) - corner;
      const QPointF up = shown(0, 1) - corner;
      const auto edge = [](Index voxel) { return static_cast<int>(voxel); };
      const Range columns = style.box[plane.across];
      const Range rows = style.box[plane.up];
      QPainter painter(&frame);
      painter.setRenderHint(QPainter::SmoothPixmapTransform);
      painter.setTransform({across.x(), across.y(), up.x(), up.y(), corner.x(), corner.y()});
      painter.setClipRect(
          QRectF(edge(columns.begin), edge(rows.begin), edge(columns.size()), edge(rows.size())));
      painter.drawImage(QRectF({}, face.image.size() * edge(face.reduction)), face.image);
    }
  }

 private:
  /// Returns how far along an axis of the scene the voxels of this index lie.
  [[nodiscard]] Vec3 along(int axis, double index) const {
    const auto voxel = volume_->grid().voxel_mm;
    return voxel[axis] / voxel[0] * ((index + 0.5) / static_cast<double>(volume_->reduction()) - 0.5) *
           VolumeGrid{}.axes[axis];
  }

  [[nodiscard]] QPointF on_frame(Vec3 point) const {
    renderer_->SetWorldPoint(point.x, point.y, point.z, 1);
    renderer_->WorldToDisplay();
    const double* shown = renderer_->GetDisplayPoint();
    return {shown[0], window_->GetSize()[1] - shown[1]};
  }

  std::optional<double> face_level_;  // This is empty if the preset has no surfaces.
  std::map<std::pair<int, Index>, CutFace> faces_;
  RenderStyle faces_style_;
  QOpenGLContext context_;
  std::shared_ptr<const app::OpenVolume> volume_;
  vtkNew<vtkGenericOpenGLRenderWindow> window_;
  vtkNew<vtkRenderer> renderer_;
  vtkNew<vtkGPUVolumeRayCastMapper> mapper_;
  vtkNew<vtkVolume> actor_;
};

VolumeRenderer::VolumeRenderer(QOffscreenSurface& surface) : scene_(std::make_unique<Scene>(surface)) {}

VolumeRenderer::~VolumeRenderer() = default;

RenderedFrame VolumeRenderer::draw(const std::shared_ptr<const app::OpenVolume>& volume,
                                   const RenderStyle& style, const OrbitCamera& camera, QSize size) {
  scene_->set_volume(volume);
  scene_->set_look(style);
  scene_->set_cut(style);
  RenderedFrame frame = scene_->draw(camera, size);
  scene_->draw_cut_faces(frame.image, style, camera);
  return frame;
}

}  // namespace recon::gui
