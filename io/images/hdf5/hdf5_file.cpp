#include "io/images/hdf5/hdf5_file.hpp"

#include <map>
#include <set>

#include "io/images/hdf5/hdf5_chunks.hpp"
#include "io/images/hdf5/hdf5_library.hpp"
#include "io/images/hdf5/hdf5_parts.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

bool has_its_filters(hid_t dataset) { return H5Pall_filters_avail(H5Id(H5Dget_create_plist(dataset))) != 0; }

void require_filters(const std::filesystem::path& path, hid_t dataset) {
  if (!has_its_filters(dataset)) {
    throw InputError("{} is compressed by a filter that is not installed. Set HDF5_PLUGIN_PATH to its folder",
                     path.string());
  }
}

std::pair<SampleType, hid_t> sample_type_of(hid_t dataset) {
  const H5Id type = H5Dget_type(dataset);
  const std::size_t bytes = H5Tget_size(type);
  if (H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE && bytes <= 2)
    return {SampleType::uint16, H5T_NATIVE_UINT16};
  if (H5Tget_class(type) == H5T_INTEGER && bytes <= 4) {
    return H5Tget_sign(type) == H5T_SGN_NONE ? std::pair{SampleType::uint32, H5T_NATIVE_UINT32}
                                             : std::pair{SampleType::int32, H5T_NATIVE_INT32};
  }
  return {SampleType::float32, H5T_NATIVE_FLOAT};
}

/// Returns nothing unless there is just one string. `read` fills a buffer, and is negative on failure.
std::string string_of(const std::filesystem::path& path, const H5Id& type, const H5Id& space,
                      const std::function<herr_t(hid_t type, void* out)>& read) {
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return "";
  std::string text;
  if (H5Tis_variable_str(type) > 0) {
    char* own = nullptr;
    if (read(type, static_cast<void*>(&own)) < 0) throw_damaged(path);
    text = own != nullptr ? own : "";
    H5free_memory(own);
  } else {
    require_at_most(path, static_cast<Index>(H5Tget_size(type)), kMostTextBytes, "bytes in one text");
    text.resize(H5Tget_size(type));
    if (read(type, text.data()) < 0) throw_damaged(path);
  }
  return std::string(trimmed(text.substr(0, text.find('\0'))));
}

/// The library would read past the end of such an attribute, and a trial does not notice that.
bool is_shorter_than_its_string(hid_t attribute) {
  if (H5Tis_variable_str(H5Id(H5Aget_type(attribute))) <= 0 ||
      H5Sget_simple_extent_npoints(H5Id(H5Aget_space(attribute))) != 1)
    return false;
  std::size_t address_bytes = 0;
  H5Pget_sizes(H5Id(H5Fget_create_plist(H5Id(H5Iget_file_id(attribute)))), &address_bytes, nullptr);
  return H5Aget_storage_size(attribute) <
         4 + address_bytes + 4;  // It holds a length, an address and an index.
}

}  // namespace

struct Hdf5File::Handles {
  H5Id file;
  std::filesystem::path path;
  std::map<std::string, H5Id> datasets;
  std::map<std::string, ChunkCache> caches;
  std::map<std::string, InputFile> holders;
  std::map<std::string, Index> heights;
  std::set<std::string> read_in_bands;

  hid_t dataset(const std::string& name) {
    if (datasets.contains(name)) return datasets.at(name);
    if (!caches.contains(name)) caches[name] = checked_cache(name);
    const H5Id access = H5Pcreate(H5P_DATASET_ACCESS);
    set_cache(access, read_in_bands.contains(name) ? caches[name].for_bands() : caches[name]);
    return datasets.emplace(name, H5Dopen2(file, name.c_str(), access)).first->second;
  }

  /// A cache drops no chunk until it is full, so a reader of bands gets a smaller one.
  void suit_cache(const std::string& name, Range rows) {
    const bool is_band = caches.at(name).is_band(rows, heights.at(name));
    if (is_band == read_in_bands.contains(name)) return;
    if (!read_in_bands.insert(name).second) read_in_bands.erase(name);
    // All who have a dataset open share the first one's cache, as the flats and the projections of one file
    // do.
    for (Handles* each : all()) {
      if (each == this || (each->path == path && each->read_in_bands.contains(name) != is_band))
        each->datasets.erase(name);
    }
  }

  /// The library's lock guards them.
  static std::set<Handles*>& all() {
    static auto* const open = new std::set<Handles*>;  // A file may be closed while the program exits.
    return *open;
  }

