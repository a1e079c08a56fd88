#include "io/images/image_file.hpp"

#include <type_traits>
#include <vector>

#include "io/images/formats.hpp"
#include "io/input_file.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"
#include "recon/geometry/volume_request.hpp"

namespace recon::io {
namespace {

constexpr Index kMostPages = Index{1} << 24;

template <class Function>
decltype(auto) with_sample_type(SampleType type, const Function& function) {
  switch (type) {
    case SampleType::uint8:
      return function(std::uint8_t{});
    case SampleType::int8:
      return function(std::int8_t{});
    case SampleType::uint16:
      return function(std::uint16_t{});
    case SampleType::int16:
      return function(std::int16_t{});
    case SampleType::uint32:
      return function(std::uint32_t{});
    case SampleType::int32:
      return function(std::int32_t{});
    case SampleType::float32:
      return function(float{});
    case SampleType::float64:
      break;
  }
  return function(double{});
}

/// Channels after the colours, or after the grey, are alpha.
template <class Sample, class Value>
void to_grey(std::span<const Sample> samples, Index channels, std::span<Value> out) {
  for (std::size_t n = 0; n < out.size(); ++n) {
    const Sample* pixel = &samples[n * channels];
    const auto channel = [&](int index) { return static_cast<double>(pixel[index]); };
    const double grey = channels < 3 ? channel(0) : (channel(0) + channel(1) + channel(2)) / 3;
    out[n] = static_cast<Value>(std::is_integral_v<Value> ? grey + 0.5 : grey);
  }
}

}  // namespace

Index sample_bytes(SampleType type) {
  return with_sample_type(type, [](auto sample) { return Index{sizeof(sample)}; });
}

void swap_bytes(std::span<std::byte> samples, SampleType type) {
  with_sample_type(type, [&](auto sample) {
    for (auto at = samples.begin(); at != samples.end(); at += sizeof(sample))
      std::reverse(at, at + sizeof(sample));
  });
}

VolumeGrid grid_from_steps(const ImageLayout& layout, Vec3 origin, const std::array<Vec3, 3>& steps) {
  VolumeGrid grid;
  grid.size = {layout.size.columns, layout.size.rows, layout.pages};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!(norm(steps[axis]) > 0)) continue;  // not stated
    grid.voxel_mm[axis] = norm(steps[axis]);
    grid.axes[axis] = unit(steps[axis]);
  }
  grid.center_mm = (std::isfinite(norm(origin)) ? origin : Vec3{}) - grid.origin();
  return grid;
}

VolumeGrid ImageLayout::volume_grid() const {
  return grid.value_or(grid_from_steps(*this, {}, VolumeGrid{}.axes));
}

void ImageFile::set_layout(ImageLayout layout) {
  const auto [columns, rows] = layout.size;
  if (columns < 1 || rows < 1 || layout.pages < 1 || columns > kLongestEdge || rows > kLongestEdge ||
      columns * rows > kMostPixels || layout.pages > kMostPages) {
    throw InputError("{} claims {} images of {} x {} pixels, which is beyond belief; it may be damaged",
                     path_.string(), layout.pages, columns, rows);
  }
  if (layout.channels < 1 || layout.channels > 4) {
    throw InputError("{} has {} channels a pixel. Save it as greyscale", path_.string(), layout.channels);
  }
  layout_ = std::move(layout);
}

template <class Value>
void ImageFile::read(Index page, Range rows, std::span<Value> out) const {
  with_sample_type(layout_.type, [&]<class Sample>(Sample) {
    if (std::is_same_v<Sample, Value> && layout_.channels == 1) {
      read_samples(page, rows, std::as_writable_bytes(out));
      return;
    }
    std::vector<Sample> samples(out.size() * layout_.channels);
    read_samples(page, rows, std::as_writable_bytes(std::span(samples)));
    to_grey<Sample>(samples, layout_.channels, out);
  });
}

template void ImageFile::read(Index, Range, std::span<std::uint16_t>) const;
template void ImageFile::read(Index, Range, std::span<float>) const;
template void ImageFile::read(Index, Range, std::span<double>) const;

std::unique_ptr<ImageFile> open_image_file(const std::filesystem::path& path) {
  const InputFile file(path);
  std::string start(std::min<Index>(file.size(), 4), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  const std::string name = lower_case(path.filename().string());

  if (start.starts_with("II") || start.starts_with("MM")) return open_tiff(path);
  if (start == "NRRD") return open_nrrd(path);
  if (start == "\x89PNG") return open_with_itk(path, ItkFormat::png);
  if (name.ends_with(".mha") || name.ends_with(".mhd")) return open_with_itk(path, ItkFormat::meta_image);
  if (name.ends_with(".nii")) return open_with_itk(path, ItkFormat::nifti);
  if (name.ends_with(".nii.gz")) {
    throw InputError("unpack {} with gunzip first: ITK does not notice when a packed NIfTI file is cut off",
                     path.string());
  }
  if (start.empty()) throw InputError("{} is empty. Copy it again", path.string());
  throw InputError(
      "{} is no TIFF, PNG, NRRD, MetaImage or NIfTI file. If it holds raw pixels, set "
      "projections.raw_type and projections.image_size_px",
      path.string());
}

}  // namespace recon::io
