#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <vector>

#include "io/system/input_file.hpp"

namespace recon::io {

/// Carries whole messages over a socket. One thread may send while another receives.
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}
  /// Gives a child its end of the channel.
  static Channel to_parent();

  /// If the other end has gone, the next receive() tells.
  void send(std::span<const std::byte> message) const;
  /// Returns nothing if the other end has gone. Throws Cancelled if it is stopped before a message begins.
  [[nodiscard]] std::optional<std::vector<std::byte>> receive(const std::stop_token& stop) const;

 private:
  Descriptor socket_;
};

/// Runs a program that has a channel for its standard input. It is killed with this object, and ends with the
/// thread that made it.
class ChildProcess {
 public:
  ChildProcess(const std::string& program, const std::vector<std::string>& arguments);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  [[nodiscard]] const Channel& channel() const { return channel_; }

 private:
  Channel channel_;
  pid_t id_ = 0;
};

}  // namespace recon::io
