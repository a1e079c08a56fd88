#pragma once

#include <typeindex>

#include "gpu/runtime/launch.hpp"

namespace recon::gpu {

inline constexpr const char* kCallersArray = "work on an array";

/// `step` points to an image step of that type. Returns false if there is no kernel for it.
[[nodiscard]] bool launch_image_step(const Launcher& launcher, std::type_index type, const void* step,
                                     Index rows, Index columns);

}  // namespace recon::gpu
