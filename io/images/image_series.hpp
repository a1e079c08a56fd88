#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "io/images/image_file.hpp"
#include "recon/projections/source.hpp"

namespace recon::io {

using ImageOpener = std::function<std::unique_ptr<ImageFile>(const std::filesystem::path&)>;

/// The images of some files, in order: one in each file, or, if the first file is a stack, any number in
/// each.
class ImageSeries final : public ProjectionSource {
 public:
  /// Reads headers only: the first file's, and for stacks every file's.
  ImageSeries(std::vector<std::filesystem::path> files, ImageOpener open);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override;

  [[nodiscard]] const ImageLayout& first_layout() const { return first_; }

 private:
  struct Place {
    std::size_t file;
    Index page;
  };
  [[nodiscard]] Place place_of(Index view) const;
  [[nodiscard]] std::shared_ptr<const ImageFile> file_at(std::size_t index) const;
  [[nodiscard]] std::shared_ptr<const ImageFile> open_like_first(std::size_t index) const;

  std::vector<std::filesystem::path> files_;
  ImageOpener open_;
  ImageLayout first_;
  std::vector<Index> first_views_;  // of each file, and the total; empty unless they are stacks
  SourceInfo info_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::shared_ptr<const ImageFile>> open_stacks_;
};

}  // namespace recon::io
