#include "app/core/output/file_names.hpp"

#include <algorithm>

namespace recon::app {

std::string shortened(std::string name, std::size_t bytes) {
  if (name.size() <= bytes) return name;
  const std::size_t least = bytes - std::min<std::size_t>(bytes, 3);
  while (bytes > least && (name[bytes] & 0xC0) == 0x80) --bytes;  // The cut would split a UTF-8 character.
  name.resize(bytes);
  return name;
}

}  // namespace recon::app
