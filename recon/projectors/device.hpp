#pragma once

#include "recon/core/context.hpp"
#include "recon/projectors/filtered/backprojector.hpp"

namespace recon {

class DeviceProjector;
class MatchedPlan;
class MatchedProjector;
struct ProjectorSetup;

/// These are the facts about a device that decide how a volume is shared out.
struct DeviceTraits {
  std::string kind;        ///< This is the SIMD level, or the GPU's model.
  Index slab_granule = 1;  ///< Slabs are quickest when their depth is a multiple of this.
  /// A slab that ends between multiples of this takes as long as the next multiple.
  Index slab_alignment = 1;
  Index speed = 2;           ///< This is about as many of a GPU's multiprocessors as do the same work.
  bool reaches_host = true;  ///< Its steps can work on arrays that lie in the host's memory.
  Index longest_retrieved_row =
      0;  ///< Its back-projector can retrieve the phase with transforms up to this length.
};

/// A device is the CPU or one GPU. It opens the two kinds of operator from which every method is built,
/// and one for other people's methods.
class Device {
 public:
  virtual ~Device() = default;

  /// The name is as --device takes it: "cpu" or "cuda:0".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual DeviceTraits traits() const = 0;
  [[nodiscard]] std::string kind() const { return traits().kind; }
  [[nodiscard]] std::string description() const { return name() + " (" + kind() + ")"; }

  /// This is the same in every process that uses the card, whatever its number there. It is empty for the
  /// CPU.
  [[nodiscard]] virtual std::string card() const { return {}; }
  /// This is 0 if the device works in the host's memory.
  [[nodiscard]] virtual Index free_device_memory() const = 0;

  [[nodiscard]] virtual MemoryUse memory_needed(const FbpSpec& spec, const BufferShape& shape,
                                                int threads) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Backprojector> open(const BackprojectorJob& job) const = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceProjector> open_projector(
      const ProjectorSetup& setup) const = 0;
  [[nodiscard]] virtual std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan,
                                                                       int threads) const = 0;
};

}  // namespace recon
