#include "io/volumes/gzip_stream.hpp"

#include <array>
#include <new>

namespace recon::io {

GzipStream::GzipStream(PendingFile& file, Index offset) : file_(&file), offset_(offset) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  // Noisy floats gain next to nothing from the slower levels.
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
}

GzipStream::~GzipStream() { deflateEnd(&stream_); }

void GzipStream::append(std::span<const std::byte> bytes) {
  for (std::size_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    count = std::min<std::size_t>(bytes.size(), kMiB);
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(count);
    drain(Z_NO_FLUSH);
  }
}

void GzipStream::finish() { drain(Z_FINISH); }

void GzipStream::drain(int flush) {
  std::array<Bytef, 65536> packed{};
  do {
    stream_.next_out = packed.data();
    stream_.avail_out = packed.size();
    deflate(&stream_, flush);
    const auto bytes = std::as_bytes(std::span(packed).first(packed.size() - stream_.avail_out));
    file_->write(offset_, bytes);
    offset_ += std::ssize(bytes);
  } while (stream_.avail_out == 0);
}

}  // namespace recon::io
