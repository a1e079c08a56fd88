#pragma once

#include <cstdint>

namespace recon::gui {

/// The tools from `ruler` on are in the order of app::Marking::Kind.
enum class Tool : std::uint8_t {
  crosshair,
  contrast,
  turn,
  clip,
  ruler,
  angle,
  profile,
  circle,
  box,
  sphere
};

}  // namespace recon::gui
