#include "recon/core/stopwatch.hpp"

#include <fmt/format.h>

#include <cmath>

namespace recon {

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (seconds < 10) return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : 1);
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace recon
