#pragma once

#include "app/core/team/member.hpp"
#include "io/mpi/link.hpp"

namespace recon::app {

/// The workers of a job, as the process that leads it sees them. Its own come first.
class Team {
 public:
  /// With a link, there is one worker here and one in each other rank, which is asked for it.
  Team(std::vector<std::unique_ptr<Backend>> own, const Resources& resources, Warnings& warnings,
       mpi::Link* link = nullptr, const std::stop_token& stop = {});
  /// `device` is as --device takes it.
  static Team choose(std::string_view device, const Resources& resources, Warnings& warnings,
                     mpi::Link* link = nullptr, const std::stop_token& stop = {});

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] Index size() const { return std::ssize(members_); }
  [[nodiscard]] Index own_size() const { return std::ssize(own_); }
  /// Null outside an MPI launch.
  [[nodiscard]] mpi::Link* link() const { return link_; }

  /// These two are for its own workers.
  [[nodiscard]] const Backend& backend(Index worker = 0) const { return *own_[worker]; }
  [[nodiscard]] Budget budget(Index worker = 0) const;

  [[nodiscard]] Index portion_depth(Index slices) const;

 private:
  std::vector<std::unique_ptr<Backend>> own_;
  Resources resources_;
  mpi::Link* link_;
  std::vector<Member> members_;
};

}  // namespace recon::app
