#include "io/volumes/pending_volume.hpp"

#include "io/system/file_swap.hpp"
#include "io/volumes/gzip_stream.hpp"
#include "io/volumes/nrrd_writer.hpp"
#include "io/volumes/writers.hpp"

namespace recon::io {
namespace {

void refuse_shared_data(const VolumeName& name) {
  for (const char* extension : {".nhdr", ".mhd", ".vgi"}) {
    const VolumeName other(std::filesystem::path(name.path()).replace_extension(extension), false);
    if (other.format() != name.format() && other.data_file() == name.data_file() &&
        other.existing_files().size() == 2)
      throw InputError("{} holds the voxels of {}. Delete both, or choose another name",
                       name.data_file().string(), other.path().string());
  }
}

}  // namespace

PendingVolume::PendingVolume(const std::filesystem::path& path, const OutputSettings& output, bool replace)
    : name_(path, output.compress), output_(output) {
  output.check();
  output_.format = name_.format();
  output_.compress = name_.compressed();
  if (name_.format() == VolumeFormat::dicom) {
    if (output.type == VoxelType::uint8)
      throw InputError("a DICOM CT series has 16 bits, so output.type cannot be \"uint8\"");
    output_.type = VoxelType::uint16;
  }
  if (output.compress && !output_.compress)
    warnings_.emplace_back(
        "output.compress has no effect: it is for NRRD and TIFF, and NIfTI is compressed if it is called "
        ".nii.gz");
  if (!output.window.automatic && output_.type == VoxelType::float32)
    warnings_.emplace_back(R"(output.window has no effect unless output.type is "uint16" or "uint8")");
  FileSwap::recover(name_.path());
  if (name_.is_series()) {
    series_.emplace(name_, replace);
    return;
  }
  file_.emplace(name_.path(), replace);
  if (name_.data_file().empty()) return;
  refuse_shared_data(name_);
  data_.emplace(name_.data_file(), replace);
}

void PendingVolume::require_room(const VolumeGrid& grid, const PendingFile& beside) const {
  constexpr Index kLongestShortEdge = 32767;
  if ((name_.format() == VolumeFormat::nifti || name_.format() == VolumeFormat::dicom) &&
      std::ranges::max(grid.size) > kLongestShortEdge)
    throw InputError("{} can hold at most {} voxels along an edge. Write NRRD instead", name_.path().string(),
                     kLongestShortEdge);
  // How well it packs is not known beforehand.
  const Index bytes = name_.compressed() ? 0 : grid.voxels() * voxel_bytes(output_.type);
  beside.require_room(beside.size() + bytes,
                      beside.size() > 0 ? "the volume, with its working copy," : "the volume");
}

Index PendingVolume::working_bytes(const VolumeGrid& grid) const {
  const Index copies = name_.format() == VolumeFormat::dicom ? 5 : 2;
  return grid.slice_voxels() * (kFloatBytes + copies * voxel_bytes(output_.type)) + kMiB;
}

std::string PendingVolume::header_for(const StoredVolume& volume, const PendingFile& file) const {
  using enum VolumeFormat;
  if (name_.format() == nifti) return nifti_header(volume);
  if (name_.format() == vgi) return vgi_header(volume, name_);
  if (name_.format() == mha || name_.format() == mhd) return meta_image_header(volume, name_, file);
  return nrrd_header(volume.grid(), volume.fields(),
                     {output_.type, output_.compress, name_.data_file().filename().string()});
}

void PendingVolume::write_plain(StoredVolume& volume, PendingFile& file) {
  const std::string header = header_for(volume, file);
  const bool packs_header = output_.compress && name_.format() == VolumeFormat::nifti;
  if (!packs_header) file.write_text(header);
  PendingFile& data = data_ ? *data_ : file;
  Index offset = data_ || packs_header ? 0 : std::ssize(header);
  std::optional<GzipStream> gzip;
  if (output_.compress) gzip.emplace(data, offset);
  const auto append = [&](std::span<const std::byte> bytes) {
    gzip ? gzip->append(bytes) : data.write(offset, bytes);
    offset += std::ssize(bytes);
  };
  if (packs_header) append(std::as_bytes(std::span(header)));
  for (Index k = 0; k < slices_; ++k) append(volume.slice(k));
  if (gzip) gzip->finish();
}

void PendingVolume::write_series(StoredVolume& volume, const PendingSeries& series) {
  const std::string study_time = name_.format() == VolumeFormat::dicom ? dicom_study_time(volume) : "";
  for (Index k = 0; k < slices_; ++k) {
    if (name_.format() == VolumeFormat::dicom) {
      series.write(k, dicom_slice(volume, k, name_, study_time));
    } else {
      write_tiff_pages(volume, {k, k + 1}, name_, series.working_path(k));
    }
  }
}

Storage PendingVolume::write(const VolumeSource& source, const std::function<void(double)>& step) {
  slices_ = source.grid.size[2];
  StoredVolume volume(source, output_, step);
  if (series_) write_series(volume, *series_);
  if (file_ && name_.format() == VolumeFormat::tiff) {
    write_tiff_pages(volume, source.grid.slices(), name_, file_->working_path());
  } else if (file_) {
    write_plain(volume, *file_);
  }
  return volume.storage();
}

void PendingVolume::prepare() {
  if (series_) series_->prepare(slices_);
  if (data_) data_->prepare();
  if (file_) file_->prepare();
}

void PendingVolume::publish() {
  prepare();
  if (series_) {
    series_->publish(slices_);
  } else if (file_ && data_) {
    FileSwap swap(name_.path());
    refuse_shared_data(name_);
    data_->join(swap);
    file_->join(swap);
    swap.commit(name_.existing_files());
  } else if (file_) {
    file_->publish();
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
