find_package(ITK 5.4 REQUIRED CONFIG COMPONENTS ITKGDCM ITKIOMeta ITKIONIFTI ITKIOPNG ITKNIFTI ITKNrrdIO)
find_package(charls REQUIRED CONFIG)
find_package(DCMTK 3.7 REQUIRED CONFIG)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(liblzf REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(OpenJPEG 2.5 REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(TIFF 4.5 REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED CONFIG)
# Blosc, HDF5 and ISA-L ship no CMake package.
find_library(BLOSC_LIBRARY blosc REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(HDF5_LIBRARY hdf5 REQUIRED)

# The types of DICOM's tags are compiled in, so that an installed program needs no file of DCMTK's.
find_file(DICOM_DICTIONARY dicom.dic PATH_SUFFIXES share/dcmtk-${DCMTK_VERSION} REQUIRED)
set(dicom_entry "^\\(([0-9A-F]+),([0-9A-F]+)\\)\t([A-Za-z]+)\t.*")
file(STRINGS ${DICOM_DICTIONARY} dicom_entries REGEX "${dicom_entry}")
list(TRANSFORM dicom_entries REPLACE "${dicom_entry}" "{0x\\1, 0x\\2, EVR_\\3},")
list(JOIN dicom_entries "\n" dicom_entries)
file(CONFIGURE OUTPUT generated/dicom_dictionary.inc CONTENT "${dicom_entries}\n")

add_library(recon_io STATIC)
target_include_directories(recon_io SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_folders(recon_io images images/zarr system volumes)
set_source_files_properties(images/itk/itk.cpp images/itk/nrrd.cpp images/picture_writers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These read settings and metadata. Nothing in them is hot, and the optimiser is slow on their headers.
add_library(recon_io_settings OBJECT)
add_folders(recon_io_settings scan+scanners+text)
target_compile_options(recon_io_settings PRIVATE -O1)
precompile(recon_io)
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
            charls DCMTK::dcmdata DCMTK::dcmjpeg ICU::uc liblzf::liblzf openjp2 pugixml::pugixml TIFF::TIFF
            tomlplusplus::tomlplusplus ZLIB::ZLIB zstd::libzstd_shared ${BLOSC_LIBRARY} ${HDF5_LIBRARY} ${ISAL_LIBRARY}
  )
endforeach()

add_subdirectory(mpi)
