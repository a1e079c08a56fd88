find_package(Eigen3 REQUIRED CONFIG)
find_package(hwy REQUIRED CONFIG)
find_package(TBB REQUIRED CONFIG)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)

# Highway includes each of the CPU's kernels once for each instruction set, so they cannot share a batch.
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(recon_engine STATIC ${cpu_sources})
add_folders(recon_engine analytic artefacts calibration core corrections geometry inspection iterative phantom pipeline projections projectors volume)
set_source_files_properties(projections/row_correction.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
precompile(recon_engine)
target_include_directories(recon_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(recon_engine SYSTEM PRIVATE ${XXHASH_HEADERS})
target_link_libraries(recon_engine
  PUBLIC fmt::fmt
  PRIVATE Eigen3::Eigen hwy::hwy TBB::tbb Threads::Threads
)
# No vector is passed between compilers, so notes on how old ones did that would only fill the first build's screen.
target_compile_options(recon_engine PRIVATE -Wno-psabi)
# The kernels are built for SSE2, AVX2 and AVX-512. The levels between and beyond add nothing that they use.
target_compile_definitions(recon_engine PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)"
)
# Eigen would otherwise order its sums by the width of the CPU's vectors and the size of its caches.
target_compile_definitions(recon_engine PRIVATE EIGEN_DONT_VECTORIZE EIGEN_NO_CPUID)
if(RECON_SANITIZE STREQUAL "thread")
  compile_alone(-fno-sanitize=thread core/threads.cpp)
endif()
