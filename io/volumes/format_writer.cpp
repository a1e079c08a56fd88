#include "io/volumes/format_writer.hpp"

namespace recon::io {

FormatWriter::FormatWriter(StoredVolume volume, VolumeFiles& files, Awaits awaits, const Context& context)
    : volume_(std::move(volume)),
      files_(&files),
      awaits_(awaits),
      memory_bytes_(context.spare_bytes()),
      slice_bytes_(volume_.grid.slice_voxels() * kFloatBytes),
      thread_bytes_(least_bytes(volume_.name, volume_.storage.type, volume_.grid) - slice_bytes_),
      slabs_in_order_(context.workers.size() < 2 && context.cluster == nullptr),
      copying_(context.threads),
      tasks_(context.stop) {}

FormatWriter::~FormatWriter() {
  tasks_.guard([] { throw Cancelled(); });
}

Index FormatWriter::least_bytes(const VolumeName& name, VoxelType type, const VolumeGrid& grid) {
  // One slice is in the queue, and a thread may have read another from the disk.
  const VolumeFormat& format = name.format();
  return grid.slice_voxels() * (2 * kFloatBytes + format.slice_copies * voxel_bytes(type)) + kMiB +
         (format.more_bytes != nullptr ? format.more_bytes(grid, type) : 0);
}

Index FormatWriter::use_spare(Index bytes) {
  const Index slices = volume_.grid.size[2];
  const bool waits = awaits_ != Awaits::nothing;
  const Index more_threads =
      waits ? 0 : std::min<Index>({copying_.count() - 1, slices - 1, bytes / (thread_bytes_ + slice_bytes_)});
  const Index depth = 2 * more_threads + 4;
  const Index capacity = std::min({1 + (bytes - more_threads * thread_bytes_) / slice_bytes_, slices,
                                   waits || !slabs_in_order_ ? slices : depth});
  if (waits && capacity < slices) {
    PendingFile(volume_.name.path(), true)
        .require_room((slices - capacity) * slice_bytes_ + volume_.least_file_bytes(),
                      "the volume, with its working copy,");
  }
  queue_ = std::make_unique<SliceQueue>(volume_.name.path(), volume_.grid, capacity);
  if (!waits) {
    queue_->start_flowing(depth);
    add_threads(1 + more_threads);
  }
  return more_threads * thread_bytes_ + (capacity - 1) * slice_bytes_;
}

void FormatWriter::add_threads(Index count) {
  if (!format_) format_ = volume_.name.format().open(volume_, *files_);
  while (std::ssize(threads_) < count)
    threads_.emplace_back([this] { tasks_.guard([this] { write_slices(); }); });
}

void FormatWriter::write_slices() {
  SliceBuffers buffers;
  std::vector<float> from_disk;
  for (Index slice = next_slice_++; slice < volume_.grid.size[2]; slice = next_slice_++) {
    const auto write = [&](std::span<const float> voxels) {
      format_->write(slice, voxels, buffers, tasks_.stop());
    };
    queue_->take(slice, from_disk, write, tasks_.stop());
    slices_written_.increment();
  }
}

void FormatWriter::guard(const std::function<void()>& task) {
  tasks_.guard([&] {
    task();
    throw_if_stopped(tasks_.stop());
  });
  if (!tasks_.stop().stop_requested()) return;
  threads_.clear();
  tasks_.rethrow();
  throw Cancelled();
}

void FormatWriter::write(Range slices, std::span<const float> voxels) {
  guard([&] { queue_->put(slices, voxels, copying_, tasks_.stop()); });
}

Storage FormatWriter::finish(Json provenance, const Statistics& values,
                             const std::function<void(double)>& step) {
  const Index slices = volume_.grid.size[2];
  if (const Index missing = queue_->missing_slices(); missing > 0)
    throw Error("{} lacks {} of its {} slices", volume_.name.path().string(), missing, slices);
  if (awaits_ != Awaits::nothing) volume_.provenance = provenance;
  if (awaits_ == Awaits::window) volume_.fit_window(values);
  guard([&] {
    const Index fitting = (memory_bytes_ - queue_->used_bytes()) / thread_bytes_;
    add_threads(std::clamp<Index>(fitting, 1, std::min<Index>(copying_.count(), slices)));
    for (Index done = 1; done <= slices; ++done) {
      slices_written_.wait_for(done, tasks_.stop());
      step(static_cast<double>(done) / static_cast<double>(slices));
    }
  });
  threads_.clear();
  volume_.provenance = std::move(provenance);
  return format_->finish();
}

}  // namespace recon::io
