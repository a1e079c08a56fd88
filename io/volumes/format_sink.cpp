#include "io/volumes/format_sink.hpp"

#include "recon/projections/source.hpp"

namespace recon::io {

FormatSink::FormatSink(const StoredVolume& volume) : volume_(&volume), storage_(volume.storage) {
  if (storage_.whole_numbers()) samples_.resize(volume.grid.slice_voxels() * voxel_bytes(storage_.type));
}

template <class Number>
void FormatSink::quantize(std::span<const float> values) {
  const auto [low, high] = storage_.window;
  const double greatest = storage_.greatest();
  const double gain = greatest / (high - low);
  const auto numbers = bytes_as<Number>(std::span(samples_));
  Index below = 0;
  Index above = 0;
  for (std::size_t n = 0; n < values.size(); ++n) {
    const double level = (values[n] - low) * gain + 0.5;
    below += level >= 0 ? 0 : 1;  // NaN counts as below.
    above += level >= greatest + 1 ? 1 : 0;
    numbers[n] = static_cast<Number>(level >= 0 ? std::min(level, greatest) : 0);
  }
  const auto [least, most] = std::ranges::minmax(numbers);
  storage_.least_level = std::min<Index>(storage_.least_level, least);
  storage_.greatest_level = std::max<Index>(storage_.greatest_level, most);
  storage_.clipped_below += below;
  storage_.clipped_above += above;
}

void FormatSink::write(Range slices, std::span<const float> voxels) {
  if (slices.begin != next_slice_)
    throw Error("{} needs slice {} next, not {}", volume_->name.path().string(), next_slice_, slices.begin);
  const Index slice_voxels = volume_->grid.slice_voxels();
  for (; next_slice_ < slices.end; ++next_slice_) {
    const auto values = voxels.subspan((next_slice_ - slices.begin) * slice_voxels, slice_voxels);
    if (storage_.type == VoxelType::uint16) quantize<std::uint16_t>(values);
    if (storage_.type == VoxelType::uint8) quantize<std::uint8_t>(values);
    write_slice(next_slice_, storage_.whole_numbers() ? samples_ : std::as_bytes(values));
  }
}

Storage FormatSink::finish() {
  if (next_slice_ != volume_->grid.size[2])
    throw Error("{} has {} of its {} slices", volume_->name.path().string(), next_slice_,
                volume_->grid.size[2]);
  close();
  return storage_;
}

}  // namespace recon::io
