#pragma once

// This is the one road from settings to the arguments of reconstruct(). All measuring runs on the CPU, so
// every device gets the same numbers.

#include "app/core/setup/measure_axis.hpp"
#include "recon/inspection/finding.hpp"
#include "recon/pipeline/reconstruct.hpp"
#include "recon/pipeline/stack.hpp"

namespace recon::app {

/// This is a scan of a stack with its measured geometry, to which the shift is added.
struct JoinedScan {
  io::OpenScan open;
  Vec3 shift;
};

struct Resolved {
  /// No step has been taken yet.
  explicit Resolved(io::OpenScan opened = {});

  /// Its settings have the defaults and the measured values filled in, and it lists each step's warnings.
  io::OpenScan open;
  Scan scan;  ///< In a time series, this is one frame once the volume is settled.
  /// If scans are joined, these are all of them from the lowest, and `scan` is number `place_in_stack`.
  std::vector<StackedScan> stack;
  Index place_in_stack = 0;
  std::vector<JoinedScan> joined;  ///< These are the same in the order in which they were named.
  std::shared_ptr<const Method> method;
  VolumeGrid grid;
  std::string scan_kind;
  std::optional<GeometryFindings> geometry;  ///< This is set if any of the geometry was "auto".
  Findings findings;
  /// If this is set, the scan can be previewed and tuned, but must not be reconstructed.
  std::optional<Contradiction> contradiction;
  double seconds = 0;

  /// Gives the method for this scan or stack, with these options.
  [[nodiscard]] std::shared_ptr<const Method> make_method(const MethodOptions& options) const;
  /// Gives a time series' frame, on the same grid and with the same corrections.
  [[nodiscard]] Resolved frame(Index index) const;
};

/// Settles the readings, the geometry, the volume and the corrections in turn, and gives their warnings. The
/// settings that were asked for are not touched. Throws InputError if the scan cannot be reconstructed as it
/// is set.
Resolved resolve(io::OpenScan scan, const Context& context);

/// This is what resolve() asks of a job whose devices may still be starting.
struct RunToCome {
  std::function<Context()> with_workers;  ///< It waits for them, and gives the context that has them.
  std::function<Index(const VolumeGrid&)> sink_bytes = [](const VolumeGrid& /*grid*/) { return Index{0}; };
  bool quality = false;  ///< The job will measure that too.
};

Resolved resolve(io::OpenScan scan, const Context& context, const RunToCome& run);
/// This only notes a contradiction that tuning may remove.
Resolved resolve_for_tuning(io::OpenScan scan, const Context& context);

/// Settles only the volume, and so reads no pixel. What is "auto" counts as the default.
Resolved resolve_as_given(io::OpenScan scan, const Context& context);

/// Returns the keys from which resolve_as_given() makes the same scan in another process, given the same
/// mends.
io::Json settled_keys(io::ScanSettings resolved, const io::GeometrySettings& asked);

/// First, the projections decide how the files are to be read, and are inspected and mended. `cache` may have
/// served the same images before. Without `with_geometry`, an axis that lies is not stood up.
void resolve_readings(Resolved& resolved, const Context& context,
                      std::shared_ptr<MeasurementCache> cache = nullptr, bool with_geometry = true);
/// Second, what the geometry leaves open is measured, and what it states is checked. Throws InputError if the
/// axis is not found, and has no fallback.
void resolve_geometry(Resolved& resolved, const Context& context);
/// Third, the corrections that move the views are measured. Only `scan` gets the moved geometry.
void resolve_motion(Resolved& resolved, const Context& context);
/// Takes the second step and all later ones. The app calls it once the user has given the distances.
void resolve_after_readings(Resolved& resolved, const Context& context);

/// `moved` must differ from the open scan in its geometry alone.
void set_geometry(Resolved& resolved, io::OpenScan moved);

/// Fills in only the defaults of [volume], or adds a warning if a reconstruction would be refused.
void fill_in_volume(io::OpenScan& scan);

}  // namespace recon::app
