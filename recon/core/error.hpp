#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

namespace recon {

/// This is the root of all that the engine throws. The message is written for the user.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> message, Args&&... arguments)
      : std::runtime_error(fmt::format(message, std::forward<Args>(arguments)...)) {}
};

/// A setting, an option or an input file is wrong.
class InputError : public Error {
  using Error::Error;
};

/// The machine lacks memory or disk space, or a write failed.
class ResourceError : public Error {
  using Error::Error;
};

/// A GPU is missing, or a call to it failed.
class DeviceError : public Error {
  using Error::Error;
};

/// The volume came out empty, incomplete or not finite.
class ResultError : public Error {
  using Error::Error;
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

/// Returns a message for the user, whoever threw the error.
inline std::string message_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr
             ? "out of memory. Give a lower --memory-limit, or free some memory"
             : error.what();
}

using Warnings = std::vector<std::string>;

}  // namespace recon
