#include "io/volumes/raw_sink.hpp"

#include <zlib.h>

#include <array>
#include <new>

namespace recon::io {
namespace {

class RawSink final : public FormatSink {
 public:
  RawSink(const StoredVolume& volume, PendingFile& file, Index offset)
      : FormatSink(volume), file_(&file), offset_(offset) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    // Noisy floats gain next to nothing from the slower levels.
    if (volume.name.compressed() && deflateInit2(&gzip_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
                                                 Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  ~RawSink() override { deflateEnd(&gzip_); }
  RawSink(const RawSink&) = delete;
  RawSink& operator=(const RawSink&) = delete;

  void append(std::span<const std::byte> bytes) {
    if (!volume().name.compressed()) {
      store(bytes);
      return;
    }
    for (std::size_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
      count = std::min<std::size_t>(bytes.size(), kMiB);
      gzip_.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(bytes.data()));  // zlib only reads it.
      gzip_.avail_in = static_cast<uInt>(count);
      compress(Z_NO_FLUSH);
    }
  }

 private:
  void write_slice(Index /*slice*/, std::span<const std::byte> samples) override { append(samples); }

  void close() override {
    if (volume().name.compressed()) compress(Z_FINISH);
  }

  void compress(int flush) {
    std::array<Bytef, 65536> packed{};
    do {
      gzip_.next_out = packed.data();
      gzip_.avail_out = packed.size();
      deflate(&gzip_, flush);
      store(std::as_bytes(std::span(packed).first(packed.size() - gzip_.avail_out)));
    } while (gzip_.avail_out == 0);
  }

  void store(std::span<const std::byte> bytes) {
    file_->write(offset_, bytes);
    offset_ += std::ssize(bytes);
  }

  PendingFile* file_;
  Index offset_;
  z_stream gzip_{};
};

}  // namespace

std::unique_ptr<FormatSink> open_raw_sink(const StoredVolume& volume, VolumeFiles& files,
                                          std::string_view header) {
  if (volume.name.format().compression == Compression::by_name) {
    auto sink = std::make_unique<RawSink>(volume, *files.file, 0);
    sink->append(std::as_bytes(std::span(header)));
    return sink;
  }
  files.file->write_text(header);
  return files.data ? std::make_unique<RawSink>(volume, *files.data, 0)
                    : std::make_unique<RawSink>(volume, *files.file, std::ssize(header));
}

}  // namespace recon::io
