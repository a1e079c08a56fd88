find_package(ITK 5.4 REQUIRED CONFIG COMPONENTS ITKIOMeta ITKIONIFTI ITKIOPNG ITKNrrdIO)
# The environment's iconv.h hides the C library's, so its library must be linked too.
set(Iconv_IS_BUILT_IN OFF)
find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(TIFF 4.5 REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

add_library(recon_io STATIC
  images/deflated.cpp
  images/image_file.cpp
  images/image_series.cpp
  images/itk.cpp
  images/nrrd.cpp
  images/raw.cpp
  images/tiff.cpp
  images/tiff_handle.cpp
  input_file.cpp
  json.cpp
  output/gzip_stream.cpp
  output/journal.cpp
  output/nrrd_writer.cpp
  output/pending_file.cpp
  output/picture_writers.cpp
  scan/describe_geometry.cpp
  scan/discover.cpp
  scan/file_pattern.cpp
  scan/open_scan.cpp
  scan/scan_file.cpp
  scan/settings.cpp
  scan/settings_json.cpp
  text/number_table.cpp
  text/text_file.cpp
  text/view_tables.cpp
)
target_include_directories(recon_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(recon_io
  PUBLIC recon_engine nlohmann_json::nlohmann_json
  PRIVATE ITKIOMeta ITKIONIFTI ITKIOPNG ITKNrrdIO Iconv::Iconv TIFF::TIFF tomlplusplus::tomlplusplus ZLIB::ZLIB
)
