#include "io/images/dicom/dicom_codecs.hpp"

#include <charls/charls.h>
#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>

#include "io/images/dicom/dcmtk.hpp"
#include "io/system/input_file.hpp"

namespace recon::io {
namespace {

/// Run lengths state no size. DCMTK copies their table of segments without looking whether it is there.
FrameHeader run_length_header(std::string_view frame, const ImageLayout& stated) {
  constexpr std::size_t kTableBytes = 64;
  if (frame.size() < kTableBytes) return {};
  return {stated.size, static_cast<int>(8 * sample_bytes(stated.type))};
}

/// JPEG and JPEG-LS begin alike. DCMTK does not tell what it finds there, and would take a smaller frame.
FrameHeader jpeg_header(std::string_view frame, const ImageLayout& /*stated*/) {
  const auto number = [&](std::size_t at, std::size_t bytes) {
    return static_cast<int>(whole_number(frame.substr(at, bytes), true));
  };
  constexpr std::array kFrameMarks{0xFFC0, 0xFFC1, 0xFFC2, 0xFFC3, 0xFFF7};
  constexpr int kFill = 0xFFFF;
  for (std::size_t at = 2; at + 10 <= frame.size();
       at += number(at, 2) == kFill ? 1 : 2 + number(at + 2, 2)) {
    if (std::ranges::count(kFrameMarks, number(at, 2)) == 0) continue;
    if (number(at + 9, 1) != 1) break;
    return {{number(at + 7, 2), number(at + 5, 2)}, number(at + 4, 1)};
  }
  return {};
}

/// Each frame gets a data set of its own, since DCMTK lets only one thread use one.
template <E_TransferSyntax Syntax>
bool decode_with_dcmtk(std::string_view frame, const ImageLayout& stated, std::span<std::byte> out) {
  const DcmtkWarnings& warnings = enter_dcmtk();
  DcmDataset image;
  const Index bits = 8 * sample_bytes(stated.type);
  for (const auto& [tag, value] : {std::pair{DCM_Columns, stated.size.columns},
                                   {DCM_Rows, stated.size.rows},
                                   {DCM_SamplesPerPixel, 1},
                                   {DCM_BitsAllocated, bits},
                                   {DCM_BitsStored, bits},
                                   {DCM_HighBit, bits - 1},
                                   {DCM_PixelRepresentation, 0}})
    image.putAndInsertUint16(tag, static_cast<Uint16>(value));
  image.putAndInsertString(DCM_PhotometricInterpretation, "MONOCHROME2");

  DcmPixelSequence fragments(DCM_PixelSequenceTag);
  auto* fragment = new DcmPixelItem(DCM_PixelItemTag);
  fragments.insert(new DcmPixelItem(DCM_PixelItemTag));  // This is the table of offsets.
  fragments.insert(fragment);
  fragment->putUint8Array(reinterpret_cast<const Uint8*>(frame.data()), frame.size());
  Uint32 first_fragment = 1;
  OFString colour_model;
  return DcmCodecList::decodeFrame(Syntax, nullptr, &fragments, &image, 0, first_fragment, out.data(),
                                   static_cast<Uint32>(out.size()), colour_model)
             .good() &&
         !warnings.made_up_pixels;
}

/// DCMTK's decoder is not used. It exports the same names as that of ITK's GDCM, with other structures, so in
/// a program that has both the order of loading would decide which is called.
bool decode_jpeg_ls(std::string_view frame, const ImageLayout& /*stated*/, std::span<std::byte> out) try {
  // CharLS takes many seconds to give up on data that do not end in a mark.
  const std::size_t end_mark = frame.rfind("\xFF\xD9");
  if (end_mark == std::string_view::npos) return false;
  const charls::jpegls_decoder decoder(frame.data(), end_mark + 2);
  decoder.decode(out.data(), out.size());
  return true;
} catch (const charls::jpegls_error&) {
  return false;
}

}  // namespace

const DicomCodec* dicom_codec_for(const std::string& syntax) {
  static constexpr DicomCodec kRunLengths{run_length_header, decode_with_dcmtk<EXS_RLELossless>,
                                          TopBits::overlays, 64};
  // DCMTK has one decoder for all of JPEG's processes. A block of 64 samples takes at least a bit.
  static constexpr DicomCodec kJpeg{jpeg_header, decode_with_dcmtk<EXS_JPEGProcess14>, TopBits::overlays,
                                    1024};
  static constexpr DicomCodec kJpegLs{jpeg_header, decode_jpeg_ls, TopBits::unsigned_data};
  static constexpr DicomCodec kJpeg2000{jpeg_2000_header, decode_jpeg_2000, TopBits::data};
  switch (DcmXfer(syntax.c_str()).getXfer()) {
    case EXS_RLELossless:
      return &kRunLengths;
    case EXS_JPEGProcess1:
    case EXS_JPEGProcess2_4:
    case EXS_JPEGProcess3_5:
    case EXS_JPEGProcess6_8:
    case EXS_JPEGProcess10_12:
    case EXS_JPEGProcess14:
    case EXS_JPEGProcess14SV1:
      return &kJpeg;
    case EXS_JPEGLSLossless:
    case EXS_JPEGLSLossy:
      return &kJpegLs;
    case EXS_JPEG2000LosslessOnly:
    case EXS_JPEG2000:
    case EXS_JPEG2000MulticomponentLosslessOnly:
    case EXS_JPEG2000Multicomponent:
    case EXS_HighThroughputJPEG2000LosslessOnly:
    case EXS_HighThroughputJPEG2000withRPCLOptionsLosslessOnly:
    case EXS_HighThroughputJPEG2000:
      return &kJpeg2000;
    default:
      return nullptr;
  }
}

}  // namespace recon::io
