if(NOT RECON_CUDA)
  add_library(recon_gpu STATIC without_cuda.cpp)
  target_link_libraries(recon_gpu PUBLIC recon_engine)
  return()
endif()

add_library(recon_gpu STATIC
  batch_filter.cpp
  cuda_backend.cpp
  kernels/backproject.cu
  kernels/filter.cu
  kernels/finish.cu
  kernels/iterative/back.cu
  kernels/iterative/forward.cu
  kernels/iterative/steps.cu
  kernels/iterative/upright_back.cu
  processor.cpp
  runtime/check.cpp
  runtime/launch.cpp
  runtime/owners.cpp
  session.cpp
)
target_link_libraries(recon_gpu PUBLIC recon_engine PRIVATE CUDA::cudart_static CUDA::cufft)
# As on the host, only fmaf() fuses. Never flush denormals (--ftz, --use_fast_math): patch_sampler.cuh computes with them.
target_compile_options(recon_gpu PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;--threads=0;-lineinfo>"
)
