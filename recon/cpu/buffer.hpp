#pragma once

#include <hwy/aligned_allocator.h>

#include <cstring>
#include <optional>
#include <span>

#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon::cpu {

/// This memory is not cleared, so its pages are first touched by the workers that fill them.
template <class Value>
class Buffer {
 public:
  explicit Buffer(Index count)
      : values_(hwy::AllocateAligned<Value>(std::max<Index>(count, 1))), count_(count) {
    if (!values_) {
      throw ResourceError("could not allocate {} of memory. Give a lower --memory-limit",
                          format_bytes(count * Index{sizeof(Value)}));
    }
    prefer_huge_pages(std::as_writable_bytes(all()));
  }

  [[nodiscard]] std::span<Value> all() const { return {values_.get(), count_}; }
  void poison(std::optional<std::uint8_t> byte) const {
    if (byte) std::memset(values_.get(), *byte, count_ * sizeof(Value));
  }

 private:
  hwy::AlignedFreeUniquePtr<Value[]> values_;  // NOLINT(modernize-avoid-c-arrays): Highway's type
  std::size_t count_;
};

}  // namespace recon::cpu
