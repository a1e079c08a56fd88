#include "io/images/image_file.hpp"

#include <type_traits>
#include <vector>

#include "io/images/formats.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/core/error.hpp"
#include "recon/geometry/volume_request.hpp"

namespace recon::io {
namespace {

/// Channels after the colours, or after the grey, are alpha.
template <class Sample, class Value>
void to_grey(std::span<const Sample> samples, Index channels, std::span<Value> out) {
  for (std::size_t n = 0; n < out.size(); ++n) {
    const Sample* pixel = &samples[n * channels];
    const auto channel = [&](int index) { return static_cast<double>(pixel[index]); };
    const double grey = channels < 3 ? channel(0) : (channel(0) + channel(1) + channel(2)) / 3;
    out[n] = static_cast<Value>(std::is_integral_v<Value> ? grey + 0.5 : grey);
  }
}

}  // namespace

Index sample_bytes(SampleType type) {
  return with_sample_type(type, [](auto sample) { return Index{sizeof(sample)}; });
}

void swap_bytes(std::span<std::byte> samples, SampleType type) {
  with_sample_type(type, [&](auto sample) {
    for (auto at = samples.begin(); at != samples.end(); at += sizeof(sample))
      std::reverse(at, at + sizeof(sample));
  });
}

void drop_top_bits(std::span<std::byte> samples, SampleType type, int bits) {
  if (bits <= 0) return;
  with_sample_type(type, [&]<class Sample>(Sample) {
    if constexpr (std::is_integral_v<Sample>) {
      for (Sample& sample :
           std::span(reinterpret_cast<Sample*>(samples.data()), samples.size() / sizeof(Sample)))
        sample = static_cast<Sample>(static_cast<Sample>(sample << bits) >> bits);
    }
  });
}

VolumeGrid grid_from_steps(const ImageLayout& layout, Vec3 origin, const std::array<Vec3, 3>& steps) {
  VolumeGrid grid;
  grid.size = {layout.size.columns, layout.size.rows, layout.pages};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!(norm(steps[axis]) > 0)) continue;  // The file does not state it.
    grid.voxel_mm[axis] = norm(steps[axis]);
    grid.axes[axis] = unit(steps[axis]);
  }
  grid.center_mm = (std::isfinite(norm(origin)) ? origin : Vec3{}) - grid.origin();
  return grid;
}

std::string ImageLayout::field(std::string_view key) const {
  const auto found =
      std::ranges::find(fields, key, [](const auto& pair) { return std::string_view(pair.first); });
  return found == fields.end() ? "" : found->second;
}

VolumeGrid ImageLayout::volume_grid() const {
  return grid.value_or(grid_from_steps(*this, {}, VolumeGrid{}.axes));
}

void ImageFile::set_layout(ImageLayout layout) {
  const auto [columns, rows] = layout.size;
  if (columns < 1 || rows < 1 || layout.pages < 1 || columns > kLongestEdge || rows > kLongestEdge ||
      columns * rows > kMostPixels || layout.pages > kMostPages) {
    throw InputError(
        "{} claims {} images of {} x {} pixels, so it may be damaged. recon's limits are {} images, {} "
        "pixels along an edge and {} in all",
        path_.string(), layout.pages, columns, rows, kMostPages, kLongestEdge, kMostPixels);
  }
  if (layout.channels < 1 || layout.channels > 4) {
    throw InputError("{} has {} channels a pixel. Save it as greyscale", path_.string(), layout.channels);
  }
  require_at_most(path_, std::ssize(layout.fields), kMostHeaderKeys, "keys in its header");
  layout_ = std::move(layout);
  apply_own_fields(layout_);
}

template <class Value>
void ImageFile::read(Index page, Range rows, std::span<Value> out) const {
  with_sample_type(layout_.type, [&]<class Sample>(Sample) {
    if (std::is_same_v<Sample, Value> && layout_.channels == 1) {
      read_samples(page, rows, std::as_writable_bytes(out));
      return;
    }
    std::vector<Sample> samples(out.size() * layout_.channels);
    read_samples(page, rows, std::as_writable_bytes(std::span(samples)));
    to_grey<Sample>(samples, layout_.channels, out);
  });
  if (!layout_.scaled()) return;
  for (Value& value : out) value = static_cast<Value>(value * layout_.slope + layout_.intercept);
}

