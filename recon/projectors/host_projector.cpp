#include "recon/projectors/host_projector.hpp"

#include "recon/core/memory.hpp"

namespace recon {
namespace {

/// The action is passed by value, so that the compiler knows that no store changes it.
template <class Action>
Sums run_piece(const Action action, const Box& box, Index piece) {
  const auto length = static_cast<int>(box.along.size());
  std::array<Sums, kSumLanes> lanes{};
  box.for_each_line(piece, [&](Spot spot) {
    if constexpr (kHasSums<Action>) {
      for (int n = 0; n < length; ++n) lanes[n % kSumLanes] += action(spot.further(n));
    } else {
#ifndef __clang__
#pragma GCC ivdep  // No step reads what it writes at another spot.
#endif
      for (int n = 0; n < length; ++n) action(spot.further(n));
    }
  });
  for (int distance = kSumLanes / 2; distance > 0; distance /= 2) {
    for (int lane = 0; lane < distance; ++lane) lanes[lane] += lanes[lane + distance];
  }
  return lanes[0];
}

}  // namespace

HostProjector::HostProjector(const ProjectorSetup& work)
    : work_(work), threads_(work.threads), exchange_(work.shape.exchange_floats) {}

float* HostProjector::allocate(Index floats) {
  constexpr Index kOverrun = 32;  // The CPU reads two vectors from wherever it needs a value.
  floats += kOverrun;
  std::vector<float>& array = arrays_.emplace_back();
  array.reserve(floats);
  prefer_huge_pages(std::as_writable_bytes(std::span(array.data(), floats)));
  array.resize(floats);
  return array.data();
}

Sums HostProjector::run(const Step& step, const Box& box) {
  throw_if_stopped(work_.stop);
  std::vector<Sums> pieces(box.pieces());
  std::visit(
      [&](const auto& action) {
        threads_.for_each(box.pieces(), [&](Index piece) { pieces[piece] = run_piece(action, box, piece); });
      },
      step);
  Sums all;
  for (const Sums& piece : pieces) all += piece;
  return all;
}

}  // namespace recon
