#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkPNGImageIO.h>

#include <cstring>
#include <fstream>
#include <mutex>

#include "io/images/formats.hpp"
#include "io/images/itk/text_header.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

itk::ImageIOBase::Pointer make_reader(ItkFormat format) {
  if (format == ItkFormat::png) return itk::PNGImageIO::New();
  if (format == ItkFormat::meta_image) return itk::MetaImageIO::New();
  return itk::NiftiImageIO::New();
}

SampleType sample_type(const fs::path& path, const itk::ImageIOBase& reader) {
  using enum itk::IOComponentEnum;
  constexpr std::array kInOurOrder{UCHAR, CHAR, USHORT, SHORT, UINT, INT, FLOAT, DOUBLE};
  const auto* found = std::ranges::find(kInOurOrder, reader.GetComponentType());
  if (found == kInOurOrder.end())
    throw InputError("{} holds samples of a type that cannot be read. Save it as float", path.string());
  return static_cast<SampleType>(found - kInOurOrder.begin());
}

VolumeGrid grid_of(const itk::ImageIOBase& reader, const ImageLayout& layout) {
  const auto padded = [](std::vector<double> v) {
    v.resize(3);
    return Vec3{v[0], v[1], v[2]};
  };
  std::array<Vec3, 3> steps{};
  std::vector<double> origin;
  for (unsigned axis = 0; axis < reader.GetNumberOfDimensions(); ++axis) {
    steps[axis] = reader.GetSpacing(axis) * padded(reader.GetDirection(axis));
    origin.push_back(reader.GetOrigin(axis));
  }
  return grid_from_steps(layout, padded(origin), steps);
}

/// A long field comes in pieces, as in "recon_settings_0 = |...|".
void add_meta_image_fields(ImageLayout& layout, const itk::MetaDataDictionary& header) {
  for (const std::string& key : header.GetKeys()) {
    std::string text;
    if (!key.starts_with("recon_") || !itk::ExposeMetaData(header, key, text)) continue;
    if (!text.starts_with('|')) {
      add_field_text(layout, key, text);
    } else if (key.ends_with("_0")) {
      const std::string name = key.substr(0, key.size() - 2);
      std::string whole;
      for (int n = 0; itk::ExposeMetaData(header, fmt::format("{}_{}", name, n), text) && text.size() > 1;
           ++n)
        whole += text.substr(1, text.size() - 2);
      add_field_text(layout, name, whole);
    }
  }
}

class ItkFile final : public ImageFile {
 public:
  ItkFile(const fs::path& path, ItkFormat format)
      : ImageFile(path), format_(format), reader_(make_reader(format)) {
    const std::string data_name = format == ItkFormat::meta_image ? check_meta_image_header(path) : "";
    reader_->SetFileName(path.string());
    guarded([&] { reader_->ReadImageInformation(); });
    const unsigned dimensions = reader_->GetNumberOfDimensions();
    if (dimensions < 2 || dimensions > 3) throw_wrong_dimensions(path);
    const auto size = [&](unsigned axis) {
      return axis < dimensions ? static_cast<Index>(reader_->GetDimensions(axis)) : 1;
    };
    ImageLayout found;
    found.size = {size(0), size(1)};
    found.pages = size(2);
    found.type = sample_type(path, *reader_);
    found.channels = reader_->GetNumberOfComponents();
    set_layout(found);

    // A palette turns one bit into four samples.
    if (format == ItkFormat::png) require_stored(InputFile(path).size(), 32 * kDeflateRatio);
    if (format != ItkFormat::png) found.grid = grid_of(*reader_, found);
    if (format == ItkFormat::nifti && found.type >= SampleType::float32) {
      found.warning =
          fmt::format("the NIfTI library reads any NaN or infinity in {} as 0", path.filename().string());
    }
    if (format == ItkFormat::meta_image) {
      if (!meta_header().BinaryData())
        throw InputError("{} holds its pixels as text, which ITK cannot read in parts. Save it as binary",
                         path.string());
      if (lower_case(data_name) != "local") found.data_files = {data_name};
      add_meta_image_fields(found, reader_->GetMetaDataDictionary());
    }
    found.scratch_bytes = found.page_bytes();
    by_region_ = format == ItkFormat::nifti || reader_->CanStreamRead();
    found.compressed = !by_region_;
    set_layout(std::move(found));
    // ITK finds a short file only where it reads.
    std::vector<std::byte> last_row(layout().row_bytes());
    const Index rows = layout().size.rows;
    if (by_region_ && !has_raw_file())
      read_region({layout().pages - 1, layout().pages}, {rows - 1, rows}, last_row.data());
  }

