#pragma once

// A calling program may keep its arrays on a GPU. The engine then prepares them there, by the same image
// steps as on the host. An image step is a small struct whose operator()(row, column) makes one value. No two
// of its calls may write the same place, and gpu/kernels/image_steps.cu must list it.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <typeindex>

#include "recon/core/host_device.hpp"
#include "recon/core/index.hpp"

namespace recon {

struct PixelCalibration;
struct RawBand;
struct Statistics;
struct ValueScale;
struct ViewTally;

using ByteFiller = std::function<void(std::span<std::byte>)>;

/// Does work on one GPU, in the order in which it is asked for. Several threads may share it.
class GpuQueue {
 public:
  virtual ~GpuQueue() = default;

  /// The name is as --device takes it.
  [[nodiscard]] virtual std::string name() const = 0;

  /// These work as in Site.
  [[nodiscard]] virtual std::shared_ptr<void> allocate(Index bytes) = 0;
  virtual void launch(std::type_index type, const void* step, Index rows, Index columns) = 0;
  virtual void fetch(std::span<std::byte> out, const ByteFiller& fill) = 0;
  virtual void wait() = 0;
  /// Either side may be on the host. It returns when the copy is done.
  virtual void copy(const void* from, void* to, Index bytes) = 0;

  /// Turns some rows of a view into line integrals, and counts their flaws.
  virtual ViewTally correct(const PixelCalibration& calibration, const RawBand& raw, Range rows,
                            float* out) = 0;
  /// Sets the voxels that hold `unseen` to air, and scales and counts the others.
  virtual Statistics finish(std::span<float> voxels, Index width, float unseen, const ValueScale& scale) = 0;
};

/// A site is where images lie and are worked on: the host, or one GPU. Its arrays must not outlive it.
class Site {
 public:
  Site() = default;
  explicit Site(std::shared_ptr<GpuQueue> queue) : gpu_(std::move(queue)) {}

  /// This is null for the host.
  [[nodiscard]] GpuQueue* gpu() const { return gpu_.get(); }
  /// Returns this site if it is on the named device, and otherwise the host.
  [[nodiscard]] Site if_on(const std::string& device) const {
    return gpu_ && gpu_->name() == device ? *this : Site();
  }

  /// The values are not initialized. They may be dropped while steps that use them are still queued.
  template <class Value>
  [[nodiscard]] std::shared_ptr<Value> allocate(Index count) const {
    const Index bytes = count * Index{sizeof(Value)};
    if (gpu_) return std::static_pointer_cast<Value>(gpu_->allocate(bytes));
    return {static_cast<Value*>(operator new(bytes)), [](Value* values) { operator delete(values); }};
  }

  /// Lets steps read a table of the host's, which must outlive the result.
  template <class Table, class Value = Table::value_type>
  [[nodiscard]] std::shared_ptr<const Value> lend(const Table& table) const {
    if (!gpu_ || table.empty()) return {std::shared_ptr<void>(), table.data()};
    const std::shared_ptr<Value> copy = allocate<Value>(std::ssize(table));
    gpu_->copy(table.data(), copy.get(), std::ssize(table) * Index{sizeof(Value)});
    return copy;
  }

  /// Fills `out`, which is the host's, with what `fill` writes here.
  void fetch(std::span<std::byte> out, const ByteFiller& fill) const {
    gpu_ ? gpu_->fetch(out, fill) : fill(out);
  }

  /// The step is passed by value, so that the compiler knows that no store changes it.
  template <class Step>
  void run(const Step step, Index rows, Index columns) const {
    if (gpu_) {
      gpu_->launch(typeid(Step), &step, rows, columns);
      return;
    }
    Index stripe = columns;
    if constexpr (requires { Step::kStripe; }) stripe = Step::kStripe;
    for (Index left = 0; left < columns; left += stripe) {
      const Index end = std::min(left + stripe, columns);
      for (Index row = 0; row < rows; ++row) {
        for (Index column = left; column < end; ++column) step(row, column);
      }
    }
  }

  /// Returns when all steps are done, so that others may use their results.
  void wait() const {
    if (gpu_) gpu_->wait();
  }

 private:
  std::shared_ptr<GpuQueue> gpu_;
};

namespace steps {

/// Copies, turns or mirrors an image.
template <class Pixel>
struct Rearrange {
  /// Copying this many columns at a time keeps a transposition in the host's cache.
  static constexpr Index kStripe = 64;

  const Pixel* from;
  Index per_row;
  Index per_column;
  Pixel* to;
  Index pitch;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    to[row * pitch + column] = from[row * per_row + column * per_column];
  }
};

}  // namespace steps

/// Views raw bytes as the values that they hold.
template <class Value>
std::span<Value> bytes_as(std::span<std::byte> bytes) {
  return {reinterpret_cast<Value*>(bytes.data()), bytes.size() / sizeof(Value)};
}

}  // namespace recon
