#pragma once

#include <span>

namespace recon::cpu {

/// Adds an offset to each line integral, and then applies without_scatter().
void remove_scatter_from_row(std::span<float> integrals, float offset, std::span<const float> scatter);

}  // namespace recon::cpu
