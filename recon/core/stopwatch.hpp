#pragma once

#include <chrono>
#include <string>

namespace recon {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Returns a text such as "3.2 s" or "1 h 05 min".
std::string format_duration(double seconds);

}  // namespace recon
