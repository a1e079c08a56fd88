#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "recon/analytic/setup.hpp"
#include "recon/phantom/simulated_source.hpp"
#include "recon/pipeline/plan.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/projections/memory_source.hpp"

namespace recon::test {

std::vector<double> even_angles(int count, double step_deg, double first_deg = 0);

/// Describes a circular scan of the ball phantom. By default the field of view is 31 mm across and a voxel
/// 0.5 mm.
struct Scene {
  ImageSize size{64, 48};
  CircularScan circle{100, 200, {1, 1}, 31.5, 23.5, 0};
  std::vector<double> angles_deg = even_angles(120, 3);
  double phantom_radius_mm = 13;
  std::optional<SimulatedDetector> detector;
  int rays = 1;
  VolumeRequest volume;
  FdkOptions options;

  /// Changes the number of pixels but not the detector's width, and centres it.
  void resize(ImageSize pixels);

  [[nodiscard]] Geometry geometry() const { return circular_geometry(circle, size, angles_deg); }
  /// Has each view twice: with the axis so many columns to the right of its place, and then to the left.
  [[nodiscard]] Geometry with_opposite_offsets(double columns) const;
  [[nodiscard]] Orbit orbit() const { return orbit_of(circle); }
  [[nodiscard]] Phantom phantom() const;
  [[nodiscard]] Acquisition scan() const { return scan_of(phantom()); }
  [[nodiscard]] Acquisition scan_of(const Phantom& sample) const;
  [[nodiscard]] FdkSetup setup() const { return set_up_fdk(geometry(), orbit(), volume, options); }
};

/// Holds images in memory, which a test may change.
class EditableSource final : public MemorySource {
 public:
  /// Reads all of another source.
  explicit EditableSource(const ProjectionSource& source);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;

  template <class Pixel>
  Pixel& at(Index view, Index column, Index row) {
    return bytes_as<Pixel>(view_bytes(view))[row * info_.size.columns + column];
  }

  void mark_as_slow() { info_.slow = true; }

  std::function<void(Index view)> before_read;
  mutable std::atomic<Index> rows_read = 0;

 private:
  SourceInfo info_;
};

/// Puts a copy in memory in the place of `source`, and returns it.
EditableSource& make_editable(std::shared_ptr<const ProjectionSource>& source);

struct Place {
  Index view;
  Index column;
  Index row;
};

/// Returns a copy of a scan of floats, with each pixel changed.
Acquisition edited(Acquisition scan, const std::function<float(Place, float)>& change);

struct Volume {
  VolumeGrid grid;
  std::vector<float> voxels;
  Plan plan;
  RunResult result;
  Warnings warnings;
};

inline constexpr Index kPlentyOfMemory = Index{1} << 40;

/// The worker has no device yet.
Worker budget_of(Index bytes, int threads = 2);
/// The device must outlive the worker.
Worker worker_on(const Device& device, Worker budget = budget_of(kPlentyOfMemory));
Context context_for(const Worker& worker, Observer* observer = nullptr);

/// Gives all of recon's corrections, with these keys set.
Corrections corrections_with(std::initializer_list<std::pair<std::string_view, CorrectionValue>> values);

/// The working buffers are poisoned by default, so that any use of unwritten memory shows.
Volume run(const Device& device, const Scan& scan, const FdkSetup& setup,
           const Worker& budget = budget_of(kPlentyOfMemory), std::optional<std::uint8_t> poison = 0xFF);
Volume run(const Device& device, const Acquisition& scan, const FdkSetup& setup,
           const Worker& budget = budget_of(kPlentyOfMemory), std::optional<std::uint8_t> poison = 0xFF);
Volume run(const Device& device, const Scene& scene);

/// Holds the errors against the phantom, as shares of its body's attenuation, inside the body and away from
/// edges.
struct Errors {
  double bias = 0;
  double rms = 0;
};

/// Only voxels within `radius_mm` of the axis and 5 mm of the mid-plane count.
Errors errors(const Volume& volume, const Phantom& phantom, double radius_mm = 1e9);

/// Returns the integral of the attenuation over the voxels within two and a half of a point, along each axis.
double mass_near(const Volume& volume, Vec3 point);

}  // namespace recon::test
