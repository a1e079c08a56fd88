#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace recon {

/// Returns the quantile of the finite values, or 0 if there are none.
template <class Value>
Value quantile(std::vector<Value> values, double share) {
  std::erase_if(values, [](Value value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

template <class Value>
Value median(std::vector<Value> values) {
  return quantile(std::move(values), 0.5);
}

/// Estimates the standard deviation of normal noise about 0, unmoved by a minority of large values.
template <class Value>
Value robust_deviation(std::vector<Value> values) {
  for (Value& value : values) value = std::abs(value);
  return static_cast<Value>(1.4826) * median(std::move(values));
}

}  // namespace recon
