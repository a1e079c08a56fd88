find_package(CLI11 REQUIRED CONFIG)

add_library(recon_core STATIC)
add_folders(recon_core core/setup+core/output+core/ranks+core/jobs+core/tools core/viewing+core/measuring+core/previews+core/runs)
target_compile_options(recon_core PRIVATE -O1)
compile_alone(-O2 core/viewing/resample.cpp)
precompile(recon_core nlohmann/json.hpp)
target_link_libraries(recon_core PUBLIC recon_engine recon_gpu recon_io recon_mpi)
target_compile_definitions(recon_core PRIVATE RECON_VERSION="${PROJECT_VERSION}")

add_executable(recon)
add_folders(recon cli)
target_link_libraries(recon PRIVATE recon_core CLI11::CLI11)
# Nothing here is hot, and the optimiser is slow on these headers.
target_compile_options(recon PRIVATE -O0)

add_custom_target(programs DEPENDS recon)

add_subdirectory(api)
if(RECON_PYTHON)
  add_subdirectory(python ${PROJECT_BINARY_DIR}/python)
endif()
if(RECON_APP)
  add_subdirectory(gui)
endif()
