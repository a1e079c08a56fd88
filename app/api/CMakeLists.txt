find_package(dlpack REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(recon_api SHARED ${sources})
add_library(recon::api ALIAS recon_api)
target_include_directories(recon_api PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(recon_api PUBLIC cxx_std_20)
target_compile_options(recon_api PRIVATE -O1)
target_link_libraries(recon_api PRIVATE recon_core dlpack::dlpack)
# Only the header's names are exported, so that a program's own fmt or CUDA runtime never meets the engine's.
target_link_options(recon_api PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(recon_api PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  OUTPUT_NAME recon
  EXPORT_NAME api
  SOVERSION 0
)
