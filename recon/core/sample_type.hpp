#pragma once

#include <cstdint>

#include "recon/core/host_device.hpp"

namespace recon {

/// Tables of other libraries' types, and of their names, have this order too.
enum class SampleType : std::uint8_t { uint8, int8, uint16, int16, uint32, int32, float32, float64 };

/// Calls `function` with a value of the C++ type that stands for `type`.
template <class Function>
RECON_HOST_DEVICE decltype(auto) with_sample_type(SampleType type, const Function& function) {
  switch (type) {
    case SampleType::uint8:
      return function(std::uint8_t{});
    case SampleType::int8:
      return function(std::int8_t{});
    case SampleType::uint16:
      return function(std::uint16_t{});
    case SampleType::int16:
      return function(std::int16_t{});
    case SampleType::uint32:
      return function(std::uint32_t{});
    case SampleType::int32:
      return function(std::int32_t{});
    case SampleType::float32:
      return function(float{});
    case SampleType::float64:
      break;
  }
  return function(double{});
}

}  // namespace recon
