// Packed frames go one at a time through the codecs of the GDCM that ITK bundles.

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmRLECodec.h>
#include <gdcmSequenceOfFragments.h>

#include <cstring>
#include <sstream>

#include "io/images/dicom/dicom_header.hpp"
#include "io/images/dicom/jpeg_2000.hpp"
#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

using Syntax = gdcm::TransferSyntax;

gdcm::PixelFormat dicom_pixel_format(const std::filesystem::path& path, const DicomHeader& header) {
  const auto count = [&](DicomTag tag, Index otherwise) {
    return static_cast<std::uint16_t>(header.own_count(tag).value_or(otherwise));
  };
  gdcm::PixelFormat format;
  format.SetBitsAllocated(count(0x0028'0100, 0));
  if (count(0x0028'0002, 1) != 1 || std::ranges::count(std::array{8, 16, 32}, format.GetBitsAllocated()) == 0)
    throw InputError("{} holds no grey pixels of 8, 16 or 32 bits", path.string());
  // Old files may have them higher up in the sample, whose low bits are then taken for data too.
  const int stored = count(0x0028'0101, 0);
  if (stored > 0)
    format.SetBitsStored(static_cast<std::uint16_t>(std::max(stored, count(0x0028'0102, 0) + 1)));
  format.SetPixelRepresentation(count(0x0028'0103, 0));
  return format;
}

bool is_signed(gdcm::PixelFormat format) { return format.GetPixelRepresentation() == 1; }
int unused_bits(gdcm::PixelFormat format) { return format.GetBitsAllocated() - format.GetBitsStored(); }

SampleType dicom_sample_type(gdcm::PixelFormat format) {
  if (format.GetBitsAllocated() == 8) return is_signed(format) ? SampleType::int8 : SampleType::uint8;
  if (format.GetBitsAllocated() == 16) return is_signed(format) ? SampleType::int16 : SampleType::uint16;
  return is_signed(format) ? SampleType::int32 : SampleType::uint32;
}

ImageLayout dicom_layout(const DicomHeader& header, gdcm::PixelFormat format) {
  ImageLayout layout;
  layout.size = {header.own_count(kColumnCount).value_or(0), header.own_count(kRowCount).value_or(0)};
  layout.pages = std::max<Index>(header.own_count(kFrameCount).value_or(1), 1);
  layout.type = dicom_sample_type(format);
  layout.slope = header.number({0x0028'1053}).value_or(1);
  layout.intercept = header.number({0x0028'1052}).value_or(0);
  return layout;
}

/// Null if there is none.
std::unique_ptr<gdcm::ImageCodec> codec_for(Syntax syntax, const ImageLayout& layout) {
  if (auto codec = std::make_unique<gdcm::JPEGCodec>(); codec->CanDecode(syntax))
    return sample_bytes(layout.type) <= 2 ? std::move(codec) : nullptr;
  if (auto codec = std::make_unique<gdcm::JPEGLSCodec>(); codec->CanDecode(syntax)) return codec;
  if (auto codec = std::make_unique<gdcm::JPEG2000Codec>(); codec->CanDecode(syntax)) {
    codec->SetNumberOfThreadsForDecompression(0);
    return codec;
  }
  if (auto codec = std::make_unique<gdcm::RLECodec>(); codec->CanDecode(syntax)) {
    codec->SetBufferLength(layout.page_bytes());
    return codec;
  }
  return nullptr;
}

/// GDCM fails in either way.
template <class Call>
bool gdcm_succeeds(const Call& call) {
  try {
    return call();
  } catch (const gdcm::Exception&) {
    return false;
  }
}

class PackedDicomFile final : public ImageFile {
 public:
  PackedDicomFile(const std::filesystem::path& path, ImageLayout stated, gdcm::PixelFormat format,
                  const DicomPixels& pixels)
      : ImageFile(path), file_(path), syntax_(Syntax::GetTSType(pixels.syntax.c_str())), format_(format) {
    stated.compressed = true;
    stated.scratch_bytes = 8 * stated.page_bytes();
    set_layout(std::move(stated));
    constexpr Index kRunLengthRatio = 64;
    if (syntax_ == Syntax::RLELossless) require_stored(file_.size(), kRunLengthRatio);
    constexpr Index kJpegRatio = 1024;  // a bit for a block of 64 samples
    if (gdcm::JPEGCodec().CanDecode(syntax_)) require_stored(file_.size(), kJpegRatio);
    group_into_frames(pixels.fragments);
    if (std::ssize(frames_) != layout().pages)
      throw InputError("{} claims {} frames, but holds {}. It is damaged or cut off; copy it again",
                       path.string(), layout().pages, frames_.size());
    const Index bytes = frame_sample_bytes(packed_frame(0));
    if (bytes == 1 && format_.GetBitsAllocated() == 16) narrow_to_bytes();
    if (bytes != sample_bytes(layout().type)) throw_damaged(path);
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const std::string bytes = packed_frame(page);
    if (frame_sample_bytes(bytes) != sample_bytes(layout().type)) throw_damaged(path());
    const auto codec = new_codec();
    gdcm::DataElement samples;
    const bool decoded = gdcm_succeeds([&] {
      gdcm::Fragment fragment;
      fragment.SetByteValue(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
      const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = gdcm::SequenceOfFragments::New();
      fragments->AddFragment(fragment);
      gdcm::DataElement packed;
      packed.SetValue(*fragments);
      return codec->Decode(packed, samples);
    });
    // An odd length may be padded.
    const gdcm::ByteValue* value = samples.GetByteValue();
    if (!decoded || value == nullptr ||
        !Range{layout().page_bytes(), layout().page_bytes() + 2}.contains(value->GetLength()))
      throw_damaged(path());
    std::memcpy(out.data(), value->GetPointer() + rows.begin * layout().row_bytes(), out.size());
    if (is_signed(format_))
      drop_top_bits(out, layout().type, std::min(unused_bits(format_), unused_bits(codec->GetPixelFormat())));
  }

 private:
  /// Where a frame has several fragments, its first is known by the signature that they all begin with.
  void group_into_frames(const std::vector<Range>& fragments) {
    const auto signature = [&](Range fragment) { return file_.bytes_at(fragment.piece(fragment.begin, 3)); };
    for (const Range fragment : fragments) {
      if (frames_.empty() || std::ssize(fragments) <= layout().pages ||
          (layout().pages > 1 && signature(fragment) == signature(fragments.front())))
        frames_.emplace_back();
      frames_.back().push_back(fragment);
    }
  }

  [[nodiscard]] std::unique_ptr<gdcm::ImageCodec> new_codec() const {
    auto codec = codec_for(syntax_, layout());
    codec->SetNumberOfDimensions(2);
    codec->SetDimensions(
        {static_cast<unsigned>(layout().size.columns), static_cast<unsigned>(layout().size.rows), 1});
    codec->SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
    codec->SetNeedOverlayCleanup(unused_bits(format_) > 0);
    codec->SetPixelFormat(format_);
    return codec;
  }

  /// Some files state 16 bits for frames that have 8.
  void narrow_to_bytes() {
    format_.SetBitsAllocated(8);
    ImageLayout narrow = layout();
    narrow.type = dicom_sample_type(format_);
    set_layout(std::move(narrow));
  }

  /// By the frame's own header, which is what the codec allocates and writes by. 0 if that is damaged or
  /// states another size.
  [[nodiscard]] Index frame_sample_bytes(const std::string& frame) const {
    if (frame.empty()) return 0;
    // It begins with its count of segments, and has one for each byte of a sample.
    if (syntax_ == Syntax::RLELossless) {
      const Index bytes = sample_bytes(layout().type);
      return whole_number(std::string_view(frame).substr(0, 4), false) == bytes ? bytes : 0;
    }
    const auto codec = new_codec();
    std::istringstream stream(frame);
    Syntax found;
    const bool fits = gdcm_succeeds([&] { return codec->GetHeaderInfo(stream, found); }) &&
                      codec->GetDimensions()[0] == layout().size.columns &&
                      codec->GetDimensions()[1] == layout().size.rows &&
                      codec->GetPixelFormat().GetSamplesPerPixel() == 1;
    return fits ? ceil_div(codec->GetPixelFormat().GetBitsAllocated(), 8) : 0;
  }

  [[nodiscard]] std::string packed_frame(Index page) const {
    std::string frame;
    for (const Range fragment : frames_[page]) frame += file_.bytes_at(fragment);
    return gdcm::JPEG2000Codec().CanDecode(syntax_) ? std::string(jpeg_2000_codestream(frame)) : frame;
  }

  InputFile file_;
  Syntax syntax_;
  gdcm::PixelFormat format_;
  std::vector<std::vector<Range>> frames_;
};

}  // namespace

std::unique_ptr<ImageFile> open_dicom(const std::filesystem::path& path) {
  quieten_gdcm();
  const DicomHeader header(path);
  const DicomPixels& pixels = header.pixels();
  const Syntax syntax = Syntax::GetTSType(pixels.syntax.c_str());
  if (!pixels.offset && pixels.fragments.empty())
    throw InputError("{} holds no pixels of whole numbers. If it is an image, it is cut off; copy it again",
                     path.string());
  const gdcm::PixelFormat format = dicom_pixel_format(path, header);
  ImageLayout layout = dicom_layout(header, format);
  if (codec_for(syntax, layout))
    return std::make_unique<PackedDicomFile>(path, std::move(layout), format, pixels);
  if (syntax.IsEncapsulated() || (!syntax.IsValid() && !pixels.syntax.empty()))
    throw InputError("{} has the transfer syntax {:?}, which recon does not read. Save it uncompressed",
                     path.string(), pixels.syntax);
  if (!pixels.offset) throw_damaged(path);
  RawPlacement placement{*pixels.offset};
  placement.big_endian =
      syntax == Syntax::ExplicitVRBigEndian || syntax == Syntax::ImplicitVRBigEndianPrivateGE;
  // A sign need not be repeated in the unused bits, and big-endian files are old enough to keep overlays
  // there.
  if (placement.big_endian || is_signed(format)) placement.unused_bits = unused_bits(format);
  if (placement.big_endian && pixels.in_words && format.GetBitsAllocated() == 8)
    throw InputError("{} holds its pixels in swapped pairs. Save it as little-endian", path.string());
  return open_raw(path, std::move(layout), placement);
}

}  // namespace recon::io
