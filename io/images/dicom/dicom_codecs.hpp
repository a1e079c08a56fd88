#pragma once

// These decode one packed frame of a DICOM file. Any number of threads may call them at once.

#include <string_view>

#include "io/images/image_file.hpp"

namespace recon::io {

/// A frame has a header of its own, by which its decoder allocates and writes. It is all zeros if it is
/// damaged, or is not that of a grey image.
struct FrameHeader {
  ImageSize size;
  int bits = 0;
};

/// Says what a decoded sample may hold above the bits that the file calls stored.
enum class TopBits : std::uint8_t {
  overlays,       ///< They are dropped.
  unsigned_data,  ///< They are kept unless the sample is signed.
  data,           ///< They are kept as far as the frame's own header counts them.
};

struct DicomCodec {
  /// `stated` is what the file says of its frames.
  FrameHeader (*header)(std::string_view frame, const ImageLayout& stated);
  /// Fills `out` with the frame, whose header must agree with `stated`. Returns false if it is damaged.
  bool (*decode)(std::string_view frame, const ImageLayout& stated, std::span<std::byte> out);
  TopBits top_bits;
  /// The format cannot shrink an image by more than this; 0 stands for no bound.
  Index most_ratio = 0;
};

/// Returns null unless the transfer syntax with this UID packs frames in a way that can be decoded.
const DicomCodec* dicom_codec_for(const std::string& syntax);

FrameHeader jpeg_2000_header(std::string_view frame, const ImageLayout& stated);
bool decode_jpeg_2000(std::string_view frame, const ImageLayout& stated, std::span<std::byte> out);

}  // namespace recon::io
