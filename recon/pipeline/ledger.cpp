#include "recon/pipeline/ledger.hpp"

#include <numeric>

namespace recon {
namespace {

std::vector<Digest> padded(std::vector<Digest> digests, Index slices) {
  digests.resize(slices);
  return digests;
}

void keep_longest(StageSeconds& all, const StageSeconds& one) {
  using S = StageSeconds;
  for (const auto stage :
       {&S::startup, &S::read, &S::upload, &S::filter, &S::backproject, &S::download, &S::write})
    all.*stage = std::max(all.*stage, one.*stage);
}

}  // namespace

Ledger::Ledger(const std::vector<Range>& portions, const std::vector<std::string>& kinds,
               const RunOptions& options)
    : options_(&options),
      digests_(padded(options.kept.digests, portions.back().end)),
      slices_to_do_(std::ranges::count(digests_, Digest{})),
      dealer_(portions, kinds, [this](Index slice) { return digests_[slice] != Digest{}; }),
      slices_done_(kinds.size()),
      totals_(kinds.size()) {}

Supply Ledger::supply_for(Index worker) {
  const auto next = [=, this](const std::stop_token& /*stop*/) {
    const std::scoped_lock lock(mutex_);
    return dealer_.next(worker);
  };
  const auto advanced = [=, this](double slices) {
    if (!options_->progress) return;
    const std::scoped_lock lock(mutex_);
    slices_done_[worker] = slices;
    options_->progress(std::accumulate(slices_done_.begin(), slices_done_.end(), 0.0) /
                       static_cast<double>(slices_to_do_));
  };
  const auto written = [this](Range slices, std::span<const Digest> digests) {
    const std::scoped_lock lock(mutex_);
    std::ranges::copy(digests, digests_.begin() + slices.begin);
    if (options_->written) options_->written(slices, digests);
  };
  return {next, advanced, written};
}

void Ledger::finish(Index worker, WorkTotals totals) {
  const std::scoped_lock lock(mutex_);
  totals_[worker] = std::move(totals);
}

RunResult Ledger::result(const Acquisition& scan, const Survey& survey) const {
  RunResult result;
  result.hash = volume_hash(digests_);
  result.digests = digests_;
  result.statistics = options_->kept.statistics;
  result.all_zero = result.statistics.min >= 0 && result.statistics.max <= 0;
  std::vector<ViewTally> tallies(scan.geometry.view_count());
  for (const WorkTotals& part : totals_) {
    result.statistics.merge(part.statistics);
    result.all_zero = result.all_zero && part.all_zero;
    result.updates += part.updates;
    result.slices_by_worker.push_back(part.slices);
    keep_longest(result.seconds, part.seconds);
    // Phase retrieval takes whole views, so every worker has counted all pixels.
    if (scan.corrections.paganin > 0 && !part.tallies.empty()) std::ranges::fill(tallies, ViewTally{});
    std::ranges::transform(part.tallies, tallies, tallies.begin(), std::plus{});
  }
  const ValueScale scale = scan.corrections.value_scale();
  if (scale.converts() && result.statistics.min == scale.of(0) && result.statistics.max == scale.of(0))
    result.all_zero = true;
  note_corrections(result, survey, scan.corrections, tallies);
  if (options_->warn) std::ranges::for_each(describe_flaws(*scan.projections, tallies), options_->warn);
  return result;
}

}  // namespace recon
