#include "io/images/picture_writers.hpp"

#include <arpa/inet.h>
#include <itkPNGImageIO.h>
#include <zlib.h>

#include <fstream>

#include "io/images/tiff/tiff_handle.hpp"
#include "io/system/input_file.hpp"
#include "io/volumes/deflater.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// `content` begins with the chunk's four letters.
std::string png_chunk(std::string_view content) {
  const auto big_endian = [](std::size_t number) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(htonl(static_cast<std::uint32_t>(number)));
    return std::string(bytes.begin(), bytes.end());
  };
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
  return big_endian(content.size() - 4) + std::string(content) + big_endian(checksum);
}

}  // namespace

void write_grey_png(const std::filesystem::path& path, ImageSize size, std::span<const std::uint8_t> pixels) {
  const auto writer = itk::PNGImageIO::New();
  writer->SetFileName(path.string());
  writer->SetNumberOfDimensions(2);
  for (const unsigned axis : {0, 1}) {
    writer->SetDimensions(axis, axis == 0 ? size.columns : size.rows);
    writer->SetSpacing(axis, 1);
  }
  writer->SetComponentType(itk::IOComponentEnum::UCHAR);
  writer->UseCompressionOn();
  try {
    writer->Write(pixels.data());
  } catch (const itk::ExceptionObject&) {
    throw ResourceError("cannot write the picture: {}", last_system_error());
  }
  // ITK does not notice if its last bytes find no room.
  const InputFile written(path);
  std::string bytes = written.start(written.size());
  constexpr std::size_t kHeaderBytes = 33;
  if (!bytes.ends_with(png_chunk("IEND")) ||
      !(std::ofstream(path, std::ios::binary)
        << bytes.insert(kHeaderBytes, png_chunk(kOwnPngMark)) << std::flush))
    throw ResourceError("cannot write the picture: {}", last_system_error());
}

void write_tiff(const std::filesystem::path& path, ImageSize size, PixelType type,
                std::span<std::byte> pixels, bool compress) {
  const TiffHandle tiff(path, "w");
  const SampleType samples = type == PixelType::uint16 ? SampleType::uint16 : SampleType::float32;
  Deflater deflater;
  if (tiff.get() == nullptr ||
      !write_tiff_page(tiff, size, samples, compress ? deflater.zlib_stream(pixels) : pixels, compress))
    throw ResourceError("cannot write {}: {}", path.string(), last_system_error());
}

bool write_tiff_page(const TiffHandle& tiff, ImageSize size, SampleType type, std::span<std::byte> strip,
                     bool deflated, bool tags_first) {
  bool done = true;
  const auto set = [&](std::uint32_t tag, Index value) {
    done = done && TIFFSetField(tiff.get(), tag, static_cast<std::uint32_t>(value)) != 0;
  };
  set(TIFFTAG_IMAGEWIDTH, size.columns);
  set(TIFFTAG_IMAGELENGTH, size.rows);
  set(TIFFTAG_ROWSPERSTRIP, size.rows);
  set(TIFFTAG_SAMPLESPERPIXEL, 1);
  set(TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(type));
  set(TIFFTAG_SAMPLEFORMAT, type == SampleType::float32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  // With a predictor, ImageJ reads deflated pages as noise.
  if (deflated) set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  if (tags_first) done = done && TIFFCheckpointDirectory(tiff.get()) != 0;
  return done && TIFFWriteRawStrip(tiff.get(), 0, strip.data(), std::ssize(strip)) >= 0 &&
         TIFFWriteDirectory(tiff.get()) != 0;
}

}  // namespace recon::io
