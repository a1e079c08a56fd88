#pragma once

// These let the engine's plain values travel to another process, or into a file.

#include <nlohmann/json.hpp>

#include "io/text/json.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/projections/mends.hpp"

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(recon::io::Json& json, const std::optional<Value>& value) {
    json = value ? recon::io::Json(*value) : recon::io::Json();
  }
  static void from_json(const recon::io::Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
  }
};

namespace recon {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec3, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageSize, columns, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VolumeGrid, size, voxel_mm, center_mm, axes, masked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mends, defects, bad_flats, bad_late_flats, bad_darks, air_levels)

}  // namespace recon
