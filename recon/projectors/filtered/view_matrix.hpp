#pragma once

namespace recon {

/// Takes a voxel to the upright detector. With (x, y, z) its indices counted from the middle of the grid:
///
///   w = wx x + wy y + w0                       its depth, in units of the source's distance from the axis
///   u = (ux x + uy y + u0) / w + middle column
///   v = (vx x + vy y + vz z + v0) / w + middle row
///
/// The voxel receives the filtered value there, times 1 / w^2. Along z only v changes, and it rises.
struct ViewMatrix {
  float ux, uy, u0;
  float vx, vy, vz, v0;
  float wx, wy, w0;
};

/// A voxel nearer to the plane of the source than this, or behind it, receives nothing from the view.
inline constexpr float kLeastDepth = 1e-3F;

/// Back-projection may touch this many rows to each side of a position: one to interpolate, one for rounding.
inline constexpr int kBackprojectRows = 2;

}  // namespace recon
