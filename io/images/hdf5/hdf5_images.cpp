#include "io/images/formats.hpp"
#include "io/images/hdf5/hdf5_scan.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

class Hdf5Images final : public ImageFile {
 public:
  Hdf5Images(const std::filesystem::path& path, Role role) : ImageFile(path), file_(path), role_(role) {
    const Hdf5Scan scan(file_);
    dataset_ = scan.dataset(role);
    frames_ = scan.frames(role);
    if (frames_.empty()) throw_lacks_images(path, role);
    ImageLayout found = file_.layout(dataset_);
    if (!scan.keys().empty() && !scan.whole_frames() && std::ssize(scan.keys()) != found.pages)
      throw InputError("{} has {} frames, but {} values of image_key", path.string(), found.pages,
                       scan.keys().size());
    found.pages = std::ssize(frames_);
    if (scan.whole_frames()) {
      found.warning = fmt::format(
          "{} was never closed, so the {} projections that were written whole are used. If the scan is still "
          "running, wait for its end",
          path.filename().string(), found.pages);
    }
    set_layout(std::move(found));
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    file_.read(dataset_, frames_[page], rows, out);
    // Flats and darks are read once, and no plan counts their chunks.
    if (role_ != Role::projections && page + 1 == layout().pages) file_.release(dataset_);
  }

 private:
  Hdf5File file_;
  Role role_;
  std::string dataset_;
  std::vector<Index> frames_;
};

}  // namespace

std::filesystem::path absent_hdf5_part(const std::filesystem::path& path) {
  if (!is_hdf5_name(path)) return {};
  return read_hdf5_guarded(path, [&] {
    const Hdf5File file(path);
    for (const auto& part : file.data_files(Hdf5Scan(file).dataset(Role::projections))) {
      if (!exists(part)) return part;
    }
    return std::filesystem::path();
  });
}

std::unique_ptr<ImageFile> open_hdf5(const std::filesystem::path& path, Role role) {
  return read_hdf5_guarded(path, [&] { return std::make_unique<Hdf5Images>(path, role); });
}

}  // namespace recon::io