  /// The object is closed again, since a dataset keeps the cache with which it was first opened.
  [[nodiscard]] ChunkCache checked_cache(const std::string& name) const {
    const H5Id object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (H5L_info2_t link{};
        object < 0 && H5Lget_info2(file, name.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD)
      throw_damaged(holder_of(file));
    ChunkCache cache;
    for_each_hdf5_part(object, [&](hid_t part) {
      require_values_in_file(part);
      add_to_cache(cache, part);
    });
    return cache;
  }
};

Hdf5File::Hdf5File(std::filesystem::path path) : path_(std::move(path)) {
  const InputFile readable(path_);  // Its errors say why a file does not open.
  const auto lock = enter_hdf5();
  register_hdf5_lzf();
  const hid_t file = open_hdf5_file(path_);
  if (file < 0 && failed_for_a_writer()) {
    throw InputError("{} is still being written, or its writer died. If it did, try h5clear -s on a copy",
                     path_.string());
  }
  if (file < 0)
    throw InputError("{} is no HDF5 file, or is damaged or cut off. Copy it again", path_.string());
  handles_ = std::make_unique<Handles>(file, path_);
  Handles::all().insert(handles_.get());
}

Hdf5File::~Hdf5File() {
  const auto lock = enter_hdf5();
  Handles::all().erase(handles_.get());
  handles_.reset();
}

std::vector<std::string> Hdf5File::children(const std::string& group) const {
  const auto lock = enter_hdf5();
  std::vector<std::string> names;
  const auto keep = [](hid_t, const char* name, const H5L_info2_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  const H5Id own = H5Gopen2(handles_->file, group.c_str(), H5P_DEFAULT);
  if (own >= 0 && H5Literate2(own, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names) < 0)
    throw_damaged(path_);
  require_at_most(path_, std::ssize(names), kMostPages, "entries in one group");
  return names;
}

std::vector<double> Hdf5File::numbers(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  const hid_t data = handles_->dataset(dataset);
  require_data_files(dataset, dataset);
  if (!holds_numbers(data)) return {};
  const hssize_t count = H5Sget_simple_extent_npoints(H5Id(H5Dget_space(data)));
  require_at_most(path_, count, kMostTextValues, "values in " + dataset);
  std::vector<double> values(std::max<hssize_t>(count, 0));
  if (!values.empty() && H5Dread(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
    require_filters(path_, data);
    throw_damaged(path_);
  }
  return values;
}

std::string Hdf5File::text(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  const hid_t data = handles_->dataset(dataset);
  if (!has_its_filters(data)) return "";  // A filter that is not installed is no damage.
  return string_of(path_, H5Dget_type(data), H5Dget_space(data), [&](hid_t type, void* out) {
    return H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out);
  });
}

std::string Hdf5File::attribute(const std::string& object, const char* name) const {
  const auto lock = enter_hdf5();
  const H5Id own = H5Aopen_by_name(handles_->file, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT);
  if (is_shorter_than_its_string(own)) throw_damaged(path_);
  return string_of(path_, H5Aget_type(own), H5Aget_space(own),
                   [&](hid_t type, void* out) { return H5Aread(own, type, out); });
}

std::vector<double> Hdf5File::attribute_numbers(const std::string& object, const char* name) const {
  constexpr hssize_t kMostValues = 16;
  const auto lock = enter_hdf5();
  const H5Id own = H5Aopen_by_name(handles_->file, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT);
  const H5T_class_t kind = H5Tget_class(H5Id(H5Aget_type(own)));
  const hssize_t count = H5Sget_simple_extent_npoints(H5Id(H5Aget_space(own)));
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || count < 1 || count > kMostValues) return {};
  std::vector<double> values(count);
  if (H5Aread(own, H5T_NATIVE_DOUBLE, values.data()) < 0) throw_damaged(path_);
  return values;
}

bool Hdf5File::has(const std::string& name) const {
  const auto lock = enter_hdf5();
  return H5Lexists(handles_->file, name.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::filesystem::path> Hdf5File::data_files(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  std::vector<std::filesystem::path> files;
  const hid_t data = handles_->dataset(dataset);
  if (data < 0) {
    std::array<char, 4096> name{};
    H5L_info2_t link{};
    const char* file = nullptr;
    if (H5Lget_info2(handles_->file, dataset.c_str(), &link, H5P_DEFAULT) >= 0 &&
        link.type == H5L_TYPE_EXTERNAL &&
        H5Lget_val(handles_->file, dataset.c_str(), name.data(), name.size() - 1, H5P_DEFAULT) >= 0 &&
        H5Lunpack_elink_val(name.data(), name.size(), nullptr, &file, nullptr) >= 0) {
      files.push_back(path_.parent_path() / file);
    }
    return files;
  }
  const std::filesystem::path holder = holder_of(data);
  if (holder != path_) files.push_back(holder);
  for (const auto& [file, name] : virtual_parts(data)) {
    if (file != holder) files.push_back(file);
  }
  return files;
}

std::optional<Index> Hdf5File::frames_if_unclosed(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  std::set files{path_};
  for (const std::filesystem::path& file : data_files(dataset)) files.insert(file);
  const auto unclosed = [](const std::filesystem::path& file) {
    return exists(file) && !is_closed_hdf5_file(file);
  };
  const hid_t data = handles_->dataset(dataset);
  return data >= 0 && std::ranges::any_of(files, unclosed) ? std::optional(written_frames(data))
                                                           : std::nullopt;
}

void Hdf5File::release(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  handles_->datasets.erase(dataset);
}

void Hdf5File::require_data_files(const std::string& dataset, std::string_view content) const {
  for (const std::filesystem::path& file : data_files(dataset)) {
    if (!std::filesystem::exists(file))
      throw InputError("{} keeps {} in {}, which is absent", path_.string(), content, file.string());
  }
}

ImageLayout Hdf5File::layout(const std::string& dataset) const {
  const auto lock = enter_hdf5();
  ImageLayout layout;
  require_data_files(dataset, "its images");
  for (const std::filesystem::path& file : data_files(dataset))
    layout.data_files.push_back(std::filesystem::absolute(file).string());
  const hid_t data = handles_->dataset(dataset);
  const H5Id space = H5Dget_space(data);
  const int rank = H5Sget_simple_extent_ndims(space);
  if ((rank != 2 && rank != 3) || !holds_numbers(data))
    throw InputError("{} holds no stack of images in {}", path_.string(), dataset);
  std::array<hsize_t, 3> size{1, 1, 1};
  H5Sget_simple_extent_dims(space, &size[3 - rank], nullptr);
  for (const hsize_t extent : size)
    require_at_most(path_, static_cast<Index>(std::min<hsize_t>(extent, INT64_MAX)), kMostPages,
                    "images, rows or columns");
  layout.pages = static_cast<Index>(size[0]);
  layout.size = {static_cast<Index>(size[2]), static_cast<Index>(size[1])};
  layout.type = sample_type_of(data).first;
  const H5Id creation = H5Dget_create_plist(data);
  layout.compressed = H5Pget_nfilters(creation) > 0;
  require_filters(path_, data);
  // Frames that were never written read as zeros. A scan that was ended early has some, and a dark may be all
  // zeros.
  if (layout.pages * layout.page_bytes() > 1024 * kMiB && H5Pget_layout(creation) != H5D_VIRTUAL &&
      H5Pget_external_count(creation) <= 0)
    require_holds(path_, layout.pages * layout.page_bytes(), static_cast<Index>(H5Dget_storage_size(data)),
                  16 * kDeflateRatio);
  if (std::array<hsize_t, 3> chunk{1, 1, 1};
      layout.compressed && H5Pget_chunk(creation, rank, chunk.data()) > 0)
    layout.resident_bytes =
        2 * static_cast<Index>(chunk[0] * chunk[1] * chunk[2]) * sample_bytes(layout.type);
  handles_->caches.at(dataset).describe_in(layout);
  handles_->heights[dataset] = layout.size.rows;
  handles_->holders.try_emplace(dataset, holder_of(data));
  return layout;
}

void Hdf5File::read(const std::string& dataset, Index frame, Range rows, std::span<std::byte> out) const {
  const auto lock = enter_hdf5();
  handles_->suit_cache(dataset, rows);
  const hid_t data = handles_->dataset(dataset);
  const auto [type, native] = sample_type_of(data);
  const H5Id space = H5Dget_space(data);
  const int rank = H5Sget_simple_extent_ndims(space);
  const std::array<hsize_t, 3> start{static_cast<hsize_t>(frame), static_cast<hsize_t>(rows.begin), 0};
  const std::array<hsize_t, 3> count{1, static_cast<hsize_t>(rows.size()),
                                     out.size() / (rows.size() * sample_bytes(type))};
  const H5Id memory = H5Screate_simple(rank, &count[3 - rank], nullptr);
  if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &start[3 - rank], nullptr, &count[3 - rank], nullptr) < 0 ||
      H5Dread(data, native, memory, space, H5P_DEFAULT, out.data()) < 0) {
    throw_damaged(path_);
  }
  // If the file has been cut off since it was opened, the library has read zeros, and this throws.
  const InputFile& holder = handles_->holders.at(dataset);
  std::ignore = holder.number_at<char>(holder.size() - 1);
}

}  // namespace recon::io
