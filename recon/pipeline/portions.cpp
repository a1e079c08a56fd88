#include "recon/pipeline/portions.hpp"

#include <utility>

namespace recon {
namespace {

/// More portions would even out the workers' ends, but in a wide cone neighbours read many of the same rows.
constexpr Index kWantedPortions = 16;
constexpr Index kLeastRounds = 2;
constexpr Index kMostRounds = 4;

}  // namespace

Index portion_depth(Index slices, Index workers, Index granule, Index alignment) {
  if (workers == 1) return slices;
  const Index rounds = std::min(ceil_div(slices, workers * granule),
                                std::clamp(kWantedPortions / workers, kLeastRounds, kMostRounds));
  return round_up(ceil_div(slices, workers * rounds), alignment);
}

std::vector<Range> portions_of(Index slices, Index depth) {
  std::vector<Range> portions;
  for (Index first = 0; first < slices; first += depth)
    portions.push_back(Range{0, slices}.piece(first, depth));
  return portions;
}

PortionQueue::PortionQueue(const std::vector<Range>& portions, std::vector<std::string> kinds,
                           const std::function<bool(Index)>& done)
    : kinds_(std::move(kinds)) {
  for (std::size_t n = 0; n < portions.size(); ++n) {
    std::deque<Range>& left = left_[kinds_[n % kinds_.size()]];
    for (Index slice = portions[n].begin; slice < portions[n].end; ++slice) {
      if (done(slice)) continue;
      if (slice == portions[n].begin || done(slice - 1)) left.push_back({slice, slice});
      ++left.back().end;
    }
  }
  for (Index worker = 0; worker < std::ssize(kinds_); ++worker) first_.push_back(take(worker));
}

std::optional<Range> PortionQueue::next(Index worker) {
  return first_[worker] ? std::exchange(first_[worker], std::nullopt) : take(worker);
}

std::optional<Range> PortionQueue::take(Index worker) {
  std::deque<Range>& left = left_[kinds_[worker]];
  if (left.empty()) return std::nullopt;
  const Range portion = left.front();
  left.pop_front();
  return portion;
}

}  // namespace recon
