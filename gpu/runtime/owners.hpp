#pragma once

// These move-only classes own CUDA's resources. A destructor cannot throw, so a failed release stays in
// CUDA's last-error slot, and the next back-projector or projector reports it before it starts.

#include <cstdint>
#include <memory>
#include <span>

#include "gpu/runtime/check.hpp"
#include "recon/core/index.hpp"

namespace recon::gpu {

inline constexpr const char* kStartup = "start-up";

/// Makes a device the thread's current one for a while. A caller's own code then finds the one that it had.
class CurrentDevice {
 public:
  explicit CurrentDevice(int index);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  int own_;
  int callers_ = 0;
};

/// A stream is a queue of device work that does not synchronize with any other.
class Stream {
 public:
  /// `stage` names it in error messages.
  explicit Stream(const char* stage);
  /// This stands for a stream that somebody else owns.
  Stream(const char* stage, cudaStream_t borrowed) : stage_(stage), stream_(borrowed) {}

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  [[nodiscard]] const char* stage() const { return stage_; }
  void synchronize() const;

 private:
  struct Release {
    void operator()(cudaStream_t stream) const;
  };
  const char* stage_;
  cudaStream_t stream_ = nullptr;
  std::unique_ptr<CUstream_st, Release> owned_;
};

class Event {
 public:
  Event();

  [[nodiscard]] cudaEvent_t get() const { return handle_.get(); }
  void record(const Stream& stream) const;
  /// Holds the stream's later work until the work before the latest record() is done.
  void hold(const Stream& stream) const;
  void synchronize(const char* stage) const;
  [[nodiscard]] bool done(const char* stage) const;
  [[nodiscard]] double seconds_since(const Event& start, const char* stage) const;

 private:
  struct Release {
    void operator()(cudaEvent_t event) const;
  };
  std::unique_ptr<CUevent_st, Release> handle_;
};

enum class Place : std::uint8_t { device, pinned };

void* allocate(Place place, Index bytes);
void release(Place place, void* memory);

/// Pins an array of the host's for every GPU, for as long as the result lasts.
std::shared_ptr<float> pinned(const std::shared_ptr<float>& array, Index floats);

template <class Value, Place Where>
class Buffer {
 public:
  explicit Buffer(Index count)
      : memory_(static_cast<Value*>(allocate(Where, count * kValueBytes))), count_(count) {}

  [[nodiscard]] Value* get() const { return memory_.get(); }
  [[nodiscard]] Index bytes() const { return count_ * kValueBytes; }

  [[nodiscard]] std::span<Value> all() const
    requires(Where == Place::pinned)
  {
    return {get(), static_cast<std::size_t>(count_)};
  }

  void fill(std::uint8_t byte, const Stream& stream) const
    requires(Where == Place::device)
  {
    if (count_ > 0) RECON_CHECK(stream.stage(), cudaMemsetAsync(get(), byte, bytes(), stream.get()));
  }

  /// `values` must stay as they are until the stream has passed this point.
  void upload(std::span<const Value> values, const Stream& stream) const
    requires(Where == Place::device)
  {
    if (values.empty()) return;
    RECON_CHECK(stream.stage(), cudaMemcpyAsync(get(), values.data(), values.size_bytes(),
                                                cudaMemcpyHostToDevice, stream.get()));
  }

  /// Fills `values` from element `first` on, once the stream gets there.
  void download(Index first, std::span<Value> values, const Stream& stream) const
    requires(Where == Place::device)
  {
    RECON_CHECK(stream.stage(), cudaMemcpyAsync(values.data(), get() + first, values.size_bytes(),
                                                cudaMemcpyDeviceToHost, stream.get()));
  }

  /// Returns all values, once the stream has done its work.
  [[nodiscard]] std::vector<Value> downloaded(const Stream& stream) const
    requires(Where == Place::device)
  {
    std::vector<Value> values(count_);
    if (count_ > 0) download(0, values, stream);
    stream.synchronize();
    return values;
  }

 private:
  static constexpr Index kValueBytes = sizeof(Value);
  struct Release {
    void operator()(Value* memory) const { release(Where, memory); }
  };
  std::unique_ptr<Value, Release> memory_;
  Index count_;
};

template <class Value>
using DeviceBuffer = Buffer<Value, Place::device>;
template <class Value>
using PinnedBuffer = Buffer<Value, Place::pinned>;

}  // namespace recon::gpu
