#include "io/system/child_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "io/system/command.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

bool receive_all(const Descriptor& socket, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = recv(socket.get(), bytes.data(), bytes.size(), MSG_WAITALL);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

}  // namespace

Channel Channel::to_parent() { return Channel(Descriptor(dup(STDIN_FILENO))); }

void Channel::send(std::span<const std::byte> message) const {
  const std::array length{message.size()};
  for (std::span<const std::byte> rest :
       {std::span<const std::byte>(std::as_bytes(std::span(length))), message}) {
    while (!rest.empty()) {
      const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return;
      rest = rest.subspan(std::max<ssize_t>(count, 0));
    }
  }
}

std::optional<std::vector<std::byte>> Channel::receive(const std::stop_token& stop) const {
  constexpr int kMsBetweenLooks = 5;
  for (pollfd awaited{socket_.get(), POLLIN, 0}; poll(&awaited, 1, kMsBetweenLooks) <= 0;)
    throw_if_stopped(stop);
  std::size_t length = 0;
  if (!receive_all(socket_, std::as_writable_bytes(std::span(&length, 1)))) return std::nullopt;
  std::vector<std::byte> message(length);
  if (!receive_all(socket_, message)) return std::nullopt;
  return message;
}

ChildProcess::ChildProcess(const std::string& program, const std::vector<std::string>& arguments) {
  const Command command(program, arguments);
  std::array<int, 2> ends{-1, -1};
  id_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (id_ == 0) {
    dup2(ends[1], STDIN_FILENO);
    command.replace_child();
    _exit(1);
  }
  const Descriptor childs_end(ends[1]);
  channel_ = Channel(Descriptor(ends[0]));
  if (id_ < 0) throw ResourceError("cannot start {}: {}", program, last_system_error());
}

ChildProcess::~ChildProcess() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

}  // namespace recon::io
