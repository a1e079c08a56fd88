#include "io/volumes/format_sink.hpp"

#include "recon/projections/source.hpp"

namespace recon::io {

template <class Number>
std::span<const std::byte> FormatSink::quantize(std::span<const float> values,
                                                std::vector<std::byte>& samples) {
  samples.resize(values.size() * sizeof(Number));
  const auto numbers = bytes_as<Number>(std::span(samples));
  const auto [low, high] = volume_->storage.window;
  const double greatest = volume_->storage.greatest();
  const double gain = greatest / (high - low);
  // A level of -1 stands for all below the window, NaN included, and one past the greatest for all above.
  const auto level_of = [=](float value) {
    const double level = (value - low) * gain + 0.5;
    return static_cast<int>(level >= 0 ? std::min(level, greatest + 1) : -1);
  };
  const auto top = static_cast<int>(greatest);
  for (std::size_t n = 0; n < values.size(); ++n)
    numbers[n] = static_cast<Number>(std::clamp(level_of(values[n]), 0, top));
  Number least = numbers.front();
  Number most = least;
  for (const Number number : numbers)
    std::tie(least, most) = std::pair(std::min(least, number), std::max(most, number));
  const Index below = least == 0 ? std::ranges::count(values, -1, level_of) : 0;
  const Index above = most == top ? std::ranges::count(values, top + 1, level_of) : 0;

  const std::scoped_lock lock(mutex_);
  storage_.least_level = std::min<Index>(storage_.least_level, least);
  storage_.greatest_level = std::max<Index>(storage_.greatest_level, most);
  storage_.clipped_below += below;
  storage_.clipped_above += above;
  return samples;
}

void FormatSink::write(Index slice, std::span<const float> voxels, SliceBuffers& buffers,
                       const std::stop_token& stop) {
  std::span samples = std::as_bytes(voxels);
  if (volume_->storage.type == VoxelType::uint16) samples = quantize<std::uint16_t>(voxels, buffers.samples);
  if (volume_->storage.type == VoxelType::uint8) samples = quantize<std::uint8_t>(voxels, buffers.samples);
  write_slice({slice, samples, &buffers.deflater, &buffers.scratch, stop});
  const std::scoped_lock lock(mutex_);
  ++written_;
}

void FormatSink::in_turn(const StoredSlice& slice, const std::function<void()>& append) {
  turns_.wait_for(slice.index, slice.stop);
  append();
  turns_.increment();
}

Storage FormatSink::finish() {
  if (written_ != volume_->grid.size[2])
    throw Error("{} has {} of its {} slices", volume_->name.path().string(), written_, volume_->grid.size[2]);
  close();
  return storage_;
}

}  // namespace recon::io
