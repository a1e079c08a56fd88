#include "io/images/hdf5/hdf5_string.hpp"

#include <optional>

#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

/// The library allocates and clears a string of variable length before it looks whether the file has it. What
/// is stored in the string's place begins with its length, and a conversion that changes nothing hands that
/// out.
std::optional<Index> claimed_length(hid_t type, const ReadAs& read) {
  const H5Id length_type = H5Tcreate(H5T_OPAQUE, sizeof(std::uint32_t));
  const auto keep = [](hid_t, hid_t to, H5T_cdata_t* step, std::size_t, std::size_t, std::size_t, void*,
                       void*, hid_t) -> herr_t {
    return step->command != H5T_CONV_INIT || H5Tget_size(to) == sizeof(std::uint32_t) ? 0 : -1;
  };
  std::uint32_t length = 0;
  if (H5Tregister(H5T_PERS_SOFT, "recon", type, length_type, keep) < 0) return std::nullopt;
  const herr_t status = read(length_type, &length);
  H5Tunregister(H5T_PERS_SOFT, "recon", H5I_INVALID_HID, H5I_INVALID_HID, keep);
  return status < 0 ? std::nullopt : std::optional<Index>(length);
}

}  // namespace

std::string string_of(const std::filesystem::path& path, const H5Id& type, const H5Id& space,
                      const ReadAs& read) {
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return "";
  const bool variable = H5Tis_variable_str(type) > 0;
  const std::optional<Index> length =
      variable ? claimed_length(type, read) : static_cast<Index>(H5Tget_size(type));
  if (!length || (variable && H5Tget_size(H5Id(H5Tget_super(type))) != 1)) throw_damaged(path);
  require_at_most(path, *length, kMostTextBytes, "bytes in one text");
  std::string text;
  if (variable) {
    char* own = nullptr;
    if (read(type, static_cast<void*>(&own)) < 0) throw_damaged(path);
    text = own != nullptr ? own : "";
    H5free_memory(own);
  } else {
    text.resize(*length);
    if (read(type, text.data()) < 0) throw_damaged(path);
  }
  return std::string(trimmed(text.substr(0, text.find('\0'))));
}

bool is_shorter_than_its_string(hid_t attribute) {
  if (H5Tis_variable_str(H5Id(H5Aget_type(attribute))) <= 0 ||
      H5Sget_simple_extent_npoints(H5Id(H5Aget_space(attribute))) != 1)
    return false;
  std::size_t address_bytes = 0;
  H5Pget_sizes(H5Id(H5Fget_create_plist(H5Id(H5Iget_file_id(attribute)))), &address_bytes, nullptr);
  // A length, a heap's address and an index.
  return H5Aget_storage_size(attribute) < 4 + address_bytes + 4;
}

}  // namespace recon::io
