#include "io/volumes/raw_sink.hpp"

#include <isa-l/crc.h>
#include <zlib.h>

namespace recon::io {
namespace {

using namespace std::string_view_literals;

std::uint32_t gzip_checksum(std::span<const std::byte> bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

template <class Number>
std::string little_endian(Index number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(static_cast<Number>(number));
  return {bytes.begin(), bytes.end()};
}

/// Slices that several threads have compressed become one gzip member, since some readers stop after the
/// first.
class RawSink final : public FormatSink {
 public:
  RawSink(const StoredVolume& volume, const VolumeFiles& files, HeaderWriter header)
      : FormatSink(volume),
        header_(std::move(header)),
        header_file_(files.file.get()),
        file_(files.data ? files.data.get() : header_file_),
        first_byte_(std::ssize(start(header_(volume)))),
        end_(first_byte_) {
    if (!volume.name.compressed())
      file_->reserve(first_byte_ + volume.grid.voxels() * voxel_bytes(volume.storage.type), "the volume");
  }

 private:
  [[nodiscard]] bool packs_header() const {
    return volume().name.format().compression == Compression::by_name;
  }

  /// Returns all that comes before the first slice in the voxels' file.
  [[nodiscard]] std::string start(const std::string& header) const {
    constexpr std::string_view kGzipHeader = "\x1F\x8B\x08\0\0\0\0\0\x04\x03"sv;
    std::string attached = file_ == header_file_ ? header : "";
    if (!volume().name.compressed()) return attached;
    if (!packs_header()) return attached + std::string(kGzipHeader);
    // In stored blocks, the header has the same length whatever it says.
    std::string stored(kGzipHeader);
    for (std::size_t at = 0; at < header.size(); at += UINT16_MAX) {
      const std::string block = header.substr(at, UINT16_MAX);
      stored += fmt::format("{}{}{}{}", '\0', little_endian<std::uint16_t>(std::ssize(block)),
                            little_endian<std::uint16_t>(~std::ssize(block)), block);
    }
    return stored;
  }

  void write_slice(const StoredSlice& slice) override {
    const Index bytes = std::ssize(slice.samples);
    if (!volume().name.compressed()) {
      // A file takes one write at a time, and those that wait inside the kernel slow it down.
      in_turn(slice, [&] { file_->write(first_byte_ + slice.index * bytes, slice.samples); });
      return;
    }
    const std::span<const std::byte> packed = slice.deflater->piece(slice.samples);
    const std::uint32_t checksum = gzip_checksum(slice.samples);
    in_turn(slice, [&] {
      file_->write(std::exchange(end_, end_ + std::ssize(packed)), packed);
      checksum_ = crc32_combine(checksum_, checksum, bytes);
    });
  }

  void close() override {
    const std::string header = header_(volume());
    const std::string first = start(header);
    if (std::ssize(first) != first_byte_)
      throw Error("the header of {} has changed its length", volume().name.title());
    if (file_ != header_file_) header_file_->write_text(header);
    file_->write_text(first);
    if (!volume().name.compressed()) return;

    const Index bytes = volume().grid.voxels() * voxel_bytes(volume().storage.type);
    const auto before = std::as_bytes(std::span(header)).first(packs_header() ? header.size() : 0);
    constexpr std::string_view kEmptyLastBlock = "\x03\0"sv;
    const std::string end = fmt::format("{}{}{}", kEmptyLastBlock,
                                        little_endian<std::uint32_t>(static_cast<Index>(
                                            crc32_combine(gzip_checksum(before), checksum_, bytes))),
                                        little_endian<std::uint32_t>(std::ssize(before) + bytes));
    file_->write(end_, std::as_bytes(std::span(end)));
  }

  HeaderWriter header_;
  PendingFile* header_file_;
  PendingFile* file_;
  Index first_byte_;
  Index end_;
  uLong checksum_ = 0;
};

}  // namespace

std::unique_ptr<FormatSink> open_raw_sink(const StoredVolume& volume, VolumeFiles& files,
                                          HeaderWriter header) {
  return std::make_unique<RawSink>(volume, files, std::move(header));
}

}  // namespace recon::io
