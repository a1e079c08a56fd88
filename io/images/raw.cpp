#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

class RawFile final : public ImageFile {
 public:
  RawFile(const std::filesystem::path& path, ImageLayout stated, RawPlacement placement)
      : ImageFile(path), file_(path), placement_(placement) {
    set_layout(std::move(stated));
    const Index needed = placement.offset + layout().pages * layout().page_bytes();
    if (file_.size() < needed) throw_cut_off(path, file_.size(), needed);
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    file_.read(placement_.offset + page * layout().page_bytes() + rows.begin * layout().row_bytes(), out);
    if (placement_.big_endian) swap_bytes(out, layout().type);
    drop_top_bits(out, layout().type, placement_.unused_bits);
  }

 private:
  InputFile file_;
  RawPlacement placement_;
};

}  // namespace

std::unique_ptr<ImageFile> open_raw(const std::filesystem::path& path, ImageLayout layout,
                                    RawPlacement placement) {
  return std::make_unique<RawFile>(path, std::move(layout), placement);
}

std::unique_ptr<ImageFile> open_headerless(const std::filesystem::path& path, ImageSize size, SampleType type,
                                           RawPlacement placement) {
  ImageLayout layout;
  layout.size = size;
  layout.type = type;
  const Index bytes = InputFile(path).size() - placement.offset;
  if (bytes <= 0 || bytes % layout.page_bytes() != 0) {
    throw InputError(
        "{} has {} bytes after its header, which is no whole number of images of {} bytes. Check "
        "projections.image_size_px, raw_type and raw_header_bytes",
        path.string(), bytes, layout.page_bytes());
  }
  layout.pages = bytes / layout.page_bytes();
  return open_raw(path, std::move(layout), placement);
}

}  // namespace recon::io
