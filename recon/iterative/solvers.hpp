#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projectors/projector.hpp"

namespace recon {

/// Every method works on these. The arrays belong to the projector.
struct Equations {
  Projector* projector = nullptr;
  const Problem* problem = nullptr;
  float* voxels = nullptr;    ///< They hold the start, and later the result.
  float* measured = nullptr;  ///< The solver may overwrite these.
};

/// A solver runs one method. No iteration depends on how many are to follow.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Runs one iteration, and returns the squared misfit that it measured on the way.
  virtual double iterate() = 0;
  /// Returns the squared misfit of the voxels as they are now.
  virtual double squared_misfit() = 0;
  /// Returns a volume that is above 0 in each voxel that a ray meets.
  [[nodiscard]] virtual const float* coverage() const = 0;
};

std::unique_ptr<Solver> make_solver(const IterativeSetup& setup, const Equations& equations);

/// The count includes the voxels themselves. Each method also has two sets of views.
constexpr Index volumes_used_by(Algorithm method) {
  if (method == Algorithm::tv) return 7;
  return method == Algorithm::cgls ? 4 : 3;
}

}  // namespace recon
