#pragma once

// These functions convert between the public types and the engine's.

#include <cfenv>

#include <recon/api.hpp>

#include "app/core/jobs/batch.hpp"

namespace recon::api {

struct Scan::State {
  io::ScanSettings settings;
  /// These say where the arrays of projections, flats and darks lie.
  std::array<std::optional<int>, 3> gpus{};

  /// Gives the settings for one call, with a new site for each array on a GPU.
  [[nodiscard]] io::ScanSettings opened_settings() const;
};

/// Throws InputError for an array that has no data.
io::Array described(const Array& array);
/// The result can also be read by the host. For an array on a GPU, this waits for the work that is queued
/// there.
io::Array to_engine(const Array& array);
bool is_packed_floats(const Array& array);
/// `step` is told the share that is done.
void fill_pages(const Stack& stack, const std::function<void(Index, std::span<float>)>& read,
                const std::function<void(double)>& step = nullptr);

/// `name` is what messages call the grid's owner.
VolumeGrid to_engine(const Grid& grid, std::array<std::int64_t, 3> size, std::string_view name);
Grid from_engine(const VolumeGrid& grid);
inline std::array<std::int64_t, 3> shape_of(const VolumeGrid& grid) {
  return {grid.size[2], grid.size[1], grid.size[0]};
}

/// `name` is what messages call a volume in memory.
std::unique_ptr<io::ImageFile> open_volume(const AnyVolume& volume, std::string_view name);

inline bool means_any_gpu(std::string_view device) { return device == "auto" || device == "cuda"; }
/// "auto" means `gpu` if that is given, or else the one on which the projections lie.
app::Job job_for(const Scan& scan, const Options& options, std::optional<int> gpu = {});

/// Passes warnings and progress to the callbacks in the options.
class Listener final : public app::JobObserver {
 public:
  explicit Listener(const Options& options) : options_(&options) {}

  void warned(const std::string& warning) override {
    if (options_->warn) options_->warn(warning);
  }
  void progressed(double share) override {
    if (options_->progress) options_->progress(share);
  }

 private:
  const Options* options_;
};

[[noreturn]] void throw_public(const std::exception& error);

/// The calling program may have changed the rounding, or have had subnormals flushed to zero. Either would
/// change the bits, so its settings are put aside for a while. Threads that start meanwhile inherit that.
class StandardArithmetic {
 public:
  StandardArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardArithmetic() { std::fesetenv(&callers_); }
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;

 private:
  std::fenv_t callers_{};
};

/// Runs `work`, and turns any exception into the public Error.
template <class Work>
auto guarded(const Work& work) {
  const StandardArithmetic arithmetic;
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw_public(error);
  }
}

}  // namespace recon::api
