#pragma once

#include <span>

#include "recon/volume/hash.hpp"
#include "recon/volume/statistics.hpp"

namespace recon {

/// These are the slices that an earlier run has delivered.
struct KeptSlices {
  std::vector<Digest> digests;  ///< This has zeros for each slice that is still to be made.
  Statistics statistics;

  /// Returns the slices from the first missing one to the last.
  [[nodiscard]] Range missing() const {
    return {std::ranges::find(digests, Digest{}) - digests.begin(),
            digests.rend() - std::ranges::find(digests.rbegin(), digests.rend(), Digest{})};
  }
  [[nodiscard]] Index count() const { return std::ssize(digests) - std::ranges::count(digests, Digest{}); }
};

/// A sink takes finished slices, in any order, from one thread at a time.
class VolumeSink {
 public:
  virtual ~VolumeSink() = default;

  /// The plan leaves this much of the host's memory to the sink.
  [[nodiscard]] virtual Index held_bytes() const { return 0; }
  /// The sink is offered what the plan leaves over, before the first slab. It returns how much of it it
  /// takes.
  virtual Index use_spare(Index /*bytes*/) { return 0; }
  /// If the sink has some slices already, it names them here, and only the others are made.
  [[nodiscard]] virtual const KeptSlices* kept_slices() const { return nullptr; }

  /// Besides the host's slices, write() takes those that lie here.
  [[nodiscard]] virtual Site home() const { return {}; }

  virtual void write(Range slices, std::span<const float> voxels) = 0;
  /// The digests follow once their slices are written, also for slices that another process wrote. They may
  /// come while other slices are being written.
  virtual void note_digests(Range /*slices*/, std::span<const Digest> /*digests*/) {}
};

class NoSink final : public VolumeSink {
 public:
  void write(Range /*slices*/, std::span<const float> /*voxels*/) override {}
};

/// A tee hands everything to each of several sinks in turn.
class TeeSink final : public VolumeSink {
 public:
  /// Null pointers are left out. The sinks must outlive the tee.
  explicit TeeSink(std::vector<VolumeSink*> sinks) : sinks_(std::move(sinks)) { std::erase(sinks_, nullptr); }

  [[nodiscard]] Index held_bytes() const override {
    Index bytes = 0;
    for (const VolumeSink* sink : sinks_) bytes += sink->held_bytes();
    return bytes;
  }
  Index use_spare(Index bytes) override {
    Index used = 0;
    for (VolumeSink* sink : sinks_) used += sink->use_spare(bytes - used);
    return used;
  }
  [[nodiscard]] const KeptSlices* kept_slices() const override {
    const auto keeper = std::ranges::find_if(sinks_, &VolumeSink::kept_slices);
    return keeper != sinks_.end() ? (*keeper)->kept_slices() : nullptr;
  }
  void write(Range slices, std::span<const float> voxels) override {
    for (VolumeSink* sink : sinks_) sink->write(slices, voxels);
  }
  void note_digests(Range slices, std::span<const Digest> digests) override {
    for (VolumeSink* sink : sinks_) sink->note_digests(slices, digests);
  }

 private:
  std::vector<VolumeSink*> sinks_;
};

}  // namespace recon
