#include "recon/corrections/catalogue.hpp"

// Each line names a function in the correction's own file. The corrections are applied in this order, and
// their keys are saved in it.
#define RECON_CORRECTIONS(ENTRY) \
  ENTRY(automatic_correction)    \
  ENTRY(motion_correction)       \
  ENTRY(ring_correction)         \
  ENTRY(drift_correction)        \
  ENTRY(outlier_correction)      \
  ENTRY(scatter_correction)      \
  ENTRY(hardening_correction)    \
  ENTRY(metal_correction)        \
  ENTRY(paganin_correction)      \
  ENTRY(cone_correction)         \
  ENTRY(denoise_correction)      \
  ENTRY(hounsfield_correction)

#define RECON_DECLARE(function) const Correction& function();
#define RECON_LIST(function) &function(),

namespace recon {

RECON_CORRECTIONS(RECON_DECLARE)  // NOLINT(readability-redundant-declaration)

Corrections all_corrections() { return Corrections({RECON_CORRECTIONS(RECON_LIST)}); }

}  // namespace recon
