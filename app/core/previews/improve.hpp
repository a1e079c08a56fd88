#pragma once

#include "app/core/previews/live_scan.hpp"

namespace recon::app {

/// This is a correction that corrections.auto has tried.
struct Trial {
  std::string label;
  std::string key;      ///< This is the "section.key" that turns it on.
  std::string value;    ///< This is the JSON for that key. It is empty if the correction does not help.
  std::string outcome;  ///< This says by how much it helps, or why it does not.
};

/// Tries each correction that `document` does not set. What `live` has read is used again.
std::vector<Trial> try_corrections(const io::ScanSource& source, io::Json document, const LiveScan& live,
                                   const Context& context);

}  // namespace recon::app
