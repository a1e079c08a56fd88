#include "recon/core/scattered_access.hpp"

#include <sys/mman.h>

#include "recon/core/memory.hpp"

namespace recon {
namespace {

void advise_on(std::span<float> values, int advice) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(values.data()) % kPageBytes;
  madvise(std::as_writable_bytes(values).data() - into_page, into_page + values.size_bytes(), advice);
}

}  // namespace

ScatteredAccess::ScatteredAccess(std::span<float> mapping) : mapping_(mapping) {
  advise_on(mapping_, MADV_RANDOM);
}
ScatteredAccess::~ScatteredAccess() { advise_on(mapping_, MADV_NORMAL); }

void ScatteredAccess::ask_for(std::span<float> part) {
  // One call reads no more than the disk's window, which is at least this large by default.
  constexpr std::size_t kWindowFloats = std::size_t{128} * 1024 / sizeof(float);
  for (std::size_t first = 0; first < part.size(); first += kWindowFloats)
    advise_on(part.subspan(first, std::min(kWindowFloats, part.size() - first)), MADV_WILLNEED);
}

}  // namespace recon
