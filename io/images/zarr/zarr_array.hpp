#pragma once

#include <mutex>
#include <set>

#include "io/images/zarr/zarr_codecs.hpp"
#include "io/images/zarr/zarr_samples.hpp"
#include "io/system/input_file.hpp"

namespace recon::io {

/// Reads the chunks of a Zarr array with any number of axes. Several threads may read at once, and every
/// failure is an InputError that names a file.
class ZarrArray {
 public:
  using Indices = std::vector<Index>;

  /// A reading thread keeps this from one chunk to the next.
  struct Buffers {
    std::vector<std::byte> stored;
    std::unique_ptr<std::byte[]> samples;  // NOLINT(modernize-avoid-c-arrays): a vector would touch all of it
  };

  /// A chunk lasts until its buffers are used again.
  struct Chunk {
    const std::byte* samples;
    const Indices* strides;  ///< They are in bytes.
    bool big_endian;
  };

  /// Unless it `may_be_sparse`, a missing chunk is an error.
  ZarrArray(const ZarrNode& node, bool may_be_sparse);

  [[nodiscard]] const Indices& shape() const { return shape_; }
  /// In a sharded array, these are the chunks inside the shards.
  [[nodiscard]] const Indices& chunk_shape() const { return chunk_; }
  [[nodiscard]] Index chunk_bytes() const { return chunk_bytes_; }
  [[nodiscard]] const ZarrType& type() const { return *type_; }
  [[nodiscard]] bool is_packed() const { return codecs_.packing != ZarrCodecs::Packing::none; }

  /// `place` counts chunks along each axis.
  [[nodiscard]] Chunk read(const Indices& place, Buffers& buffers) const;
  /// Returns the file of a chunk or a shard that is not there, or an empty path.
  [[nodiscard]] std::filesystem::path first_missing_file() const;
  /// Throws if the array has been replaced or removed since it was opened.
  void require_unchanged() const;

 private:
  void describe_version_2(const Json& metadata);
  void describe_version_3(const Json& metadata);
  void take_shards(const Json& configuration);
  void check_sizes();
  [[nodiscard]] std::filesystem::path file_of(const Indices& place) const;
  /// Returns the bytes of a shard that hold a chunk, or nothing if it is not there.
  [[nodiscard]] std::optional<Range> find_in_shard(const InputFile& shard, const std::filesystem::path& path,
                                                   const Indices& place) const;

  std::filesystem::path folder_;
  std::filesystem::path metadata_file_;
  std::string stamp_;
  bool may_be_sparse_;
  const ZarrType* type_ = nullptr;
  std::array<std::byte, 8> fill_{};
  Indices shape_;
  Indices chunk_;
  Indices file_shape_;  // This is the shape of a shard, or else of a chunk.
  Indices axis_order_;  // A chunk has its axes in this order, with the fastest last.
  Indices strides_;
  Indices no_strides_;
  Index chunk_bytes_ = 0;
  bool big_endian_ = false;
  ZarrCodecs codecs_;
  std::string separator_ = ".";
  bool keys_begin_with_c_ = false;
  bool sharded_ = false;
  bool index_comes_first_ = false;
  bool index_has_checksum_ = false;
  mutable std::mutex mutex_;
  mutable std::set<std::filesystem::path> checked_shards_;
};

}  // namespace recon::io
