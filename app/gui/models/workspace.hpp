#pragma once

#include "app/gui/models/comparer.hpp"
#include "app/gui/models/markings.hpp"
#include "app/gui/models/queue.hpp"
#include "app/gui/models/runs.hpp"
#include "app/gui/models/viewer.hpp"

namespace recon::gui {

/// Holds what the app needs to know about the machine.
struct Environment {
  QString program;  ///< This is the path of `recon`.
  std::filesystem::path demo;
  std::filesystem::path manual;  ///< This folder holds its pages.
  QString graphics_problem;      ///< This explains why there can be no 3D view, and is empty if there can.
  std::optional<Index> volume_memory_bytes;
};

/// Holds all the state of one window. Widgets only show and edit it.
struct Workspace {
  explicit Workspace(Environment machine) : environment(std::move(machine)) {}

  Environment environment;
  QUndoStack history;
  ScanDocument document{history};
  Notebook notebook{history};
  Runs runs{document, notebook, history, environment.program};
  Queue queue{environment.program, runs};
  Viewer viewer{history, environment.volume_memory_bytes};
  Markings markings{viewer, notebook};
  Comparer comparer;
};

}  // namespace recon::gui
