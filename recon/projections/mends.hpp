#pragma once

#include "recon/projections/acquisition.hpp"

namespace recon {

/// These are the repairs that the inspection has chosen for one acquisition. Indices are that acquisition's.
struct Mends {
  std::vector<Range> defects;  ///< These are runs of stuck or dead pixels, counted row by row.
  std::vector<Index> bad_flats;
  std::vector<Index> bad_late_flats;
  std::vector<Index> bad_darks;
  std::vector<float> air_levels;  ///< If this is not empty, each view is divided by its own.

  [[nodiscard]] Index defect_count() const;
};

/// Leaves out the bad references, fills the defects in every image from the pixels round them, and evens out
/// the views. Whatever is done to the result, such as binning, keeps the repairs.
Acquisition mended(Acquisition acquisition, const Mends& mends);

}  // namespace recon
