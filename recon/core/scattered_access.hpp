#pragma once

#include <span>

namespace recon {

/// The kernel reads up to megabytes round each page of a mapped file that is touched. While this lasts, it
/// reads only what is touched or asked for.
class ScatteredAccess {
 public:
  explicit ScatteredAccess(std::span<float> mapping);
  ~ScatteredAccess();
  ScatteredAccess(const ScatteredAccess&) = delete;
  ScatteredAccess& operator=(const ScatteredAccess&) = delete;

  /// Begins to read a part of the mapping, and does not wait for it.
  static void ask_for(std::span<float> part);

 private:
  std::span<float> mapping_;
};

}  // namespace recon
