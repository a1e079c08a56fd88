find_package(ITK 5.4 REQUIRED CONFIG COMPONENTS ITKGDCM ITKIOMeta ITKIONIFTI ITKIOPNG ITKNIFTI ITKNrrdIO)
# The environment's iconv.h hides the C library's, so its library must be linked too.
set(Iconv_IS_BUILT_IN OFF)
find_package(Iconv REQUIRED)
find_package(liblzf REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(TIFF 4.5 REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
# These ship no CMake package.
find_library(HDF5_LIBRARY hdf5 REQUIRED)

add_library(recon_io STATIC)
add_folders(recon_io images system volumes)
set_source_files_properties(images/itk.cpp images/nrrd.cpp images/picture_writers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These read settings and metadata. Nothing in them is hot, and the optimiser is slow on their headers.
add_library(recon_io_settings OBJECT)
add_folders(recon_io_settings scan scanners text)
target_compile_options(recon_io_settings PRIVATE -O1)
target_precompile_headers(recon_io REUSE_FROM recon_engine)
precompile(recon_io_settings nlohmann/json.hpp)
target_sources(recon_io PRIVATE $<TARGET_OBJECTS:recon_io_settings>)

foreach(target recon_io recon_io_settings)
  if(RECON_SANITIZE STREQUAL "address")
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
  target_include_directories(${target} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_link_libraries(${target}
    PUBLIC recon_engine nlohmann_json::nlohmann_json
    PRIVATE ${ITKGDCM_LIBRARIES} ${ITKNIFTI_LIBRARIES} ITKIOMeta ITKIONIFTI ITKIOPNG ITKNrrdIO
            Iconv::Iconv liblzf::liblzf pugixml::pugixml TIFF::TIFF
            tomlplusplus::tomlplusplus ZLIB::ZLIB ${HDF5_LIBRARY}
  )
endforeach()

add_subdirectory(mpi)
