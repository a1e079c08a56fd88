#pragma once

#include "recon/projectors/device.hpp"
#include "recon/projectors/steps.hpp"

namespace recon {

/// The shape says where an iterative run's arrays are, and how they are cut up for the projectors. Nothing in
/// it changes a bit of the result.
struct ProjectorShape {
  bool resident =
      /// If set, the arrays stay on a GPU. Otherwise they are on the host, and a GPU gets a slab and a batch
      /// at a time.
      false;
  Index slab_planes = 0;
  Index batch_views = 0;
  /// One launch does this many voxels times views for each multiprocessor of a GPU. That takes about as long
  /// on any card, and far less than a display's watchdog allows.
  Index launch_updates = Index{1} << 28;
  Index exchange_floats = 0;
  MemoryUse memory;

  /// Calls `visit(planes, views)` for each slab and each batch, in the order in which sums accumulate.
  void for_each_piece(const PaddedLayout& volume, Range views, bool slabs_outside,
                      const std::function<void(Range, Range)>& visit) const;
};

/// Returns the shape for so many arrays of each kind, while the host needs `host_bytes` more. If none fits,
/// throws an error that names the least memory that works.
ProjectorShape shape_projector(const ProjectorGeometry& projection, Index volumes, Index view_sets,
                               Index host_bytes, const Worker& worker);

/// All that this points to must outlive the projector.
struct ProjectorSetup {
  const ProjectorGeometry* projection = nullptr;
  ProjectorShape shape;
  int threads = 1;
  std::stop_token stop;
};

/// Holds arrays and works on them, on one device and for one thread. Only its own calls and its steps may use
/// the pointers to them. Work may still be under way when a call that gives nothing returns.
class Projector {
 public:
  virtual ~Projector() = default;

  /// Returns an array of zeros, which lasts as long as the projector.
  virtual float* allocate(Index floats) = 0;
  [[nodiscard]] virtual const RayView* rays() const = 0;

  /// Returns the host memory from and to which copies are quickest.
  virtual std::span<float> exchange() = 0;
  virtual void upload(float* to, std::span<const float> values) = 0;
  virtual void download(const float* from, std::span<float> values) = 0;

  virtual Sums run(const Step& step, const Box& box) = 0;
  /// Both overwrite their output.
  virtual void forward(float* voxels, Range views, float* pixels) = 0;
  virtual void back(float* pixels, Range views, float* voxels) = 0;

  /// Returns the time spent so far on projection, back-projection, upload and download.
  virtual StageSeconds seconds() = 0;
};

/// Returns the job for some planes and views of two whole arrays.
ProjectorJob piece_of(const ProjectorGeometry& projection, float* voxels, Range planes, float* pixels,
                      Range views);

}  // namespace recon
