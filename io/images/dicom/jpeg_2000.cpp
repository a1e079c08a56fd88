// DCMTK has no decoder for JPEG 2000, so OpenJPEG does that.

#include <openjpeg-2.5/openjpeg.h>  // ITK has an older header of the same name.

#include <cstring>

#include "io/images/dicom/dicom_codecs.hpp"
#include "io/system/input_file.hpp"

namespace recon::io {
namespace {

/// Leaves out any JP2 boxes before the marks of the codestream's start and of its sizes.
std::string_view codestream_of(std::string_view frame) {
  return frame.substr(std::min(frame.find("\xFF\x4F\xFF\x51"), frame.size()));
}

OPJ_SIZE_T read_codestream(void* out, OPJ_SIZE_T most, void* unread) {
  auto& rest = *static_cast<std::string_view*>(unread);
  const std::size_t count = rest.copy(static_cast<char*>(out), most);
  rest.remove_prefix(count);
  return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
}

template <class Object>
auto owned(Object* object, void (*destroy)(Object*)) {
  return std::unique_ptr<Object, decltype(destroy)>(object, destroy);
}

}  // namespace

/// OpenJPEG allocates for every tile as it reads the header, so the count of tiles is checked first.
FrameHeader jpeg_2000_header(std::string_view frame, const ImageLayout& /*stated*/) {
  const std::string_view stream = codestream_of(frame);
  if (stream.size() < 43 || whole_number(stream.substr(40, 2), true) != 1) return {};
  const auto at = [&](std::size_t place) { return Index{whole_number(stream.substr(place, 4), true)}; };
  constexpr Index kLeastTileBytes = 14;
  Index room = std::ssize(stream) / kLeastTileBytes;
  for (const std::size_t axis : {0, 4}) {
    const Index extent = at(8 + axis) - at(32 + axis);
    const Index tile = at(24 + axis);
    if (extent < 1 || tile < 1) return {};
    room /= ceil_div(extent, tile);
  }
  return room > 0 ? FrameHeader{{at(8) - at(16), at(12) - at(20)}, (stream[42] & 0x7F) + 1} : FrameHeader{};
}

bool decode_jpeg_2000(std::string_view frame, const ImageLayout& stated, std::span<std::byte> out) {
  std::string_view unread = codestream_of(frame);
  const auto stream = owned(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &unread, nullptr);
  opj_stream_set_user_data_length(stream.get(), unread.size());
  opj_stream_set_read_function(stream.get(), read_codestream);

  const auto codec = owned(opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* made = nullptr;
  const bool begun = opj_setup_decoder(codec.get(), &parameters) != 0 &&
                     opj_read_header(stream.get(), codec.get(), &made) != 0;
  const auto image = owned(made, opj_image_destroy);
  if (!begun || opj_decode(codec.get(), stream.get(), image.get()) == 0) return false;

  const opj_image_comp_t& grey = image->comps[0];
  if (grey.data == nullptr || ImageSize{grey.w, grey.h} != stated.size) return false;
  const Index bytes = sample_bytes(stated.type);
  for (Index n = 0; n < stated.size.pixels(); ++n) std::memcpy(&out[n * bytes], &grey.data[n], bytes);
  return true;
}

}  // namespace recon::io
