#include "io/volumes/pending_volume.hpp"

#include "io/system/file_swap.hpp"
#include "recon/volume/statistics.hpp"

namespace recon::io {
namespace {

void refuse_shared_data(const VolumeName& name) {
  for (const VolumeFormat* format : volume_formats()) {
    if (format->layout != FileLayout::detached || format == &name.format()) continue;
    const VolumeName other(std::filesystem::path(name.path()).replace_extension(*format->endings.begin()),
                           false);
    if (other.data_file() == name.data_file() && other.existing_files().size() == 2)
      throw InputError("{} holds the voxels of {}. Delete both, or choose another name",
                       name.data_file().string(), other.path().string());
  }
}

std::string compression_warning() {
  std::string text =
      "output.compress has no effect: it is for " +
      list_endings([](const VolumeFormat& format) { return format.compression == Compression::by_setting; });
  for (const VolumeFormat* format : volume_formats()) {
    if (format->compression == Compression::by_name)
      text += fmt::format(", and {} is compressed if it is called {}.gz", format->label,
                          *format->endings.begin());
  }
  return text;
}

}  // namespace

PendingVolume::PendingVolume(const std::filesystem::path& path, const OutputSettings& output, bool replace)
    : name_(path, output.compress), output_(output) {
  output.check();
  output_.format = name_.format_id();
  output_.compress = name_.compressed();
  output_.type = name_.format().only_type.value_or(output.type);
  if (output.type != output_.type && output.type != VoxelType::float32)
    throw InputError("a {} has {} bits, so output.type cannot be \"{}\"", name_.format().label,
                     8 * voxel_bytes(output_.type),
                     words_for(output.type)[static_cast<std::size_t>(output.type)]);
  if (output.compress && !output_.compress) warnings_.push_back(compression_warning());
  if (!output.window.automatic && output_.type == VoxelType::float32)
    warnings_.emplace_back(R"(output.window has no effect unless output.type is "uint16" or "uint8")");
  FileSwap::recover(name_.path());
  if (name_.is_series()) {
    files_.series = std::make_unique<PendingSeries>(name_, replace);
    return;
  }
  if (name_.format().layout == FileLayout::folder) {
    files_.folder = std::make_unique<PendingFolder>(name_, replace);
    return;
  }
  files_.file = std::make_unique<PendingFile>(name_.path(), replace);
  if (name_.data_file().empty()) return;
  refuse_shared_data(name_);
  files_.data = std::make_unique<PendingFile>(name_.data_file(), replace);
}

bool PendingVolume::is_plain_nrrd() const {
  return std::string_view(name_.format().key) == "nrrd" && output_.type == VoxelType::float32 &&
         !output_.compress;
}

void PendingVolume::require_room(const VolumeGrid& grid, const PendingFile& beside) const {
  if (std::ranges::max(grid.size) > name_.format().longest_edge)
    throw InputError("{} can hold at most {} voxels along an edge. Write NRRD instead", name_.path().string(),
                     name_.format().longest_edge);
  beside.require_room(beside.size() + name_.least_file_bytes(grid.voxels(), output_.type),
                      beside.size() > 0 ? "the volume, with its working copy," : "the volume");
}

bool PendingVolume::fits_window() const {
  return output_.type != VoxelType::float32 ? output_.window.automatic : name_.format().states_range;
}

StoredVolume PendingVolume::describe(const VolumeSource& source) {
  slices_ = source.grid.size[2];
  return {name_,
          source.grid,
          source.fields,
          source.inputs,
          {output_.type, output_.window.value},
          output_.window.value};
}

std::unique_ptr<FormatWriter> PendingVolume::open(const VolumeSource& source, const Context& context) {
  using enum FormatWriter::Awaits;
  const auto awaits = name_.format().needs_hash ? hash : nothing;
  return std::make_unique<FormatWriter>(describe(source), files_, fits_window() ? window : awaits, context);
}

Storage PendingVolume::write(const VolumeSource& source, const Context& context,
                             const std::function<void(double)>& step) {
  StoredVolume volume = describe(source);
  const bool counts = fits_window() && source.values == nullptr;
  std::vector<float> slice(source.grid.slice_voxels());
  Index reads = 0;
  const auto read = [&](Index k) {
    source.read(k, slice);
    step(static_cast<double>(++reads) / static_cast<double>((counts ? 2 : 1) * slices_));
    return std::span(slice);
  };
  Statistics values = source.values != nullptr ? *source.values : Statistics{};
  for (Index k = 0; counts && k < slices_; ++k) values.add(read(k));
  if (fits_window()) volume.fit_window(values);

  Context own = context.reserving(std::ssize(slice) * kFloatBytes);
  own.workers.clear();
  own.cluster = nullptr;
  FormatWriter writer(std::move(volume), files_, FormatWriter::Awaits::nothing, own);
  writer.use_spare(std::max<Index>(own.spare_bytes() - writer.held_bytes(), 0));
  for (Index k = 0; k < slices_; ++k) writer.write({k, k + 1}, read(k));
  return writer.finish(source.fields, values, [&](double /*share*/) { step(1); });
}

void PendingVolume::prepare() {  // NOLINT(readability-make-member-function-const): it changes the files.
  if (files_.series) files_.series->prepare(slices_);
  if (files_.folder) files_.folder->prepare();
  if (files_.data) files_.data->prepare();
  if (files_.file) files_.file->prepare();
}

void PendingVolume::publish() {
  if (files_.series) {
    files_.series->publish(slices_);
  } else if (files_.folder) {
    files_.folder->publish();
  } else if (files_.data) {
    prepare();
    FileSwap swap(name_.path());
    refuse_shared_data(name_);
    files_.data->join(swap);
    files_.file->join(swap);
    swap.commit(name_.existing_files());
  } else {
    files_.file->publish();
  }
}

std::string clipping_warning(const Storage& storage, const VolumeGrid& grid) {
  if (const Index used = storage.levels_used();
      storage.whole_numbers() && static_cast<double>(used * used) < storage.greatest())
    return fmt::format("output.window is so far from the values that they span only {} of {:g} grey levels",
                       used, storage.greatest() + 1);
  // Noise in the air lies below most windows, but what lies above is the sample.
  const auto share = [&](Index voxels) {
    return 100 * static_cast<double>(voxels) / static_cast<double>(grid.voxels());
  };
  if (share(storage.clipped_above) < 0.1 && share(storage.clipped_below) < 75) return "";
  return fmt::format(
      "{:.2g}% of the voxels lie above output.window, and {:.2g}% below. They are stored as its ends",
      share(storage.clipped_above), share(storage.clipped_below));
}

}  // namespace recon::io
