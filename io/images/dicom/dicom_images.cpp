#include <dcmtk/dcmdata/dcxfer.h>

#include <bit>

#include "io/images/dicom/dicom_codecs.hpp"
#include "io/images/dicom/dicom_header.hpp"
#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

struct DicomSample {
  int bits = 0;
  int used_bits = 0;
  bool is_signed = false;

  [[nodiscard]] SampleType type() const {
    if (bits == 8) return is_signed ? SampleType::int8 : SampleType::uint8;
    if (bits == 16) return is_signed ? SampleType::int16 : SampleType::uint16;
    return is_signed ? SampleType::int32 : SampleType::uint32;
  }
};

DicomSample dicom_sample(const std::filesystem::path& path, const DicomHeader& header) {
  const auto count = [&](DicomTag tag, Index otherwise) {
    return static_cast<int>(header.own_count(tag).value_or(otherwise));
  };
  const int bits = count(0x0028'0100, 0);
  if (count(0x0028'0002, 1) != 1 || (bits != 8 && bits != 16 && bits != 32))
    throw InputError("{} holds no grey pixels of 8, 16 or 32 bits", path.string());
  // Old files may have the stored bits higher up in the sample, whose low bits are then taken for data too.
  const int stored = count(0x0028'0101, 0);
  const int used = stored > 0 ? std::max(stored, count(0x0028'0102, 0) + 1) : bits;
  return {bits, std::min(used, bits), count(0x0028'0103, 0) != 0};
}

ImageLayout dicom_layout(const DicomHeader& header, DicomSample sample) {
  ImageLayout layout;
  layout.size = {header.own_count(kColumnCount).value_or(0), header.own_count(kRowCount).value_or(0)};
  layout.pages = std::max<Index>(header.own_count(kFrameCount).value_or(1), 1);
  layout.type = sample.type();
  layout.slope = header.number({0x0028'1053}).value_or(1);
  layout.intercept = header.number({0x0028'1052}).value_or(0);
  return layout;
}

class PackedDicomFile final : public ImageFile {
 public:
  PackedDicomFile(const std::filesystem::path& path, ImageLayout stated, DicomSample sample,
                  const DicomCodec& codec, const std::vector<Range>& fragments)
      : ImageFile(path), file_(path), codec_(&codec), sample_(sample) {
    stated.compressed = true;
    stated.scratch_bytes = 8 * stated.page_bytes();
    set_layout(stated);
    if (codec.most_ratio > 0) require_stored(file_.size(), codec.most_ratio);
    group_into_frames(fragments);
    if (std::ssize(frames_) != layout().pages)
      throw InputError("{} claims {} frames, but holds {}. It is damaged or cut off; copy it again",
                       path.string(), layout().pages, frames_.size());
    const std::string first = packed_frame(0);
    // Some files state 16 bits for frames that have 8.
    if (sample.bits == 16 && codec.header(first, layout()).bits <= 8) {
      sample_ = {8, std::min(sample.used_bits, 8), sample.is_signed};
      stated.type = sample_.type();
      set_layout(std::move(stated));
    }
    checked_bits(first);
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const std::string frame = packed_frame(page);
    const int own_bits = checked_bits(frame);
    std::vector<std::byte> samples(layout().page_bytes());
    if (!codec_->decode(frame, layout(), samples)) throw_damaged(path());
    std::copy_n(samples.begin() + rows.begin * layout().row_bytes(), out.size(), out.begin());
    drop_top_bits(out, layout().type, top_bits_to_drop(own_bits));
  }

 private:
  [[nodiscard]] int top_bits_to_drop(int own_bits) const {
    const int unused = sample_.bits - sample_.used_bits;
    if (codec_->top_bits == TopBits::overlays) return unused;
    if (!sample_.is_signed) return 0;
    return codec_->top_bits == TopBits::unsigned_data ? unused : std::min(unused, sample_.bits - own_bits);
  }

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

  /// Returns the bits of a sample by the frame's own header, and throws if that disagrees with the file's.
  int checked_bits(std::string_view frame) const {  // NOLINT(modernize-use-nodiscard)
    const FrameHeader header = codec_->header(frame, layout());
    const auto bits = static_cast<int>(std::bit_ceil<unsigned>(std::max(header.bits, 8)));
    if (header.size != layout().size || bits != sample_.bits) throw_damaged(path());
    return header.bits;
  }

  [[nodiscard]] std::string packed_frame(Index page) const {
    std::string frame;
    for (const Range fragment : frames_[page]) frame += file_.bytes_at(fragment);
    return frame;
  }

  InputFile file_;
  const DicomCodec* codec_;
  DicomSample sample_;
  std::vector<std::vector<Range>> frames_;
};

std::unique_ptr<ImageFile> open_plain_dicom(const std::filesystem::path& path, ImageLayout layout,
                                            DicomSample sample, const DicomPixels& pixels) {
  const DcmXfer syntax(pixels.syntax.c_str());
  // DCMTK does not know these, of Papyrus and of Philips.
  constexpr std::array kAlsoPlain{"1.2.840.10008.1.20", "1.3.46.670589.33.1.4.1"};
  if (!syntax.usesNativeFormat() && std::ranges::count(kAlsoPlain, pixels.syntax) == 0)
    throw InputError("{} has the transfer syntax {:?}, which recon does not read. Save it uncompressed",
                     path.string(), pixels.syntax);
  if (!pixels.plain) throw_damaged(path);
  RawPlacement placement{pixels.plain->begin};
  placement.big_endian = syntax.getPixelDataByteOrder() == EBO_BigEndian;
  // A sign need not be repeated in the unused bits, and big-endian files are old enough to keep overlays
  // there.
  if (placement.big_endian || sample.is_signed) placement.unused_bits = sample.bits - sample.used_bits;
  if (placement.big_endian && pixels.in_words && sample.bits == 8)
    throw InputError("{} holds its pixels in swapped pairs. Save it as little-endian", path.string());
  auto file = open_raw(path, std::move(layout), placement);
  // After a damaged type the pixels begin in the wrong place, and their length shows that. It has 32 bits.
  if (pixels.plain->size() < static_cast<std::uint32_t>(file->layout().pages * file->layout().page_bytes()))
    throw_damaged(path);
  return file;
}

}  // namespace

std::unique_ptr<ImageFile> open_dicom(const std::filesystem::path& path) {
  const DicomHeader header(path);
  const DicomPixels& pixels = header.pixels();
  if (!pixels.plain && pixels.fragments.empty())
    throw InputError("{} holds no pixels of whole numbers. If it is an image, it is cut off; copy it again",
                     path.string());
  const DicomSample sample = dicom_sample(path, header);
  ImageLayout layout = dicom_layout(header, sample);
  if (const DicomCodec* codec = dicom_codec_for(pixels.syntax))
    return std::make_unique<PackedDicomFile>(path, std::move(layout), sample, *codec, pixels.fragments);
  return open_plain_dicom(path, std::move(layout), sample, pixels);
}

}  // namespace recon::io
