#include "io/images/image_series.hpp"

#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// Stacks are slow to index, so the few round the last one read stay open.
constexpr std::size_t kOpenStacks = 3;

PixelType pixel_type_for(SampleType type) {
  return type == SampleType::uint8 || type == SampleType::uint16 ? PixelType::uint16 : PixelType::float32;
}

}  // namespace

ImageSeries::ImageSeries(std::vector<std::filesystem::path> files, ImageOpener open)
    : files_(std::move(files)), open_(std::move(open)) {
  const auto require_few = [&](Index images) {
    require_at_most("the series of " + files_.front().string(), images, kMostPages, "images");
  };
  require_few(std::ssize(files_));
  std::shared_ptr<const ImageFile> first = open_(files_.front());
  first_ = first->layout();
  home_ = first->home();
  const PixelType type = first_.scaled() ? PixelType::float32 : pixel_type_for(first_.type);
  const bool converted = first_.channels > 1 || first_.scaled() ||
                         (first_.type != SampleType::uint16 && first_.type != SampleType::float32);
  info_ = {.size = first_.size,
           .views = std::ssize(files_),
           .type = type,
           .counts = first_.type < SampleType::float32 && !first_.scaled(),
           .slow = first_.compressed,
           .scratch_bytes = first_.scratch_bytes + (converted ? first_.page_bytes() : 0),
           .black = first_.black};
  if (first_.pages == 1) {
    info_.scratch_bytes += first_.resident_bytes;
    return;
  }

  open_stacks_[0] = std::move(first);
  first_views_ = {0, first_.pages};
  for (std::size_t index = 1; index < files_.size(); ++index) {
    first_views_.push_back(first_views_.back() + open_like_first(index)->layout().pages);
    require_few(first_views_.back());
  }
  info_.views = first_views_.back();
  info_.sequential = first_.sequential;
  const auto open_at_once = static_cast<Index>(std::min(files_.size(), kOpenStacks));
  info_.resident_bytes = first_.resident_bytes * open_at_once;
  info_.band_rows = first_.band_rows;
  info_.band_bytes = first_.band_bytes * open_at_once;
}

ImageSeries::Place ImageSeries::place_of(Index view) const {
  if (first_views_.empty()) return {static_cast<std::size_t>(view), 0};
  const auto first = std::ranges::upper_bound(first_views_, view) - 1;
  return {static_cast<std::size_t>(first - first_views_.begin()), view - *first};
}

std::shared_ptr<const ImageFile> ImageSeries::open_like_first(std::size_t index) const {
  std::shared_ptr<const ImageFile> file = open_(files_[index]);
  const ImageLayout& found = file->layout();
  const auto refuse = [&](std::string_view own, std::string_view expected) {
    throw InputError(
        "{} has {}, but {} has {}. If it is no part of the series, move it away or narrow the pattern",
        files_[index].string(), own, files_.front().filename().string(), expected);
  };
  if (found.size != first_.size) {
    refuse(fmt::format("{} x {} pixels", found.size.columns, found.size.rows),
           fmt::format("{} x {}", first_.size.columns, first_.size.rows));
  }
  if (found.type != first_.type || (found.scaled() && info_.type == PixelType::uint16))
    refuse("one type of pixel", "another");
  // Where the pages have not been counted yet, any number will do.
  const bool counted = first_views_.empty() || index + 1 < first_views_.size();
  const Index pages = counted && !first_views_.empty() ? first_views_[index + 1] - first_views_[index] : 1;
  if (counted && found.pages != pages) refuse(fmt::format("{} images", found.pages), std::to_string(pages));
  return file;
}

std::shared_ptr<const ImageFile> ImageSeries::file_at(std::size_t index) const {
  if (first_views_.empty()) return open_like_first(index);
  const std::scoped_lock lock(mutex_);
  std::erase_if(open_stacks_, [&](const auto& open) {
    return std::max(open.first, index) - std::min(open.first, index) > kOpenStacks / 2;
  });
  auto& stack = open_stacks_[index];
  if (!stack) stack = open_like_first(index);
  return stack;
}

void ImageSeries::read(Index view, Range rows, std::span<std::byte> out) const {
  home_.fetch(out, [&](std::span<std::byte> there) { read_at_home(view, rows, there); });
}

void ImageSeries::read_at_home(Index view, Range rows, std::span<std::byte> out) const {
  const Place place = place_of(view);
  const SampleType type = info_.type == PixelType::uint16 ? SampleType::uint16 : SampleType::float32;
  file_at(place.file)->read_at_home(place.page, rows, type, out);
}

std::string ImageSeries::name(Index view) const {
  const Place place = place_of(view);
  const std::string file = files_[place.file].filename().string();
  return first_views_.empty() ? file : fmt::format("image {} of {}", place.page + 1, file);
}

}  // namespace recon::io
