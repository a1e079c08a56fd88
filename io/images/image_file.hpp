#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/system/limits.hpp"
#include "recon/core/sample_type.hpp"
#include "recon/core/site.hpp"
#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::io {

using recon::SampleType;

Index sample_bytes(SampleType type);

struct ImageLayout {
  ImageSize size;
  Index pages = 1;  ///< They are the views of a stack, or the slices of a volume.
  SampleType type = SampleType::uint16;
  Index channels = 1;
  bool compressed = false;
  bool sequential = false;  ///< SourceInfo explains these five.
  Index scratch_bytes = 0;
  Index resident_bytes = 0;
  Index band_rows = 0;
  Index band_bytes = 0;
  double slope = 1;  ///< A value is the stored sample times this, plus the intercept.
  double intercept = 0;
  double black = 0;                ///< SourceInfo explains it.
  std::optional<VolumeGrid> grid;  ///< Some formats place their voxels. The frame is left-posterior-superior.
  std::vector<std::pair<std::string, std::string>> fields;  ///< These are the header's keys and values.

  [[nodiscard]] bool scaled() const { return slope != 1 || intercept != 0; }
  /// Returns an empty text if there is no such field.
  [[nodiscard]] std::string field(std::string_view key) const;
  /// Tells whether recon wrote it in Hounsfield units.
  [[nodiscard]] bool hounsfield() const { return field("recon_unit") == "HU"; }
  /// Returns the unit that follows a value.
  [[nodiscard]] const char* unit_suffix() const { return hounsfield() ? " HU" : "/mm"; }
  /// These are as a detached header names them, relative to its folder. A name may be a pattern, which is no
  /// file.
  std::vector<std::string> data_files;
  std::string warning;

  /// The voxels have unit size if the format gives no grid.
  [[nodiscard]] VolumeGrid volume_grid() const;
  [[nodiscard]] Index row_bytes() const { return size.columns * channels * sample_bytes(type); }
  [[nodiscard]] Index page_bytes() const { return size.rows * row_bytes(); }
};

/// Reads a file of equal images. Every failure is an InputError that names it.
class ImageFile {
 public:
  virtual ~ImageFile() = default;

  [[nodiscard]] const ImageLayout& layout() const { return layout_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Gives samples that lie in another file the name of their header, which is the one that the user knows.
  static std::unique_ptr<ImageFile> with_header(std::filesystem::path header,
                                                std::unique_ptr<ImageFile> samples) {
    samples->path_ = std::move(header);
    return samples;
  }

  /// Reads whole rows as uint16, float or double; colour becomes the mean of red, green and blue. It may be
  /// called from several threads at once.
  template <class Value>
  void read(Index page, Range rows, std::span<Value> out) const;
  /// The samples lie here.
  [[nodiscard]] virtual Site home() const { return {}; }
  /// Works like read() for uint16 or float32, but `out` lies at home, and the work may still be queued there.
  virtual void read_at_home(Index page, Range rows, SampleType type, std::span<std::byte> out) const {
    type == SampleType::uint16 ? read(page, rows, bytes_as<std::uint16_t>(out))
                               : read(page, rows, bytes_as<float>(out));
  }

 protected:
  explicit ImageFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Throws if the sizes are absurd, so that no product of them can overflow.
  void set_layout(ImageLayout layout);

  /// Throws unless so many bytes, packed by at most this ratio, can be all its images.
  void require_stored(Index bytes, Index most_ratio) const {
    require_holds(path_, layout_.pages * layout_.page_bytes(), bytes, most_ratio);
  }

  /// Reads the samples as they are stored, in this machine's byte order.
  virtual void read_samples(Index page, Range rows, std::span<std::byte> out) const = 0;
  static void read_samples_of(const ImageFile& other, Index page, Range rows, std::span<std::byte> out) {
    other.read_samples(page, rows, out);
  }

 private:
  std::filesystem::path path_;
  ImageLayout layout_;
};

/// Reverses the bytes of each sample.
void swap_bytes(std::span<std::byte> samples, SampleType type);
/// Makes each whole number what its lower bits say alone, with their sign if the type has one.
void drop_top_bits(std::span<std::byte> samples, SampleType type, int bits);

/// Returns the grid that has its first voxel at `origin`, and these steps along x, y and z.
VolumeGrid grid_from_steps(const ImageLayout& layout, Vec3 origin, const std::array<Vec3, 3>& steps);

/// Says which images of a container are wanted. Early and late are before and after the middle projection.
enum class Role : std::uint8_t { projections, flats, early_flats, late_flats, darks };

/// Tells whether a file of this name holds its flats and darks beside its projections.
bool is_container(const std::filesystem::path& path);
bool is_hdf5_name(const std::filesystem::path& path);
bool is_named_as_image(const std::filesystem::path& path);

/// Lists the files other than itself in which a header has its pixels.
std::vector<std::filesystem::path> data_files_of(const std::filesystem::path& file);

/// Picks the reader by the file's first bytes, or failing that by its name.
/// If the file holds flats and darks too, only the frames of that role are opened.
std::unique_ptr<ImageFile> open_image_file(const std::filesystem::path& path, Role role = Role::projections);

}  // namespace recon::io
