#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "io/text/json.hpp"
#include "recon/geometry/per_view.hpp"

namespace recon::io {

/// Computes the geometry of a CTSimU scenario, view by view. Drifts and deviations count if the scenario says
/// that the reconstruction knows them. Throws Json's errors for what is absent or of the wrong kind.
class CtsimuScene {
 public:
  /// `folder` is what the scenario's paths are relative to.
  CtsimuScene(const Json& scenario, std::filesystem::path folder);

  /// The views are in the frame of the stage, in which the samples stand still.
  [[nodiscard]] std::vector<ViewNumbers> views();
  /// Returns whether views() has left out something that the reconstruction is not meant to know.
  [[nodiscard]] bool has_unknown_deviations() const { return has_unknown_deviations_; }

  /// Reads a bare number or a parameter, in millimetres or degrees.
  [[nodiscard]] double value(const Json& parameter, Index view = 0);

 private:
  struct Frame;
  [[nodiscard]] bool is_known(const Json& item);
  [[nodiscard]] double drift(const Json& component, double unit, Index view);
  [[nodiscard]] Vec3 vector(const Json& parts, const Frame& local, Index view);
  [[nodiscard]] Frame placed(const Json& object, double turn_deg, Index view);

  const Json* scenario_;
  std::filesystem::path folder_;
  Index count_ = 1;
  bool has_unknown_deviations_ = false;
  std::map<std::string, std::vector<double>> drift_files_;
};

}  // namespace recon::io
