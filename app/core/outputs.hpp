#pragma once

#include "app/core/job.hpp"
#include "io/output/pending_file.hpp"

namespace recon::app {

/// The files that a job writes. They are opened first of all, so that a bad name costs no time.
struct Outputs {
  io::PendingFile volume;
  std::optional<io::PendingFile> report;
  std::optional<io::PendingFile> preview;

  explicit Outputs(const Job& job);
};

}  // namespace recon::app
