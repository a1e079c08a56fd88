#include "gpu/runtime/owners.hpp"

#include <cstdlib>

#include "recon/core/memory.hpp"

namespace recon::gpu {
namespace {

void pin(void* memory, Index bytes) {
  RECON_CHECK(kStartup, cudaHostRegister(memory, bytes, cudaHostRegisterPortable));
}

}  // namespace

CurrentDevice::CurrentDevice(int index) : own_(index) {
  RECON_CHECK(kStartup, cudaGetDevice(&callers_));
  RECON_CHECK(kStartup, cudaSetDevice(index));
}

CurrentDevice::~CurrentDevice() {
  if (callers_ != own_) cudaSetDevice(callers_);
}

Stream::Stream(const char* stage) : stage_(stage) {
  RECON_CHECK(kStartup, cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  owned_.reset(stream_);
}

void Stream::synchronize() const { RECON_CHECK(stage_, cudaStreamSynchronize(get())); }

void Stream::Release::operator()(cudaStream_t stream) const {
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}

Event::Event() {
  cudaEvent_t event = nullptr;
  // A waiting thread sleeps, which leaves its core to the readers.
  RECON_CHECK(kStartup, cudaEventCreateWithFlags(&event, cudaEventBlockingSync));
  handle_.reset(event);
}

void Event::record(const Stream& stream) const {
  RECON_CHECK(stream.stage(), cudaEventRecord(handle_.get(), stream.get()));
}

void Event::hold(const Stream& stream) const {
  RECON_CHECK(stream.stage(), cudaStreamWaitEvent(stream.get(), handle_.get()));
}

void Event::synchronize(const char* stage) const { RECON_CHECK(stage, cudaEventSynchronize(handle_.get())); }

bool Event::done(const char* stage) const {
  const cudaError_t status = cudaEventQuery(handle_.get());
  if (status == cudaErrorNotReady) return false;
  check(status, stage, "cudaEventQuery");
  return true;
}

double Event::seconds_since(const Event& start, const char* stage) const {
  float milliseconds = 0;
  RECON_CHECK(stage, cudaEventElapsedTime(&milliseconds, start.handle_.get(), handle_.get()));
  return milliseconds / 1e3;
}

void Event::Release::operator()(cudaEvent_t event) const { cudaEventDestroy(event); }

void* allocate(Place place, Index bytes) {
  void* memory = nullptr;
  if (bytes == 0) return memory;
  if (place == Place::device) {
    RECON_CHECK(kStartup, cudaMalloc(&memory, bytes));
    return memory;
  }
  // Pinning huge pages of the host's own is several times quicker than having CUDA allocate them.
  const auto whole_pages = static_cast<std::size_t>(round_up(bytes, kPageBytes));
  std::unique_ptr<std::byte, decltype(&std::free)> pages(
      static_cast<std::byte*>(std::aligned_alloc(kPageBytes, whole_pages)), std::free);
  if (!pages) throw std::bad_alloc();
  prefer_huge_pages({pages.get(), whole_pages});
  pin(pages.get(), bytes);
  return pages.release();
}

void release(Place place, void* memory) {
  if (place == Place::device) {
    cudaFree(memory);
    return;
  }
  cudaHostUnregister(memory);
  std::free(memory);  // NOLINT(cppcoreguidelines-no-malloc)
}

std::shared_ptr<float> pinned(const std::shared_ptr<float>& array, Index floats) {
  pin(array.get(), floats * kFloatBytes);
  return {array.get(), [array](float* values) { cudaHostUnregister(values); }};
}

}  // namespace recon::gpu
