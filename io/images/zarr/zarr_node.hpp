#pragma once

#include <nlohmann/json.hpp>

#include "io/images/zarr/zarr_paths.hpp"
#include "io/text/json.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

/// Holds the metadata of a Zarr array or group, of version 2 or 3.
struct ZarrNode {
  /// Throws InputError if the folder has none, or they are damaged.
  explicit ZarrNode(std::filesystem::path path);

  [[nodiscard]] bool is_array() const { return metadata.contains("shape"); }
  /// Returns OME's list of images, or null.
  [[nodiscard]] Json multiscales() const;

  /// Calls a function that picks the metadata apart, and turns what the JSON library throws into an error
  /// that names the folder.
  template <class Function>
  auto interpret(const Function& function) const {
    try {
      return function();
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      throw InputError("the metadata of {} are damaged: {}", folder.string(),
                       what.substr(what.find(' ') + 1));
    }
  }

  std::filesystem::path folder;
  std::filesystem::path metadata_file;
  int version = 2;
  Json metadata;
  Json attributes = Json::object();
  /// The metadata are laid out to the byte as recon does it, and other programs do not. Their attributes say
  /// nothing of that, since they get copied.
  bool spelt_by_recon = false;
};

}  // namespace recon::io
