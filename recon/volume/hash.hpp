#pragma once

#include <array>
#include <span>
#include <string>

#include "recon/core/site.hpp"

namespace recon {

/// A digest is XXH3-128 in its canonical, big-endian form.
using Digest = std::array<unsigned char, 16>;

Digest digest_of(std::span<const std::byte> bytes);
std::string hex_text(const Digest& digest);

Digest slice_digest(std::span<const float> voxels);
/// Gives the same for each of some slices at a site. Only the last kilobyte of each goes to the host.
std::vector<Digest> slice_digests(const Site& site, std::span<const float> voxels, Index slices);

/// Returns XXH3-128 over the digests of the slices in order, as 32 hexadecimal digits. Throws ResultError if
/// one is all zeros, which stands for a slice that never came.
std::string volume_hash(std::span<const Digest> slices);

}  // namespace recon
