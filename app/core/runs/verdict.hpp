#pragma once

#include "app/core/tools/compare_volumes.hpp"

namespace recon::app {

/// A volume, and what is known of how it was made. What is not known is empty.
struct Provenance {
  std::string name;
  std::filesystem::path volume;  ///< empty if only the record is left
  std::string hash;
  std::string build_and_device;  ///< what the promise of the same bits holds for
  std::string settings;          ///< JSON, with the defaults filled in

  /// From a volume's own header.
  static Provenance of_file(const std::filesystem::path& path);
};

enum class Outcome : std::uint8_t {
  identical,
  alarm,     ///< differs, though the settings are the same
  rounding,  ///< agrees within rounding, on another device or build
  changed,   ///< with the settings
  other_grid,
  differs,  ///< and how one was made is not known
};

struct Verdict {
  Provenance a;
  Provenance b;
  Outcome outcome = Outcome::identical;
  std::optional<Comparison> comparison;  ///< if both volumes exist

  [[nodiscard]] std::string headline() const;
  /// How many voxels differ and by how much, and which settings.
  [[nodiscard]] std::string details() const;
};

/// Compares the voxels if both volumes exist, and otherwise the hashes.
Verdict judge(const Provenance& a, const Provenance& b, const std::stop_token& stop);

}  // namespace recon::app
