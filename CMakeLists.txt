cmake_minimum_required(VERSION 3.28)
project(recon VERSION 0.2.0 LANGUAGES C CXX)

option(RECON_CUDA "Build the CUDA back end" ON)
option(RECON_MPI "Build the plug-in of --mpi, for the MPI that CMake finds" ON)
option(RECON_APP "Build the desktop app" ON)
option(RECON_PYTHON "Build the Python package" ON)
option(RECON_BUNDLE "Install the libraries that the programs need" ON)
option(RECON_TESTS "Build the tests" ON)
set(RECON_PYTHON_DIR "" CACHE STRING "Where to install the Python package; by default nowhere")
set(RECON_SANITIZE "" CACHE STRING "address or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Batches name their files by relative paths, so ccache serves every checkout.
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# A multiply and an add are fused only where the source says so: the bits must not depend on the optimiser.
set(host_options -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -ffp-contract=off -fno-math-errno -fno-trapping-math -pthread)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")
add_link_options(LINKER:--as-needed)

if(RECON_SANITIZE)
  include(resources/cmake/sanitizers.cmake)
endif()

find_package(fmt REQUIRED CONFIG)
find_package(Threads REQUIRED)

if(RECON_CUDA)
  # Quick to build, and runs on every supported card: those after Ada compile the PTX when first used.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80" CACHE STRING "The GPUs to build for")
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  find_package(CUDAToolkit 13.0 REQUIRED)
endif()

include(resources/cmake/sources.cmake)
add_subdirectory(recon)
add_subdirectory(gpu)
add_subdirectory(io)

# Above the engine, most of the time goes on the headers of Qt, JSON and GoogleTest, so files are compiled in batches.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 48)
add_subdirectory(app)
include(resources/cmake/install.cmake)
if(RECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
