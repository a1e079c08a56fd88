#include "app/core/team/followers.hpp"

#include "app/core/output/record.hpp"
#include "app/core/team/messages.hpp"

namespace recon::app {
namespace {

Message hear_follower(mpi::Link& link, const std::stop_token& stop) {
  std::optional<Message> message = hear(link, stop);
  if (!message) throw ResourceError("a rank has left before the job was done");
  return std::move(*message);
}

}  // namespace

std::vector<Member> ask_for_members(mpi::Link& link, Warnings& warnings, const std::stop_token& stop) {
  const std::string build = link.size() > 1 ? build_digest() : "";
  for (int rank = 1; rank < link.size(); ++rank) tell(link, rank, Say::introduce, build);
  std::vector<Message> answers(link.size() - 1);
  for (int rank = 1; rank < link.size(); ++rank) {
    Message answer = hear_follower(link, stop);
    answers.at(answer.from - 1) = std::move(answer);
  }
  std::vector<Member> members;
  Warnings heard = warnings;
  for (const Message& answer : answers) {
    if (answer.what == Say::failed) throw_failure(answer);
    const Member& member = members.emplace_back(unpack_member(answer.body.at("member")));
    for (const std::string& warning : answer.body.at("warnings").get<Warnings>()) {
      if (std::ranges::count(heard, warning) > 0) continue;
      heard.push_back(warning);
      warnings.push_back(fmt::format("rank {} on {}: {}", member.rank, member.node, warning));
    }
  }
  return members;
}

Followers::Followers(const Team& team, ComparingSink* comparison, std::stop_token stop)
    : team_(&team), link_(team.link()), comparison_(comparison), stop_(std::move(stop)) {}

Followers::~Followers() {
  try {
    if (stop_.stop_requested()) return;  // the link is about to be abandoned
    link_->watch(true);
    for (const int rank : at_work_) tell(*link_, rank, Say::recall);
    while (!at_work_.empty()) {
      const Message message = hear_follower(*link_, stop_);
      if (message.what == Say::done || message.what == Say::failed) at_work_.erase(message.from);
    }
  } catch (...) {
    link_->abandon("has given up");
  }
  link_->watch(false);
}

void Followers::brief(Order order) {
  const std::vector<Member>& members = team_->members();
  order.compares = comparison_ != nullptr;
  for (int rank = 1; rank < link_->size(); ++rank) {
    order.share = share_of(members[rank], members);
    tell(*link_, rank, Say::order, pack(order));
    at_work_.insert(rank);
  }
  for (int rank = 1; rank < link_->size(); ++rank) next_message(stop_);
}

void Followers::direct(const Survey& survey, Ledger& ledger, const std::stop_token& stop) {
  link_->watch(true);
  for (const int rank : at_work_) tell(*link_, rank, Say::survey, pack(survey));
  for (const std::vector<float>* map : survey.maps.all())
    link_->broadcast(std::as_bytes(std::span(*map)), stop_);
  while (!at_work_.empty()) {
    const auto [rank, what, body] = next_message(stop);
    const Supply supply = ledger.supply_for(rank);
    if (what == Say::ask) tell(*link_, rank, Say::portion, pack_plain(supply.next(stop)));
    if (what == Say::advanced) supply.advanced(body.get<double>());
    if (what == Say::written)
      supply.written(unpack_plain<Range>(body.at(0)), unpack_list<Digest>(body.at(1)));
    if (what != Say::done) continue;
    WorkTotals totals = unpack_totals(body.at("totals"));
    supply.advanced(static_cast<double>(totals.slices));
    ledger.finish(rank, std::move(totals));
    if (comparison_ != nullptr) comparison_->adopt(unpack_list<Difference>(body.at("differences")));
  }
}

Message Followers::next_message(const std::stop_token& stop) {
  Message message = hear_follower(*link_, stop);
  if (message.what == Say::done || message.what == Say::failed) at_work_.erase(message.from);
  if (message.what == Say::failed) throw_failure(message);
  return message;
}

}  // namespace recon::app
