#include "app/core/reconstruction.hpp"

#include <map>

#include "app/core/prepare.hpp"
#include "app/core/team/followers.hpp"

namespace recon::app {
namespace {

Plan summary_of(const std::vector<Plan>& plans, const Team& team) {
  Plan summary = plans.front();
  std::map<std::string, Index> on_card{{team.backend().card(), summary.memory.device}};
  for (Index worker = 1; worker < std::ssize(plans); ++worker) {
    summary.memory.host += plans[worker].memory.host;
    summary.memory.device =
        std::max(summary.memory.device, on_card[team.backend(worker).card()] += plans[worker].memory.device);
  }
  return summary;
}

}  // namespace

Reconstruction::Reconstruction(io::OpenScan& scan) {
  io::ScanSettings& settings = scan.settings;
  if (settings.method == Method::fdk) {
    if (scan.acquisition.projections->info().sequential) stream_settings_ = settings;
    fdk_ = std::make_unique<FdkSetup>(prepare(scan));
    if (settings.iterative.iterations || settings.iterative.strength)
      scan.warnings.emplace_back(
          R"(the settings of the iterations have no effect while reconstruction.method is "fdk")");
    return;
  }
  iterative_ = std::make_unique<IterativeSetup>(
      set_up_iterative(scan.acquisition.geometry, scan.acquisition.orbit, settings.volume, settings.method,
                       settings.iterative, settings.fdk));
  settings.volume = request_for(iterative_->grid, settings.volume.mask);
  settings.iterative = iterative_->options;
  std::ranges::copy(iterative_->warnings, std::back_inserter(scan.warnings));
}

std::vector<Plan> Reconstruction::plan_workers(const Acquisition& scan, const Team& team, Index host_reserved,
                                               Index first_slice) const {
  std::vector<Plan> plans;
  for (Index worker = 0; worker < team.own_size(); ++worker) {
    Budget budget = team.budget(worker);
    budget.host_reserved = worker == 0 ? host_reserved : 0;
    const Backend& backend = team.backend(worker);
    plans.push_back(team.size() == 1
                        ? make_plan(scan, *fdk_, backend, budget, first_slice)
                        : make_shared_plan(scan, *fdk_, backend, budget, team.portion_depth(grid().size[2])));
  }
  return plans;
}

Plan Reconstruction::estimate(const Acquisition& scan, const Team& team) const {
  if (fdk_) return summary_of(plan_workers(scan, team, 0, 0), team);
  require_shareable(iterative_->method, team);
  return plan_iterations(scan, *iterative_, team.backend(), team.budget(), false).summary();
}

Plan Reconstruction::plan(const Acquisition& scan, const Team& team, const std::stop_token& stop,
                          Index host_reserved, Index first_slice) {
  if (fdk_) return summary_of(fdk_plans_ = plan_workers(scan, team, host_reserved, first_slice), team);
  require_shareable(iterative_->method, team);
  Budget budget = team.budget();
  budget.host_reserved = host_reserved;
  iterative_plan_ =
      std::make_unique<IterativePlan>(plan_iterations(scan, *iterative_, team.backend(), budget, true, stop));
  return iterative_plan_->summary();
}

RunResult Reconstruction::run(const Acquisition& scan, const Team& team, VolumeSink& sink,
                              const RunOptions& options, Followers* followers) const {
  if (!fdk_) return iterate(scan, *iterative_, *iterative_plan_, team.backend(), sink, options);
  Crew crew{{}, {}, team.portion_depth(grid().size[2]), {}};
  if (followers != nullptr) crew.direct_others = std::bind_front(&Followers::direct, followers);
  for (const Member& member : team.members()) crew.kinds.push_back(member.kind);
  std::vector<Acquisition> scans(team.own_size(), scan);
  for (Index worker = 0; worker < team.own_size(); ++worker) {
    if (worker > 0 && stream_settings_ && scan.projections->info().sequential)
      scans[worker].projections = io::open_scan(*stream_settings_).acquisition.projections;
    const int threads =
        team.size() == 1 ? options.threads : share_of(team.members()[worker], team.members()).threads;
    crew.own.push_back(
        {&scans[worker], fdk_.get(), nullptr, &fdk_plans_[worker], &team.backend(worker), threads, {}});
  }
  return reconstruct(scan, crew, sink, options);
}

void fill_in_volume(io::OpenScan& scan) {
  try {
    io::OpenScan prepared = scan;
    const Reconstruction work(prepared);
    scan.settings.volume = prepared.settings.volume;
  } catch (const InputError& error) {
    scan.warnings.push_back(fmt::format("a reconstruction would be refused: {}", error.what()));
  }
}

void require_shareable(Method method, const Team& team) {
  if (method == Method::fdk || team.size() == 1) return;
  throw InputError(
      "only FDK is shared among devices or ranks, and reconstruction.method is \"{}\". Run it on one",
      io::words_for(method)[static_cast<std::size_t>(method)]);
}

}  // namespace recon::app
