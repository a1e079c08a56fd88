#include "recon/projections/mends.hpp"

#include <numeric>

#include "recon/projections/arranged_source.hpp"

namespace recon {
namespace {

/// A gap is a run of defects along a row or a column. It is bridged from the sound pixels at its ends.
struct Gap {
  Index line;
  Range span;
  Index before;  // At the image's edge, this is the same pixel as `after`.
  Index after;

  [[nodiscard]] Range read_span() const {
    return {std::min(before, span.begin), std::max(after + 1, span.end)};
  }
};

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
    for (const Upright& upright : down_) {
      if (intersection(upright.filled, rows).empty()) continue;
      const Range read = upright.gap.read_span();
      needed = {std::min(needed.begin, read.begin), std::max(needed.end, read.end)};
    }
    return needed;
  }

  /// `pixels` holds the rows from `first_row` on.
  template <class Pixel>
  void fill(std::span<Pixel> pixels, Index first_row, Range rows) const {
    const auto at = [&](Index column, Index row) -> Pixel& {
      return pixels[(row - first_row) * size_.columns + column];
    };
    const auto stored = [](float value) {
      return static_cast<Pixel>(std::is_integral_v<Pixel> ? value + 0.5F : value);
    };
    for (auto gap = std::ranges::lower_bound(across_, rows.begin, {}, &Gap::line);
         gap != across_.end() && gap->line < rows.end; ++gap) {
      for (Index column = gap->span.begin; column < gap->span.end; ++column)
        at(column, gap->line) =
            stored(between(*gap, column, at(gap->before, gap->line), at(gap->after, gap->line)));
    }
    for (const auto& [gap, filled, lone] : down_) {
      const Range wanted = intersection(filled, rows);
      for (Index row = wanted.begin; row < wanted.end; ++row) {
        const float value = between(gap, row, at(gap.line, gap.before), at(gap.line, gap.after));
        at(gap.line, row) = stored(lone ? (value + at(gap.line, row)) / 2 : value);
      }
    }
  }

  [[nodiscard]] bool reads_other_rows() const { return !down_.empty(); }
  [[nodiscard]] Index bytes() const {
    return static_cast<Index>(across_.size() * sizeof(Gap) + down_.size() * sizeof(Upright));
  }

 private:
  /// These rows of a gap along a column are filled from its ends.
  struct Upright {
    Gap gap;
    Range filled;
    bool lone;
  };

  static float between(const Gap& gap, Index place, float before, float after) {
    if (gap.before == gap.after) return before;
    return before + (after - before) * static_cast<float>(place - gap.before) /
                        static_cast<float>(gap.after - gap.before);
  }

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
      if (row > first) down_.push_back({gap, {first, row}, width_at(gap.line, first) == 1});
    }
  }

  ImageSize size_;
  std::vector<Gap> across_;
  std::vector<Upright> down_;
};

class MendedSource final : public ProjectionSource {
 public:
  MendedSource(std::shared_ptr<const ProjectionSource> flawed, std::shared_ptr<const Bridges> bridges)
      : flawed_(std::move(flawed)), bridges_(std::move(bridges)), info_(flawed_->info()) {
    if (bridges_->reads_other_rows()) info_.scratch_bytes += info_.view_bytes();
    info_.resident_bytes += bridges_->bytes();
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::string name(Index view) const override { return flawed_->name(view); }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    const Range needed = bridges_->rows_for(rows);
    std::vector<std::byte> wider(needed == rows ? 0 : needed.size() * info_.row_bytes());
    const std::span<std::byte> bytes = wider.empty() ? out : wider;
    flawed_->read(view, needed, bytes);
    with_pixel_type(info_.type,
                    [&]<class Pixel>(Pixel) { bridges_->fill(bytes_as<Pixel>(bytes), needed.begin, rows); });
    if (!wider.empty())
      std::copy_n(&wider[(rows.begin - needed.begin) * info_.row_bytes()], out.size(), out.begin());
  }

 private:
  std::shared_ptr<const ProjectionSource> flawed_;
  std::shared_ptr<const Bridges> bridges_;
  SourceInfo info_;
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
