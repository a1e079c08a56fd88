#include "app/core/team/follow.hpp"

#include <thread>

#include "app/core/measure/measure.hpp"
#include "app/core/output/record.hpp"
#include "app/core/output/repeat.hpp"
#include "app/core/prepare.hpp"
#include "app/core/team/messages.hpp"
#include "recon/core/first_failure.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/pipeline/counter.hpp"

namespace recon::app {
namespace {

constexpr double kSecondsBetweenNews = 0.05;

/// Throws Cancelled if rank 0 says anything else.
io::Json await(mpi::Link& link, Say what, const std::stop_token& stop) {
  std::optional<Message> message = hear(link, stop);
  if (!message || message->what != what) throw Cancelled();
  return std::move(message->body);
}

/// Takes its slices from rank 0, and meanwhile listens for a recall.
WorkTotals stream_for_leader(mpi::Link& link, const Assignment& assignment, VolumeSink& sink,
                             const std::stop_token& stop) {
  Counter answers;
  Index questions = 0;
  std::optional<Range> portion;
  Stopwatch since_news;
  const Supply supply{.next =
                          [&](const std::stop_token& asking) {
                            tell(link, 0, Say::ask);
                            answers.wait_for(++questions, asking);
                            return portion;
                          },
                      .advanced =
                          [&](double slices) {
                            link.note_progress();
                            if (since_news.seconds() < kSecondsBetweenNews) return;
                            since_news = {};
                            tell(link, 0, Say::advanced, slices);
                          },
                      .written =
                          [&](Range slices, std::span<const Digest> digests) {
                            tell(link, 0, Say::written, {pack_plain(slices), pack_list(digests)});
                          }};
  const auto listen = [&](const std::stop_token& over) {
    try {
      for (;; answers.increment())
        portion = unpack_plain<std::optional<Range>>(await(link, Say::portion, over));
    } catch (const Cancelled&) {
      if (!over.stop_requested()) throw;
    }
  };
  FirstFailure tasks(stop);
  WorkTotals totals;
  {
    const std::jthread listener([&](const std::stop_token& over) { tasks.guard([&] { listen(over); }); });
    tasks.guard([&] { totals = stream_slabs(assignment, supply, sink, tasks.stop()); });
  }
  tasks.rethrow();
  return totals;
}

class Follower {
 public:
  Follower(mpi::Link& link, std::string_view device, const Resources& resources, std::stop_token stop)
      : link_(&link), device_(device), resources_(resources), stop_(std::move(stop)) {}

  void obey(const Message& message) {
    try {
      if (message.what == Say::introduce) introduce(message.body.get<std::string>());
      if (message.what == Say::order) carry_out(unpack_order(message.body));
    } catch (const std::exception& error) {
      throw_if_stopped(stop_);
      link_->throw_if_broken();
      tell(*link_, 0, Say::failed, pack(error));
    }
    link_->watch(false);
  }

 private:
  void introduce(const std::string& build) {
    if (build != build_digest())
      throw InputError("this is another build of recon than rank 0's. Install the same one on all nodes");
    Warnings warnings;
    backend_ = choose_rank_backend(device_, link_->rank_on_node(), warnings);
    tell(*link_, 0, Say::member,
         {{"member", pack(Member::of(*backend_, resources_, link_->rank()))}, {"warnings", warnings}});
  }

  void carry_out(const Order& order) {
    // Rank 0 may be the one that is killed.
    if (!order.file_stays) {
      if_stopped_.emplace(stop_, io::Remover{order.file.path});
      if_broken_.emplace(link_->broken(), io::Remover{order.file.path});
    }
    io::OpenScan scan = io::open_scan(order.settings);
    adopt(scan, order.findings);
    const FdkSetup setup = prepare(scan);
    if (mark_of(scan.acquisition, setup.grid) != order.scan_mark)
      throw InputError("{} holds other images than on the node of rank 0", order.settings.folder.string());
    io::SliceFile file(order.file);
    if (order.across_nodes) file.synchronize();
    std::optional<ComparingSink> comparison;
    if (order.compares) comparison.emplace(order.file, setup.grid);
    Budget budget = budget_for(resources_, *backend_, order.share);
    budget.host_reserved = comparison ? ComparingSink::bytes(setup.grid) : 0;
    const Plan plan = make_shared_plan(scan.acquisition, setup, *backend_, budget, order.portion_depth);
    tell(*link_, 0, Say::ready);

    const Survey survey = receive_survey();
    link_->watch(true);
    const WorkTotals totals = stream_for_leader(
        *link_, {&scan.acquisition, &setup, &survey, &plan, backend_.get(), budget.threads, order.poison},
        comparison ? static_cast<VolumeSink&>(*comparison) : file, stop_);
    if (order.across_nodes) file.synchronize();
    tell(*link_, 0, Say::done,
         {{"totals", pack(totals)},
          {"differences", pack_list(comparison ? comparison->slices() : std::span<const Difference>())}});
  }

  Survey receive_survey() {
    const io::Json packed = await(*link_, Say::survey, stop_);
    try {
      Survey survey = unpack_survey(packed);
      for (std::vector<float>* map : survey.maps.all())
        link_->receive_broadcast(std::as_writable_bytes(std::span(*map)), stop_);
      return survey;
    } catch (const std::bad_alloc&) {
      link_->abandon("is out of memory");  // the others cannot go on with the broadcast
      throw;
    }
  }

  mpi::Link* link_;
  std::string device_;
  Resources resources_;
  std::stop_token stop_;
  std::unique_ptr<Backend> backend_;
  std::optional<std::stop_callback<io::Remover>> if_stopped_;
  std::optional<std::stop_callback<io::Remover>> if_broken_;
};

}  // namespace

void follow(mpi::Link& link, std::string_view device, const Resources& resources,
            const std::stop_token& stop) {
  Follower follower(link, device, resources, stop);
  while (const std::optional<Message> message = hear(link, stop)) follower.obey(*message);
}

}  // namespace recon::app
