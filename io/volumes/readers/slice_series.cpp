#include "io/text/text_file.hpp"
#include "io/volumes/readers/readers.hpp"

namespace recon::io {
namespace {

struct OpenSlice {
  explicit OpenSlice(const std::filesystem::path& path)
      : file(open_image_file(path)), layout(file->layout()) {
    if (extension_of(path) == ".dcm") describe_own_dicom(path, layout);
  }

  std::unique_ptr<ImageFile> file;
  ImageLayout layout;
};

bool is_own_slice(const ImageLayout& slice) {
  return slice.pages == 1 && slice.grid && !slice.fields.empty();
}

/// Slices of version 0.1.0 do not state their number.
bool may_be_number(const ImageLayout& slice, Index number) {
  return slice.field("recon_slice").empty() || slice.field("recon_slice") == std::to_string(number);
}

/// Tells whether both are from one volume, and lie so many slices apart in it.
bool lie_apart(const ImageLayout& a, const ImageLayout& b, Index slices) {
  const auto shared_fields = [](const ImageLayout& slice) {
    constexpr std::array kOfOneSlice{"recon_origin_mm", "recon_slice", "recon_source", "recon_settings"};
    auto fields = slice.fields;
    std::erase_if(fields,
                  [&](const auto& field) { return std::ranges::count(kOfOneSlice, field.first) > 0; });
    return fields;
  };
  if (!is_own_slice(a) || !is_own_slice(b) || a.size != b.size || a.type != b.type ||
      a.channels != b.channels || shared_fields(a) != shared_fields(b))
    return false;
  const double distance =
      norm(a.volume_grid().origin() - b.volume_grid().origin()) / a.volume_grid().voxel_mm[2];
  return std::abs(distance - static_cast<double>(std::abs(slices))) < 0.01;
}

/// No file stays open, since there may be more slices than a process has descriptors.
class SliceSeries final : public ImageFile {
 public:
  SliceSeries(const std::filesystem::path& path, std::vector<std::filesystem::path> files, ImageLayout first)
      : ImageFile(path), files_(std::move(files)), first_(std::move(first)) {
    ImageLayout all = first_;
    std::erase_if(first_.fields, [](const auto& field) { return field.first == "recon_settings"; });
    all.pages = std::ssize(files_);
    const VolumeGrid grid = first_.volume_grid();
    Vec3 along = grid.step(2);
    for (Index slice = 1; slice < all.pages; ++slice) {
      // DICOM leaves open to which side the slices follow.
      if (dot(open_slice(slice).layout.volume_grid().origin() - grid.origin(), along) < 0)
        along = -1.0 * along;
    }
    all.grid = grid_from_steps(all, grid.origin(), {grid.step(0), grid.step(1), along});
    if (!first_.field("recon_series_hash").empty() && all.field("recon_hash").empty())
      all.fields.emplace_back("recon_hash", first_.field("recon_series_hash"));
    for (const auto& file : files_) all.data_files.push_back(absolute(file).string());
    set_layout(std::move(all));
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    read_samples_of(*open_slice(page).file, 0, rows, out);
  }

 private:
  [[nodiscard]] OpenSlice open_slice(Index number) const {
    OpenSlice slice(files_[number]);
    if (!lie_apart(first_, slice.layout, number)) {
      throw InputError(
          "{} is not slice {} of the volume that begins with {}. Put the right file back, or move it away",
          files_[number].string(), number, files_.front().filename().string());
    }
    return slice;
  }

  std::vector<std::filesystem::path> files_;
  ImageLayout first_;
};

/// Lists the series and the numbers under which a file may have its name, with the likeliest first.
std::vector<std::pair<VolumeName, Index>> readings_of_name(const std::filesystem::path& file) {
  constexpr std::size_t kMostDigits = 12;
  const std::string name = file.filename();
  std::vector<std::pair<VolumeName, Index>> readings;
  for (std::size_t end = name.size(); end > 0; --end) {
    for (std::size_t digits = 1; digits <= std::min(end, kMostDigits) &&
                                 std::isdigit(static_cast<unsigned char>(name[end - digits])) != 0;
         ++digits) {
      const Index number = std::stoll(name.substr(end - digits, digits));
      for (const std::size_t width :
           {digits, std::size_t{4}, std::size_t{3}, std::size_t{2}, std::size_t{1}}) {
        const auto pattern = file.parent_path() /
                             fmt::format("{}%0{}d{}", name.substr(0, end - digits), width, name.substr(end));
        if (!VolumeName::is_known(pattern)) continue;
        if (const VolumeName series(pattern, false);
            series.is_series() && series.slice_file(number).filename() == name)
          readings.emplace_back(series, number);
      }
    }
  }
  // "s_0000.tif" is rather "s_%04d.tif" than "s_000%d.tif", which fits only the first ten slices.
  std::ranges::stable_sort(readings, {},
                           [](const auto& reading) { return reading.first.path().native().size(); });
  return readings;
}

}  // namespace

std::unique_ptr<ImageFile> open_series(const VolumeName& name) {
  std::vector<std::filesystem::path> files = name.existing_files();
  if (files.empty()) throw InputError("{} matches no file", name.path().string());
  const auto refuse_missing = [&](Index slice) {
    throw InputError("{} is missing from its series. Copy it again", name.slice_file(slice).string());
  };
  for (Index slice = 0; slice < std::ssize(files); ++slice) {
    if (files[slice] != name.slice_file(slice)) refuse_missing(slice);
  }
  ImageLayout first = OpenSlice(files.front()).layout;
  if (!is_own_slice(first) || !may_be_number(first, 0))
    throw InputError("{} is not the first slice of a volume that recon wrote", files.front().string());
  if (std::strtoll(first.field("recon_slices").c_str(), nullptr, 10) > std::ssize(files))
    refuse_missing(std::ssize(files));
  return std::make_unique<SliceSeries>(name.path(), std::move(files), std::move(first));
}

std::unique_ptr<ImageFile> open_lone_slice(const std::filesystem::path& file) {
  OpenSlice slice(file);
  if (!is_own_slice(slice.layout)) return std::move(slice.file);
  return std::make_unique<SliceSeries>(file, std::vector{file}, std::move(slice.layout));
}

std::optional<VolumeName> series_of_slice(const std::filesystem::path& file) {
  const auto readings = readings_of_name(file);
  if (readings.empty()) return std::nullopt;
  const ImageLayout own = OpenSlice(file).layout;
  const auto has_slice = [&](const VolumeName& series, Index number, Index other) {
    try {
      return other >= 0 && other != number &&
             lie_apart(own, OpenSlice(series.slice_file(other)).layout, other - number);
    } catch (const InputError&) {
      return false;
    }
  };
  // The first slices settle the width of the number. If they are missing, a neighbour must do.
  for (const bool by_first : {true, false}) {
    for (const auto& [series, number] : readings) {
      if (!is_own_slice(own) || !may_be_number(own, number)) continue;
      const std::array others = by_first ? std::array<Index, 2>{0, 1} : std::array{number - 1, number + 2};
      if (own.field("recon_slices") == "1" || has_slice(series, number, others[0]) ||
          has_slice(series, number, others[1]))
        return series;
    }
  }
  return std::nullopt;
}

}  // namespace recon::io
