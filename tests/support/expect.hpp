#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "recon/core/error.hpp"
#include "recon/core/vec3.hpp"

namespace recon::test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Returns the message of the error that `action` throws. Another type of error fails the test.
template <class Expected = InputError>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  ADD_FAILURE() << "no error was thrown";
  return "";
}

inline ::testing::AssertionResult near(Vec3 found, Vec3 wanted, double tolerance = 1e-9) {
  if (norm(found - wanted) <= tolerance) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << fmt::format("({}, {}, {}) is not ({}, {}, {})", found.x, found.y,
                                                      found.z, wanted.x, wanted.y, wanted.z);
}

}  // namespace recon::test
