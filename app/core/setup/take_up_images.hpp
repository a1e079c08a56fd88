#pragma once

#include "app/core/setup/resolve.hpp"

namespace recon::app {

/// Inspects and mends the images, unless the settings say not to, and makes the engine's scan of them.
/// `with_geometry`, it also turns them if their axis lies.
void take_up_images(Resolved& resolved, bool with_geometry, MeasurementCache& cache, const Context& context);

}  // namespace recon::app
