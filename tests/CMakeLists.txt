find_package(GTest REQUIRED CONFIG)
find_package(hwy REQUIRED CONFIG)
find_package(ITK 5.4 REQUIRED CONFIG COMPONENTS ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG)
find_package(TIFF REQUIRED)

add_executable(recon_tests
  app/cli_test.cpp
  app/devices_test.cpp
  app/diff_test.cpp
  app/faulty_backend.cpp
  app/repeat_test.cpp
  backends/accuracy_test.cpp
  backends/pipeline_test.cpp
  backends/same_bits_test.cpp
  engine/geometry_test.cpp
  engine/memory_test.cpp
  engine/survey_test.cpp
  engine/volume_test.cpp
  engine/weights_test.cpp
  io/images_test.cpp
  io/itk_files.cpp
  io/open_scan_test.cpp
  io/output_test.cpp
  io/scan_file_test.cpp
  io/tables_test.cpp
  support/process.cpp
  support/reference_fdk.cpp
  support/scene.cpp
  support/scratch.cpp
)
target_include_directories(recon_tests SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(recon_tests PRIVATE
  recon_core GTest::gmock GTest::gtest_main hwy::hwy ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG TIFF::TIFF
)
if(RECON_CUDA)
  target_sources(recon_tests PRIVATE gpu/runtime_test.cpp)
  target_link_libraries(recon_tests PRIVATE CUDA::cudart_static)
endif()
add_dependencies(recon_tests programs)

# Optimising the tests would take longer than running them. Only the arithmetic of their helpers is worth it.
target_compile_options(recon_tests PRIVATE -O0)
set_source_files_properties(support/reference_fdk.cpp support/scene.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(support/scratch.cpp PROPERTIES COMPILE_DEFINITIONS RECON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME recon_tests COMMAND recon_tests)
