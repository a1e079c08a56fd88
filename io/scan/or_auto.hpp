#pragma once

namespace recon::io {

/// A value that may also be left to be measured.
template <class Value>
struct OrAuto {
  Value value{};
  bool automatic = false;
};

}  // namespace recon::io
