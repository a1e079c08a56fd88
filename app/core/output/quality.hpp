#pragma once

#include "app/core/setup/resolve.hpp"
#include "recon/artefacts/quality.hpp"

namespace recon::app {

/// A stack is measured in the scan that was named first.
std::optional<Quality> quality_of(const Resolved& resolved, const MethodOptions& options,
                                  const Context& context);

/// Gives words such as "noise of 0.002 per mm, and a resolution of 0.4 mm".
std::string describe_quality(const Quality& quality, const io::OpenScan& scan, ValueScale scale);
io::Json quality_json(const Quality& quality);

}  // namespace recon::app
