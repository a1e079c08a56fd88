#include <zlib.h>

#include <mutex>
#include <utility>

#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"

namespace recon::io {
namespace {

constexpr Index kChunk = 65536;

class DeflatedFile final : public ImageFile {
 public:
  DeflatedFile(const std::filesystem::path& path, ImageLayout stated, RawPlacement placement, Index skip)
      : ImageFile(path),
        data_path_(path),
        file_(path),
        placement_(placement),
        skip_(skip),
        unread_(placement.offset) {
    stated.compressed = stated.sequential = true;
    set_layout(std::move(stated));
    require_holds(path, std::max(skip, layout().pages * layout().page_bytes()),
                  file_.size() - placement.offset, kDeflateRatio);
    constexpr int kZlibOrGzip = 32 + MAX_WBITS;
    if (inflateInit2(&stream_, kZlibOrGzip) != Z_OK) throw std::bad_alloc();
  }
  ~DeflatedFile() override { inflateEnd(&stream_); }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const std::scoped_lock lock(mutex_);
    go_to(skip_ + page * layout().page_bytes() + rows.begin * layout().row_bytes());
    if (inflate_into(out) < std::ssize(out)) fail();
    // Damage may show only in the checksum at the end, so the first read goes on to there.
    if (!verified_) {
      go_to(skip_ + layout().pages * layout().page_bytes());
      while (!ended_) inflate_into(discarded_);
      verified_ = true;
    }
    if (placement_.big_endian) swap_bytes(out, layout().type);
  }

 private:
  [[noreturn]] void fail() const { throw_damaged(data_path_); }

  void go_to(Index position) const {
    if (position < position_) {
      inflateReset(&stream_);
      stream_.avail_in = 0;
      unread_ = placement_.offset;
      position_ = 0;
      ended_ = false;
    }
    while (position_ < position) {
      if (inflate_into(std::span(discarded_).first(std::min(kChunk, position - position_))) == 0) fail();
    }
  }

  /// Returns the number of bytes, which is short only at the end of the data.
  Index inflate_into(std::span<std::byte> out) const {
    const Index start = position_;
    while (!out.empty()) {
      if (stream_.avail_in == 0) {
        const Index count = std::min(kChunk, file_.size() - unread_);
        if (count <= 0 && ended_) break;
        if (count <= 0) fail();
        file_.read(unread_, std::span(packed_).first(count));
        unread_ += count;
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = static_cast<uInt>(count);
      }
      // A gzip file may hold several streams in a row.
      if (std::exchange(ended_, false)) inflateReset(&stream_);
      const auto room = static_cast<uInt>(std::min<Index>(std::ssize(out), kMiB));
      stream_.next_out = reinterpret_cast<Bytef*>(out.data());
      stream_.avail_out = room;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) fail();
      position_ += room - stream_.avail_out;
      out = out.subspan(room - stream_.avail_out);
      ended_ = status == Z_STREAM_END;
      if (ended_ && position_ >= skip_ + layout().pages * layout().page_bytes()) break;
    }
    return position_ - start;
  }

  std::filesystem::path data_path_;
  InputFile file_;
  RawPlacement placement_;
  Index skip_;
  mutable std::mutex mutex_;
  mutable z_stream stream_{};
  mutable Index unread_;        // This is a place in the file.
  mutable Index position_ = 0;  // This is a place in the unpacked data.
  mutable bool ended_ = false;
  mutable bool verified_ = false;
  mutable std::array<std::byte, kChunk> packed_{};
  mutable std::array<std::byte, kChunk> discarded_{};
};

}  // namespace

std::unique_ptr<ImageFile> open_deflated(const std::filesystem::path& path, ImageLayout layout,
                                         RawPlacement placement, Index skip) {
  return std::make_unique<DeflatedFile>(path, std::move(layout), placement, skip);
}

}  // namespace recon::io
