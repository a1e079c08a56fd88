#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projectors/projector.hpp"

namespace recon {

/// What every method works on. The arrays are the processor's.
struct Equations {
  Projector* projector = nullptr;
  const Problem* problem = nullptr;
  float* voxels = nullptr;    ///< the start, and then the result
  float* measured = nullptr;  ///< may be used up
};

/// One method, under way. No iteration depends on how many are to follow.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Returns the squared misfit, as it was met on the way.
  virtual double iterate() = 0;
  /// That of the voxels as they are.
  virtual double squared_misfit() = 0;
  /// Above 0 in each voxel that a ray meets.
  [[nodiscard]] virtual const float* coverage() const = 0;
};

std::unique_ptr<Solver> make_solver(const IterativeSetup& setup, const Equations& equations);

/// With the voxels. Each method also has two sets of views.
constexpr Index volumes_used_by(Algorithm method) {
  if (method == Algorithm::tv) return 7;
  return method == Algorithm::cgls ? 4 : 3;
}

}  // namespace recon
