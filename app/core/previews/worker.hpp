#pragma once

// Previews are made in a process of their own, so that no fault of a GPU can reach the window.

#include "app/core/previews/previewer.hpp"
#include "io/system/child_process.hpp"

namespace recon::app {

/// This command of `recon` calls serve_previews().
inline constexpr const char* kPreviewWorkerCommand = "preview-worker";

/// Answers a PreviewWorker until that goes. `device` is as --device takes it. While the device starts, and
/// whenever it fails, the CPU gives the same slices.
void serve_previews(const std::string& device, const std::stop_token& stop);

/// Starts the process, and keeps it. One thread must make, use and destroy this.
class PreviewWorker {
 public:
  PreviewWorker(std::string program, std::string device);

  /// Works as Previewer::slice() does. If the process has died, another takes its place. Throws Error if that
  /// dies too.
  PreviewSlice slice(const io::Json& scan, const SliceRequest& request, const std::stop_token& stop);
  /// Returns the name of the device that made the last slice.
  [[nodiscard]] const std::string& last_device() const { return last_device_; }

 private:
  const io::Channel& channel();
  /// Returns nothing if the process has died.
  std::optional<PreviewSlice> ask(const io::Json& scan, const SliceRequest& request,
                                  const std::stop_token& stop);

  std::string program_;
  std::string device_;
  std::string last_device_;
  std::unique_ptr<io::ChildProcess> process_;
  Index number_ = 0;
};

}  // namespace recon::app
