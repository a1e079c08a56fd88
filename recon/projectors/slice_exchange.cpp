#include "recon/projectors/slice_exchange.hpp"

#include "recon/core/scattered_access.hpp"

namespace recon {

SliceExchange::SliceExchange(Projector& projector, const PaddedLayout& layout, float* voxels, Site site)
    : projector_(&projector),
      site_(std::move(site)),
      layout_(layout),
      turned_{layout.lines, layout.length, layout.planes},
      voxels_(voxels),
      staged_(projector.allocate(std::ssize(projector.exchange()), Use::small)) {}

Box SliceExchange::box_of(const std::array<Range, 3>& part) const {
  return {layout_, part[2], part[0], part[1]};
}

steps::Slices SliceExchange::staged_slices(const std::array<Range, 3>& part) const {
  if (!is_turned_) return steps::Slices::packed(staged_, box_of(part));
  return {
      staged_, {turned_, part[0], part[2], part[1]}, {1, part[0].size() * part[1].size(), part[0].size()}};
}

void SliceExchange::for_planes(const std::array<Range, 3>& part,
                               const std::function<void(const steps::Slices&, std::span<float>)>& turn) {
  const Index plane = layout_.plane_floats();
  const Index at_once = std::ssize(projector_->exchange()) / plane;
  float* corner = staged_ + turned_.start(part[2].begin, -1) + part[0].begin;
  for (Index first = part[1].begin; first < part[1].end; first += at_once) {
    const Range planes = part[1].piece(first, at_once);
    turn({corner, box_of({part[0], planes, part[2]}), {turned_.pitch(), 1, plane}},
         std::span(voxels_ + (first + 1) * plane, planes.size() * plane));
  }
}

void SliceExchange::exchange(const Step& step, const steps::Slices& slices) {
  const Box& box = slices.box;
  std::optional<ScatteredAccess> scattered;
  if (is_turned_) {
    scattered.emplace(std::span(voxels_, layout_.floats()));
    for (Index plane = box.planes.begin; plane < box.planes.end; ++plane)
      ScatteredAccess::ask_for(
          {voxels_ + turned_.start(box.lines.begin, plane), voxels_ + turned_.start(box.lines.end, plane)});
  }
  projector_->run_in_place(step, box);
}

void SliceExchange::write(Range slices, std::span<const float> values) {
  is_turned_ = projector_->is_on_disk();
  const Index slice = Index{layout_.lines} * layout_.planes;
  const Index at_once = std::ssize(projector_->exchange()) / slice;
  for (Index first = slices.begin; first < slices.end;) {
    if (first != gathered_.end || gathered_.size() == at_once) flush();
    const Range some = slices.piece(first, at_once - gathered_.size());
    projector_->upload(staged_ + gathered_.size() * slice,
                       values.subspan((first - slices.begin) * slice, some.size() * slice));
    gathered_ = {some.begin - gathered_.size(), some.end};
    first = some.end;
  }
}

void SliceExchange::flush() {
  if (gathered_.empty()) return;
  const steps::Slices slices =
      staged_slices({Range{0, layout_.lines}, {0, layout_.planes}, std::exchange(gathered_, {})});
  exchange(steps::TakeSlices{voxels_, slices}, slices);
}

void SliceExchange::finish_writing() {
  flush();
  if (!std::exchange(is_turned_, false)) return;
  for_planes({Range{0, layout_.lines}, {0, layout_.planes}, {0, layout_.length}},
             [&](const steps::Slices& turned, std::span<float> planes) {
               projector_->download(planes.data(), {staged_, planes.size()});
               std::ranges::fill(planes, 0);  // The border has other places than in a turned plane.
               projector_->run_in_place(steps::TakeSlices{voxels_, turned}, turned.box);
             });
}

std::span<float> SliceExchange::give(const steps::Slices& slices, const float* coverage, const Site& site) {
  const Box& box = slices.box;
  exchange(steps::GiveSlices{voxels_, coverage, slices}, slices);
  const std::size_t count = box.along.size() * box.lines.size() * box.planes.size();
  if (site.gpu() != nullptr) {
    projector_->wait();
    return {staged_, count};
  }
  const std::span<float> values = projector_->exchange().first(count);
  projector_->download(staged_, values);
  return values;
}

std::vector<float> SliceExchange::slice(const std::array<Range, 3>& part) {
  const std::span<float> values = give(steps::Slices::packed(staged_, box_of(part)), nullptr, {});
  return {values.begin(), values.end()};
}

void SliceExchange::hand_over(const std::array<Range, 3>& part, const float* coverage, const Site& site,
                              const Taker& take) {
  if (projector_->is_on_disk()) {
    for_planes(part, [&](const steps::Slices& turned, std::span<float> planes) {
      projector_->run_in_place(steps::GiveSlices{voxels_, coverage, turned}, turned.box);
      projector_->upload(planes.data(), {staged_, planes.size()});
    });
    is_turned_ = true;
    coverage = nullptr;
  }
  const Index at_once = std::ssize(projector_->exchange()) / (part[0].size() * part[1].size());
  for (Index first = part[2].begin; first < part[2].end; first += at_once) {
    const Range slices = part[2].piece(first, at_once);
    take({first - part[2].begin, slices.end - part[2].begin},
         give(staged_slices({part[0], part[1], slices}), coverage, site));
  }
}

}  // namespace recon
