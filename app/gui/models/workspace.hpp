#pragma once

#include "app/gui/models/comparer.hpp"
#include "app/gui/models/queue.hpp"
#include "app/gui/models/runs.hpp"
#include "app/gui/models/viewer.hpp"

namespace recon::gui {

/// Holds what the app needs to know about the machine.
struct Environment {
  QString program;  ///< This is the path of `recon`.
  std::filesystem::path demo;
  QString graphics_problem;  ///< This explains why there can be no 3D view, and is empty if there can.
  std::optional<Index> volume_memory_bytes;
};

/// Holds all the state of one window. Widgets only show and edit it.
struct Workspace {
  explicit Workspace(Environment machine)
      : environment(std::move(machine)),
        runs(document, environment.program),
        queue(environment.program, runs),
        viewer(environment.volume_memory_bytes) {}

  Environment environment;
  ScanDocument document;
  Runs runs;
  Queue queue;
  Viewer viewer;
  Comparer comparer;
};

}  // namespace recon::gui
