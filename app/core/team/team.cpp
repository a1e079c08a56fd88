#include "app/core/team/team.hpp"

#include "app/core/team/followers.hpp"
#include "recon/pipeline/dealer.hpp"

namespace recon::app {

Team::Team(std::vector<std::unique_ptr<Backend>> own, const Resources& resources, Warnings& warnings,
           mpi::Link* link, const std::stop_token& stop)
    : own_(std::move(own)), resources_(resources), link_(link) {
  for (const auto& backend : own_) members_.push_back(Member::of(*backend, resources));
  if (link != nullptr) std::ranges::move(ask_for_members(*link, warnings, stop), back_inserter(members_));
  std::ranges::move(team_warnings(members_), back_inserter(warnings));
}

Team Team::choose(std::string_view device, const Resources& resources, Warnings& warnings, mpi::Link* link,
                  const std::stop_token& stop) {
  if (link == nullptr) return {choose_backends(device, warnings), resources, warnings};
  std::vector<std::unique_ptr<Backend>> own;
  own.push_back(choose_rank_backend(device, link->rank_on_node(), warnings));
  Team team(std::move(own), resources, warnings, link, stop);
  const std::string& node = team.members().front().node;
  const Index ranks = std::ranges::count(team.members(), node, &Member::node);
  if (const Index devices = std::ssize(devices_for_ranks(device)); ranks < devices)
    warnings.push_back(fmt::format("only {} of the {} devices of {} are used. Start one rank for each", ranks,
                                   devices, node));
  return team;
}

Budget Team::budget(Index worker) const {
  return budget_for(resources_, backend(worker), share_of(members_[worker], members_));
}

Index Team::portion_depth(Index slices) const {
  return recon::portion_depth(slices, size(), std::ranges::max(members_, {}, &Member::granule).granule,
                              std::ranges::max(members_, {}, &Member::alignment).alignment);
}

}  // namespace recon::app
