// This uses libtiff itself, since ITK 5.4 reduces tiled files to 8 bits, and counts pages in 16.

#include <cstring>
#include <mutex>
#include <vector>

#include "io/images/formats.hpp"
#include "io/images/tiff/tiff_handle.hpp"
#include "io/images/tiff/tiff_palette.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_damaged_tiff(const fs::path& path, const TiffHandle& tiff) {
  throw InputError("{} is damaged or cut off ({}). Copy it again", path.string(),
                   tiff.error().empty() ? "too few pixels" : tiff.error());
}

std::unique_ptr<TiffHandle> open_handle(const fs::path& path) {
  // The file is not mapped, since one that shrinks or vanishes would kill the process.
  errno = 0;
  auto tiff = std::make_unique<TiffHandle>(path, "rm");
  if (tiff->get() == nullptr && (errno == EMFILE || errno == ENFILE || errno == ENOENT))
    throw_cannot_open(path);
  if (tiff->get() == nullptr) throw_damaged_tiff(path, *tiff);
  return tiff;
}

SampleType sample_type(const fs::path& path, const TiffHandle& tiff) {
  const auto bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (format == SAMPLEFORMAT_IEEEFP) {
    if (bits == 32) return SampleType::float32;
    if (bits == 64) return SampleType::float64;
  } else if (is_signed || format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
    if (bits == 8) return is_signed ? SampleType::int8 : SampleType::uint8;
    if (bits == 16) return is_signed ? SampleType::int16 : SampleType::uint16;
    if (bits == 32) return is_signed ? SampleType::int32 : SampleType::uint32;
  }
  throw InputError(
      "{} has {}-bit samples of a kind that cannot be read. Save it as 16-bit integers or 32-bit floats",
      path.string(), bits);
}

/// Describes the current page. A strip is a block as wide as the image.
struct Page {
  ImageSize size;
  SampleType type;
  Index channels;
  bool tiled;
  ImageSize block;

  Page(const fs::path& path, const TiffHandle& tiff)
      : size{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
        type(sample_type(path, tiff)),
        channels(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        tiled(TIFFIsTiled(tiff.get()) != 0),
        block(tiled ? ImageSize{tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                                tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)}
                    : ImageSize{size.columns, std::min<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                              size.rows)}) {
    if (block.columns < 1 || block.rows < 1 || block.columns > kMostPixels / block.rows)
      throw_damaged_tiff(path, tiff);
    const auto photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (channels > 1 && (planar || photometric > PHOTOMETRIC_RGB)) {
      throw InputError("{} holds its colours in a way that cannot be read. Save it as greyscale",
                       path.string());
    }
  }
};

/// Even if the missing rows are not needed, a file that was cut off must not pass.
void require_whole(const fs::path& path, const TiffHandle& tiff, Index file_size) {
  const std::uint32_t blocks =
      TIFFIsTiled(tiff.get()) != 0 ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  std::uint64_t end = 0;
  for (std::uint32_t n = 0; n < blocks; ++n) {
    end = std::max(end, TIFFGetStrileOffset(tiff.get(), n) + TIFFGetStrileByteCount(tiff.get(), n));
  }
  if (std::cmp_greater(end, file_size)) throw_cut_off(path, file_size, static_cast<Index>(end));
}

Index most_ratio(std::uint16_t compression) {
  if (compression == COMPRESSION_NONE) return 1;
  const std::array bounded{COMPRESSION_LZW, COMPRESSION_PACKBITS, COMPRESSION_DEFLATE,
                           COMPRESSION_ADOBE_DEFLATE};
  return std::ranges::count(bounded, compression) > 0 ? kLzwRatio : kMostPixels;
}

/// Reads what recon has put in the description of a volume that it wrote.
void add_tiff_fields(ImageLayout& layout, const fs::path& path, const TiffHandle& tiff) {
  const char* own = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string_view description = own != nullptr ? own : "";
  require_at_most(path, std::ranges::count(description, '\n'), kMostTextLines, "lines of description");
  for (const std::string_view line : split(description, '\n')) {
    if (const std::size_t equals = line.find('='); line.starts_with("recon_") && equals < line.size())
      add_field_text(layout, line.substr(0, equals), line.substr(equals + 1));
  }
}