template void ImageFile::read(Index, Range, std::span<std::uint16_t>) const;
template void ImageFile::read(Index, Range, std::span<float>) const;
template void ImageFile::read(Index, Range, std::span<double>) const;

bool is_hdf5_name(const std::filesystem::path& path) {
  return std::ranges::count(std::array{".nxs", ".nx", ".h5", ".hdf", ".hdf5"}, extension_of(path)) > 0;
}

bool is_container(const std::filesystem::path& path) {
  return is_hdf5_name(path) || extension_of(path) == ".txrm" || extension_of(path) == ".xrm" ||
         (extension_of(path) == ".zarr" && is_zarr_scan(path));
}

std::string exchange_dataset(Role role) {
  if (role == Role::projections) return "/exchange/data";
  return role == Role::darks ? "/exchange/data_dark" : "/exchange/data_white";
}

void throw_wrong_dimensions(const std::filesystem::path& path) {
  throw InputError("{} is damaged, or has neither 2 nor 3 dimensions", path.string());
}

void throw_lacks_images(const std::filesystem::path& container, Role role) {
  constexpr std::array kWords{"projections", "flats", "flats from before the scan",
                              "flats from after the scan", "darks"};
  throw InputError("{} holds no {}", container.string(), kWords[static_cast<std::size_t>(role)]);
}

bool is_named_as_image(const std::filesystem::path& path) {
  constexpr std::array kExtensions{".tif", ".tiff", ".png", ".nrrd", ".nhdr",
                                   ".mha", ".mhd",  ".nii", ".xim",  ".his"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0 ||
         (extension_of(path) == ".zarr" && is_zarr_image(path));
}

std::vector<std::filesystem::path> data_files_of(const std::filesystem::path& file) {
  std::vector<std::filesystem::path> files;
  if (is_container(file) ||
      std::ranges::count(std::array{".nhdr", ".nrrd", ".mhd", ".mha"}, extension_of(file)) > 0) {
    const auto header = open_image_file(file);
    for (const std::string& name : header->layout().data_files) files.push_back(file.parent_path() / name);
  }
  return files;
}

std::unique_ptr<ImageFile> open_image_file(const std::filesystem::path& path, Role role) {
  if (const std::filesystem::path zarr = zarr_named_by(path); !zarr.empty()) return open_zarr(zarr, role);
  if (std::error_code absent; extension_of(path) == ".zarr" && is_directory(path, absent))
    return open_zarr(path, role);
  const std::string start = InputFile(path).start(kSignatureBytes);
  const std::string name = lower_case(path.filename().string());

  // DICOM comes first, since what comes before its own mark may be a TIFF header.
  if (is_dicom(start)) return open_dicom(path);
  if (start.starts_with("II") || start.starts_with("MM")) return open_tiff(path);
  if (start.starts_with("NRRD")) return ImageFile::with_header(path, open_nrrd(path));
  if (start.starts_with("\x89PNG")) return open_with_itk(path, ItkFormat::png);
  if (is_ole(start)) return open_txrm(path, role);
  if (start.starts_with("\x89HDF") || (is_container(path) && !start.empty())) return open_hdf5(path, role);
  if (name.ends_with(".xim")) return open_xim(path);
  if (name.ends_with(".his")) return open_his(path);
  if (name.ends_with(".mha") || name.ends_with(".mhd")) return open_with_itk(path, ItkFormat::meta_image);
  if (name.ends_with(".nii")) return open_with_itk(path, ItkFormat::nifti);
  if (name.ends_with(".nii.gz")) {
    throw InputError("unpack {} with gunzip first: ITK does not notice when a packed NIfTI file is cut off",
                     path.string());
  }
  if (name.ends_with(".vgi"))
    throw InputError("{} is the header of a volume, and holds no projections", path.string());
  if (name.ends_with(".zarr") || name.ends_with(".zarr.zip") || name.ends_with(".ozx"))
    throw InputError("{} is one file, and recon reads Zarr only as a folder. If it is a zip file, unpack it",
                     path.string());
  if (start.empty()) throw InputError("{} is empty. Copy it again", path.string());
  throw InputError(
      "{} is no TIFF, PNG, NRRD, MetaImage, NIfTI, DICOM, HDF5 or Zarr file. If it holds raw pixels, set "
      "projections.raw_type and projections.image_size_px",
      path.string());
}

}  // namespace recon::io
