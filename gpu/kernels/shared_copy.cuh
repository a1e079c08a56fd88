#pragma once

// These functions read and fill shared memory. A copy runs while the thread goes on, except on Turing.

namespace recon::gpu {

inline constexpr unsigned kCellBytes = sizeof(float);

/// Through a pointer, each access would cost an addition or two as well.
__device__ inline unsigned shared_address(const float* cell) {
  return static_cast<unsigned>(__cvta_generic_to_shared(cell));
}

__device__ __forceinline__ float load_shared(unsigned address) {
  float value = 0;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
  return value;
}

/// If `wanted`, this starts to copy one cell. `to` is a shared_address().
__device__ __forceinline__ void copy_cell(unsigned to, const float* from, bool wanted) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred wanted;"
      "  setp.ne.u32 wanted, %2, 0;"
      "  @wanted cp.async.ca.shared.global [%0], [%1], 4; }" ::"r"(to),
      "l"(from), "r"(wanted ? 1 : 0)
      : "memory");
#else
  if (wanted) *static_cast<float*>(__cvta_shared_to_generic(to)) = __ldg(from);
#endif
}

/// Does the same for four cells. It writes zeros unless `from` is `readable`.
__device__ __forceinline__ void copy_quad(unsigned to, const float* from, bool wanted, bool readable) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred wanted, blank;"
      "  setp.ne.u32 wanted, %2, 0;"
      "  setp.eq.u32 blank, %3, 0;"
      "  @wanted cp.async.cg.shared.global [%0], [%1], 16, blank; }" ::"r"(to),
      "l"(from), "r"(wanted ? 1 : 0), "r"(readable ? 1 : 0)
      : "memory");
#else
  if (!wanted) return;
  *static_cast<float4*>(__cvta_shared_to_generic(to)) =
      readable ? __ldg(reinterpret_cast<const float4*>(from)) : float4{};
#endif
}

/// Waits for this thread's copies.
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace recon::gpu
