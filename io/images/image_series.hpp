#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "io/images/image_file.hpp"
#include "recon/projections/source.hpp"

namespace recon::io {

using ImageOpener = std::function<std::unique_ptr<ImageFile>(const std::filesystem::path&)>;

/// Serves the images of some files in order. Each file has one, or any number if the first is a stack.
class ImageSeries final : public ProjectionSource {
 public:
  /// Reads headers only: the first file's, and for stacks every file's.
  ImageSeries(std::vector<std::filesystem::path> files, ImageOpener open);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override;
  [[nodiscard]] Site home() const override { return home_; }
  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override;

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
  Site home_;
  /// Holds each file's first view, and then the total. It is empty unless they are stacks.
  std::vector<Index> first_views_;
  SourceInfo info_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::shared_ptr<const ImageFile>> open_stacks_;
};

}  // namespace recon::io
