#pragma once

#include "io/images/image_file.hpp"

namespace recon::io {

/// Describes images, or the slices of a volume, in a caller's memory.
struct Array {
  const std::byte* first = nullptr;
  SampleType type = SampleType::float32;
  std::array<Index, 3> shape{};    ///< The axes are pages, rows and columns.
  std::array<Index, 3> strides{};  ///< They are in bytes, and of either sign.
  std::optional<VolumeGrid> grid;
  std::shared_ptr<const void> owner;
  bool hounsfield = false;
  Site home{};  // NOLINT(readability-redundant-member-init): spares callers a warning
};

/// Reads it as it would a file that is called `name`, and copies nothing beforehand.
std::unique_ptr<ImageFile> open_array(const std::filesystem::path& name, Array array);

}  // namespace recon::io
