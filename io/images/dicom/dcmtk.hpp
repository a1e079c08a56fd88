#pragma once

#include "recon/core/index.hpp"

namespace recon::io {

/// DCMTK passes over many flaws with a warning. It prints none of them, and they are noted here instead.
struct DcmtkWarnings {
  Index count = 0;
  bool made_up_pixels = false;  ///< A decoder ran out of sound data, and filled in the rest.
};

/// Sets DCMTK up if that has not been done, and returns this thread's warnings, which begin anew.
const DcmtkWarnings& enter_dcmtk();

}  // namespace recon::io
