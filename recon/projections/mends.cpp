#include "recon/projections/mends.hpp"

#include <numeric>

#include "recon/projections/arranged_source.hpp"
#include "recon/projections/pixel_steps.hpp"

namespace recon {
namespace {

using steps::Gap;

std::vector<Gap> gaps_along(const std::vector<bool>& marked, Index lines, Index length, Index line_step,
                            Index step) {
  std::vector<Gap> gaps;
  for (Index line = 0; line < lines; ++line) {
    for (Index n = 0; n < length; ++n) {
      const Index first = n;
      while (n < length && marked[line * line_step + n * step]) ++n;
      if (n > first && n - first < length)
        gaps.push_back({line, {first, n}, first > 0 ? first - 1 : n, n < length ? n : first - 1});
    }
  }
  return gaps;
}

/// Each defect is filled along the direction in which its gap is shorter. A lone one gets the mean of both.
class Bridges {
 public:
  Bridges(std::span<const Range> defects, ImageSize size) : size_(size) {
    std::vector<bool> marked(size.pixels());
    for (const Range run : defects) std::fill(marked.begin() + run.begin, marked.begin() + run.end, true);
    across_ = gaps_along(marked, size.rows, size.columns, size.columns, 1);
    for (const Gap& gap : gaps_along(marked, size.columns, size.rows, 1, size.columns)) keep_if_shorter(gap);
  }

  /// Returns the rows that must be read to fill these.
  [[nodiscard]] Range rows_for(Range rows) const {
    Range needed = rows;
    for (const Gap& gap : down_) {
      if (intersection(gap.span, rows).empty()) continue;
      needed = {std::min({needed.begin, gap.before, gap.span.begin}),
                std::max({needed.end, gap.after + 1, gap.span.end})};
    }
    return needed;
  }

  /// `pixels` holds the rows from `first_row` on.
  template <class Pixel>
  void fill(const Site& site, Pixel* pixels, Index first_row, Range rows) const {
    const auto bridge = [&](std::span<const Gap> gaps, Index per_line, Index per_place, Range places) {
      const auto table = site.lend(gaps);
      site.run(steps::BridgeGaps<Pixel>{pixels, first_row * size_.columns, per_line, per_place, table.get(),
                                        places},
               1, std::ssize(gaps));
    };
    const auto from_row = [&](Index row) { return std::ranges::lower_bound(across_, row, {}, &Gap::line); };
    bridge({from_row(rows.begin), from_row(rows.end)}, size_.columns, 1, {0, size_.columns});
    bridge(down_, 1, size_.columns, rows);
  }

  [[nodiscard]] bool reads_other_rows() const { return !down_.empty(); }
  [[nodiscard]] Index bytes() const {
    return static_cast<Index>((across_.size() + down_.size()) * sizeof(Gap));
  }

 private:
  /// Returns the length of the gap along the row, or the row's length if it has no sound pixel.
  [[nodiscard]] Index width_at(Index column, Index row) const {
    const auto gap = std::ranges::upper_bound(across_, std::pair(row, column), {}, [](const Gap& each) {
      return std::pair(each.line, each.span.end);
    });
    return gap != across_.end() && gap->line == row ? gap->span.size() : size_.columns + size_.rows;
  }

  void keep_if_shorter(const Gap& gap) {
    for (Index row = gap.span.begin; row < gap.span.end; ++row) {
      const Index first = row;
      while (row < gap.span.end && gap.span.size() <= width_at(gap.line, row)) ++row;
      if (row > first)
        down_.push_back({gap.line, {first, row}, gap.before, gap.after, width_at(gap.line, first) == 1});
    }
  }

  ImageSize size_;
  std::vector<Gap> across_;
  std::vector<Gap> down_;
};

class MendedSource final : public DerivedSource {
 public:
  MendedSource(std::shared_ptr<const ProjectionSource> flawed, std::shared_ptr<const Bridges> bridges)
      : DerivedSource(std::move(flawed)), bridges_(std::move(bridges)) {
    if (bridges_->reads_other_rows()) info_.scratch_bytes += info_.view_bytes();
    info_.resident_bytes += bridges_->bytes();
  }

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override {
    const Range needed = bridges_->rows_for(rows);
    with_pixel_type(info_.type, [&]<class Pixel>(Pixel) {
      Pixel* mended = bytes_as<Pixel>(out).data();
      if (needed == rows) {
        given_->read_at_home(view, rows, out);
        bridges_->fill(home_, mended, rows.begin, rows);
        return;
      }
      const auto wider = given_rows<Pixel>(view, needed);
      bridges_->fill(home_, wider.get(), needed.begin, rows);
      const Index columns = info_.size.columns;
      home_.run(steps::Rearrange<Pixel>{wider.get() + (rows.begin - needed.begin) * columns, 0, 1, mended, 0},
                1, rows.size() * columns);
    });
  }

 private:
  std::shared_ptr<const Bridges> bridges_;
};

void leave_out(std::shared_ptr<const ProjectionSource>& images, const std::vector<Index>& bad) {
  if (bad.empty()) return;
  std::vector<Index> kept(images->info().views);
  std::iota(kept.begin(), kept.end(), 0);
  std::erase_if(kept, [&](Index image) { return std::ranges::count(bad, image) > 0; });
  images = std::make_shared<ArrangedSource>(images, Orientation{}, Crop{}, kept);
}

}  // namespace

Index Mends::defect_count() const {
  return std::transform_reduce(defects.begin(), defects.end(), Index{0}, std::plus{},
                               std::mem_fn(&Range::size));
}

Acquisition mended(Acquisition acquisition, const Mends& mends) {
  leave_out(acquisition.flats, mends.bad_flats);
  leave_out(acquisition.late_flats, mends.bad_late_flats);
  leave_out(acquisition.darks, mends.bad_darks);
  if (!mends.defects.empty()) {
    const auto bridges = std::make_shared<const Bridges>(mends.defects, acquisition.projections->info().size);
    for (auto* images :
         {&acquisition.projections, &acquisition.flats, &acquisition.late_flats, &acquisition.darks}) {
      if (*images) *images = std::make_shared<MendedSource>(*images, bridges);
    }
  }
  if (!mends.air_levels.empty()) acquisition.exposure.resize(mends.air_levels.size(), 1);
  for (std::size_t view = 0; view < mends.air_levels.size(); ++view)
    acquisition.exposure[view] *= mends.air_levels[view];
  return acquisition;
}

}  // namespace recon