  [[nodiscard]] const MetaImage& meta_header() const {
    return *dynamic_cast<itk::MetaImageIO&>(*reader_).GetMetaImagePointer();
  }

  [[nodiscard]] bool has_raw_file() const {
    std::error_code absent;
    return by_region_ && !layout().data_files.empty() && meta_header().HeaderSize() >= 0 &&
           is_regular_file(path().parent_path() / layout().data_files.front(), absent);
  }

  /// MetaIO goes on as if all were well when its compressed data are damaged, and it loses its way to a data
  /// file if a name has a backslash or begins with "=". So those data are read here.
  [[nodiscard]] std::unique_ptr<ImageFile> without_meta_io() const {
    if (has_raw_file()) {
      return open_raw(path().parent_path() / layout().data_files.front(), layout(),
                      {meta_header().HeaderSize(), meta_header().BinaryDataByteOrderMSB()});
    }
    if (format_ != ItkFormat::meta_image || by_region_) return nullptr;
    const MetaImage& header = meta_header();
    if (!layout().data_files.empty()) {
      return open_deflated(path().parent_path() / layout().data_files.front(), layout(),
                           {std::max(header.HeaderSize(), 0), header.BinaryDataByteOrderMSB()}, 0);
    }
    std::ifstream file(path(), std::ios::binary);
    for (std::string line; !trimmed(line).starts_with("ElementDataFile") && file;) std::getline(file, line);
    return open_deflated(path(), layout(),
                         {std::max<Index>(file.tellg(), 0), header.BinaryDataByteOrderMSB()}, 0);
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const std::scoped_lock lock(mutex_);
    if (by_region_) {
      read_region({page, page + 1}, rows, out.data());
      return;
    }
    if (whole_.empty()) {
      std::vector<std::byte> samples(layout().pages * layout().page_bytes());
      read_region({0, layout().pages}, {0, layout().size.rows}, samples.data());
      whole_ = std::move(samples);
    }
    std::memcpy(out.data(), &whole_[page * layout().page_bytes() + rows.begin * layout().row_bytes()],
                out.size());
  }

 private:
  void read_region(Range pages, Range rows, std::byte* out) const {
    itk::ImageIORegion region(reader_->GetNumberOfDimensions());
    const std::array ranges{Range{0, layout().size.columns}, rows, pages};
    for (unsigned axis = 0; axis < region.GetImageDimension(); ++axis) {
      region.SetIndex(axis, ranges[axis].begin);
      region.SetSize(axis, ranges[axis].size());
    }
    reader_->SetIORegion(region);
    guarded([&] { reader_->Read(out); });
  }

  void guarded(const std::function<void()>& call) const {
    // The MetaIO and NIfTI libraries keep global state.
    static std::mutex one_at_a_time;
    std::unique_lock lock(one_at_a_time, std::defer_lock);
    if (format_ != ItkFormat::png) lock.lock();
    try {
      call();
    } catch (const itk::ExceptionObject&) {
      throw InputError("{} is damaged or cut off, or its data file is missing. Copy it again",
                       path().string());
    }
  }

  ItkFormat format_;
  itk::ImageIOBase::Pointer reader_;
  bool by_region_ = false;  // Otherwise the whole file is decoded at the first read.
  mutable std::mutex mutex_;
  mutable std::vector<std::byte> whole_;
};

}  // namespace

std::unique_ptr<ImageFile> open_with_itk(const fs::path& path, ItkFormat format) {
  auto file = std::make_unique<ItkFile>(path, format);
  if (auto direct = file->without_meta_io()) return ImageFile::with_header(path, std::move(direct));
  return file;
}

}  // namespace recon::io
