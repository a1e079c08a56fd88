#pragma once

// A sample of one or two materials should be even within each, with 0 round it. Reconstruction is linear, so
// the volumes of a correction's terms can be combined by least squares to come nearest to that.

#include "recon/artefacts/materials.hpp"

namespace recon {

/// This holds some of the voxels that lie well inside air or inside one material.
class EvenRegions {
 public:
  /// A term has a value for each of those voxels, and then the means of all of each material.
  using Term = std::vector<float>;

  struct Fit {
    std::vector<double> weights;
    double unevenness = 0;  ///< This is the mean error, as a share of the light material's level.
  };

  EvenRegions() = default;
  /// The scout must outlive this.
  EvenRegions(const Scout& scout, const Voxels& smooth, Materials materials);

  /// Says whether they are too few to measure anything.
  [[nodiscard]] bool empty() const { return voxels_.empty(); }
  [[nodiscard]] Term sample(const Voxels& volume) const;

  /// Each material gets the mean that it has in `kept`, and small features and a holder count for little. The
  /// terms that are listed get no negative weight.
  [[nodiscard]] Fit fit(std::span<const Term> terms, const Term& kept, std::span<const Index> positive) const;
  /// Gives how much of the second term makes the first most even, whatever becomes of the grey values.
  [[nodiscard]] double evenest_sum(const Term& first, const Term& second) const;
  /// Measures one volume against its own means.
  [[nodiscard]] double unevenness(const Term& values) const;

 private:
  enum Kind : std::uint8_t { air, light, dense };

  [[nodiscard]] std::array<double, 3> levels_of(const Term& values) const;
  [[nodiscard]] Fit fit_without(std::span<const Term> terms, const Term& kept,
                                const std::vector<bool>& dropped) const;

  const Threads* threads_ = nullptr;
  std::array<std::vector<Index>, 2> materials_;
  std::vector<Index> voxels_;
  std::vector<Kind> kinds_;
  std::array<double, 3> levels_{};
  std::array<double, 3> weights_{};
};

}  // namespace recon
