#pragma once

#include "app/core/jobs/sweep.hpp"
#include "app/core/setup/workers.hpp"
#include "app/core/viewing/picture.hpp"
#include "io/scan/scan_file.hpp"

namespace recon::app {

/// This is a scan as far as its settings allow it to be understood, while they are being edited. It does not
/// change, and any thread may use it.
class LiveScan {
 public:
  /// Never throws for bad settings or files, and measures what they leave to be measured. What `earlier` has
  /// read and measured is used again where it still holds.
  LiveScan(const io::ScanSource& source, const io::Json& document, const LiveScan* earlier,
           const Context& context);

  /// Lists the keys that must still be given. Until then the geometry is made up, so the images can be
  /// browsed.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  /// Returns what else keeps the scan from being reconstructed, if anything does.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// If there is a problem, only the steps before it have been taken.
  [[nodiscard]] const Resolved& resolved() const { return resolved_; }
  [[nodiscard]] const io::OpenScan& scan() const { return resolved_.open; }
  [[nodiscard]] const VolumeGrid& grid() const { return resolved_.grid; }
  [[nodiscard]] bool has_geometry() const { return scan().has_images() && missing_.empty(); }
  [[nodiscard]] bool can_reconstruct() const { return resolved_.method && problem_.empty(); }
  /// A scan that its projections contradict can still be swept, so that the user can see which is right.
  [[nodiscard]] bool can_tune() const {
    return can_reconstruct() || (resolved_.method && resolved_.contradiction);
  }
  /// Previews are by FDK whatever the method, so that they follow the user's edits.
  [[nodiscard]] bool can_preview() const { return preview_ != nullptr; }
  /// Describes the scan for a Previewer. It needs can_preview().
  [[nodiscard]] const io::Json& preview() const { return *preview_; }
  /// Does the same at once for edited settings, with the volume and all that has been measured as they are.
  /// Returns null if the edits are more than numbers that can be taken as they stand.
  [[nodiscard]] io::Json preview_after(const io::Json& document) const;
  /// If the scanner has yet to write some views, this says how many there are, and the scan consists of
  /// those. It then has a problem, but may be previewed.
  [[nodiscard]] const std::string& arrival() const { return arrival_; }
  /// Says whether files have appeared since the scan was opened.
  [[nodiscard]] bool is_growing() const { return is_growing_; }

  /// Returns the digest of the input files, as a run's report records it. It is empty unless the images were
  /// found.
  [[nodiscard]] const std::string& inputs() const { return inputs_; }
  /// Checks the disk for files that have appeared, disappeared or changed since this was made.
  [[nodiscard]] bool inputs_changed() const;

  // These need images. With `corrected` they give the line integrals that a run would use.
  [[nodiscard]] Picture projection(Index view, bool corrected, const Context& context) const;
  /// The picture has a line for each view.
  [[nodiscard]] Picture sinogram(Index row, bool corrected, const Context& context) const;

 private:
  struct Images;
  void analyse(const io::ScanSettings& settings, const Context& context);
  void offer_preview(const io::ScanSettings& asked);
  void take_views_so_far(io::ScanSettings settings, const Context& context);

  std::shared_ptr<const io::Json> document_;
  std::vector<std::string> missing_;
  std::string problem_;
  std::optional<io::ScanSettings> stamped_;
  std::string stamp_;
  std::string inputs_;
  Resolved resolved_;
  std::shared_ptr<const io::Json> preview_;
  std::string arrival_;
  bool is_growing_ = false;
  std::shared_ptr<const Images> images_;
};

}  // namespace recon::app