class TiffFile final : public ImageFile {
 public:
  explicit TiffFile(const fs::path& path) : ImageFile(path) {
    auto tiff = open_handle(path);
    const auto file_size = static_cast<Index>(TIFFGetSizeProc(tiff->get())(TIFFClientdata(tiff->get())));
    const Page first(path, *tiff);
    ImageLayout found;
    found.size = first.size;
    found.type = first.type;
    found.channels = first.channels;
    found.black = black_of_negative(*tiff);
    found.compressed = tiff->field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
    found.scratch_bytes = 2 * first.block.pixels() * first.channels * sample_bytes(first.type);
    if (tiff->field<std::uint16_t>(TIFFTAG_ORIENTATION) > ORIENTATION_TOPLEFT) {
      found.warning = fmt::format(
          "{} has an orientation tag, which is ignored: the first stored pixel counts as the top left one. "
          "Use projections.rotate_deg and the flips if need be",
          path.filename().string());
    }

    add_tiff_fields(found, path, *tiff);
    const Index ratio = most_ratio(tiff->field<std::uint16_t>(TIFFTAG_COMPRESSION));
    set_layout(found);

    for (bool more = true; more;) {
      require_at_most(path, std::ssize(offsets_) + 1, kMostPages, "images");
      const bool thumbnail = (tiff->field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
      if (!thumbnail || offsets_.empty()) offsets_.push_back(TIFFCurrentDirOffset(tiff->get()));
      require_whole(path, *tiff, file_size);
      more = TIFFLastDirectory(tiff->get()) == 0;
      if (more && TIFFReadDirectory(tiff->get()) == 0) throw_damaged_tiff(path, *tiff);
    }
    found.pages = std::ssize(offsets_);
    set_layout(std::move(found));
    require_stored(file_size, ratio);
    idle_.push_back(std::move(tiff));
  }

  /// Past 4 GiB, ImageJ describes only the first page, and lets the others follow it as plain samples.
  [[nodiscard]] std::unique_ptr<ImageFile> as_imagej_stack() const {
    const TiffHandle& tiff = *idle_.front();
    const char* description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    if (layout().pages > 1 || description == nullptr ||
        !std::string_view(description).starts_with("ImageJ=") ||
        tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE) {
      return nullptr;
    }
    constexpr const char* kKey = "\nimages=";
    const char* count = std::strstr(description, kKey);
    ImageLayout stack = layout();
    stack.pages = count != nullptr ? std::strtoll(count + std::strlen(kKey), nullptr, 10) : 1;
    const auto offset = static_cast<Index>(TIFFGetStrileOffset(tiff.get(), 0));
    // A single page saved out of a stack may keep the description.
    if (stack.pages < 2 || InputFile(path()).size() < offset + 2 * stack.page_bytes()) return nullptr;
    return open_raw(path(), stack, {offset, TIFFIsBigEndian(tiff.get()) != 0});
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    std::unique_ptr<TiffHandle> tiff = borrow();
    tiff->forget_error();
    if (TIFFCurrentDirOffset(tiff->get()) != offsets_[page] &&
        TIFFSetSubDirectory(tiff->get(), offsets_[page]) == 0) {
      throw_damaged_tiff(path(), *tiff);
    }
    const Page found(path(), *tiff);
    if (found.size != layout().size || found.type != layout().type || found.channels != layout().channels) {
      throw InputError("page {} of {} differs from the first in size or type", page + 1, path().string());
    }
    read_blocks(*tiff, found, rows, out);
    look_up_shuffled_greys(*tiff, out);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(tiff));
  }

 private:
  [[nodiscard]] std::unique_ptr<TiffHandle> borrow() const {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return open_handle(path());
    }
    auto tiff = std::move(idle_.back());
    idle_.pop_back();
    return tiff;
  }

  void read_blocks(const TiffHandle& tiff, const Page& page, Range rows, std::span<std::byte> out) const {
    const Index row_bytes = layout().row_bytes();
    const Index block_row_bytes = page.block.columns * page.channels * sample_bytes(page.type);
    const Index across = ceil_div(page.size.columns, page.block.columns);
    std::vector<std::byte> scratch;
    for (Index down = rows.begin / page.block.rows; down * page.block.rows < rows.end; ++down) {
      const Range held = Range{0, page.size.rows}.piece(down * page.block.rows, page.block.rows);
      const Range wanted = intersection(held, rows);
      const auto decode = [&](Index n, std::byte* to) {
        const auto block = static_cast<std::uint32_t>(down * across + n);
        const Index bytes = held.size() * block_row_bytes;
        const auto read = page.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        if (read(tiff.get(), block, to, bytes) != bytes) throw_damaged_tiff(path(), tiff);
      };
      if (!page.tiled && wanted == held) {
        decode(0, &out[(held.begin - rows.begin) * row_bytes]);
        continue;
      }
      scratch.resize(held.size() * block_row_bytes);
      for (Index n = 0; n < across; ++n) {
        decode(n, scratch.data());
        const Index left = n * block_row_bytes;
        for (Index row = wanted.begin; row < wanted.end; ++row) {
          std::memcpy(&out[(row - rows.begin) * row_bytes + left],
                      &scratch[(row - held.begin) * block_row_bytes],
                      std::min(block_row_bytes, row_bytes - left));
        }
      }
    }
  }

  std::vector<std::uint64_t> offsets_;  // The pages' directories lie there.
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<TiffHandle>> idle_;  // A handle serves one thread at a time.
};

}  // namespace

std::unique_ptr<ImageFile> open_tiff(const fs::path& path) {
  auto file = std::make_unique<TiffFile>(path);
  if (auto stack = file->as_imagej_stack()) return stack;
  return file;
}

}  // namespace recon::io
