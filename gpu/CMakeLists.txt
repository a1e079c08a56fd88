if(NOT RECON_CUDA)
  add_library(recon_gpu STATIC without_cuda.cpp)
  target_link_libraries(recon_gpu PUBLIC recon_engine)
  return()
endif()

# The host's files are compiled as one batch, and each kernel by itself.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernels/*.cu)
add_library(recon_gpu STATIC ${kernels})
add_folders(recon_gpu .)
set_source_files_properties(without_cuda.cpp PROPERTIES HEADER_FILE_ONLY ON)
target_link_libraries(recon_gpu PUBLIC recon_engine PRIVATE CUDA::cudart_static CUDA::cufft)
# As on the host, only fmaf() fuses. Never flush denormals (--ftz, --use_fast_math): patch_sampler.cuh computes with them.
target_compile_options(recon_gpu PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;--threads=0;-lineinfo>"
)
