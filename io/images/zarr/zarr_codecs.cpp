#include "io/images/zarr/zarr_codecs.hpp"

#include <blosc.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <cstring>

#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// ISA-L only reads these bytes.
std::uint8_t* for_isal(std::span<const std::byte> bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
}

bool inflate_chunk(std::span<const std::byte> stored, std::span<std::byte> out, std::uint32_t wrapper) {
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = wrapper;
  state->next_in = for_isal(stored);
  state->avail_in = static_cast<std::uint32_t>(stored.size());
  state->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  state->avail_out = static_cast<std::uint32_t>(out.size());
  return isal_inflate(state.get()) == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH &&
         state->avail_out == 0;
}

}  // namespace

void throw_unknown_codec(const std::filesystem::path& array, std::string_view name) {
  throw InputError(
      "{} is stored with the codec \"{:.40}\", which recon cannot read there. Save it with one of blosc, "
      "zstd, "
      "gzip and zlib, or with none",
      array.string(), name);
}

void ZarrCodecs::add(std::string_view name, const std::filesystem::path& array) {
  constexpr std::array<std::string_view, 5> kNames{"", "blosc", "zstd", "gzip", "zlib"};
  constexpr std::string_view kPrefix = "numcodecs.";
  const auto* found = std::ranges::find(kNames, name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0));
  if (name == "crc32c" && !has_checksum) {
    has_checksum = true;
  } else if (found != kNames.begin() && found != kNames.end() && packing == Packing::none && !has_checksum) {
    packing = static_cast<Packing>(found - kNames.begin());
  } else {
    throw_unknown_codec(array, name);
  }
}

bool ZarrCodecs::unpack(std::span<const std::byte> stored, std::span<std::byte> out) const {
  if (has_checksum && !ends_with_its_checksum(stored)) return false;
  if (has_checksum) stored = stored.first(stored.size() - kZarrChecksumBytes);
  switch (packing) {
    case Packing::blosc: {
      std::size_t bytes = 0;
      return blosc_cbuffer_validate(stored.data(), stored.size(), &bytes) == 0 && bytes == out.size() &&
             blosc_decompress_ctx(stored.data(), out.data(), out.size(), 1) == std::ssize(out);
    }
    case Packing::zstd:
      return ZSTD_decompress(out.data(), out.size(), stored.data(), stored.size()) == out.size();
    case Packing::gzip:
      return inflate_chunk(stored, out, ISAL_GZIP);
    case Packing::zlib:
      return inflate_chunk(stored, out, ISAL_ZLIB);
    case Packing::none:
      break;
  }
  if (stored.size() != out.size()) return false;
  std::ranges::copy(stored, out.begin());
  return true;
}

bool ends_with_its_checksum(std::span<const std::byte> bytes) {
  const Index length = std::ssize(bytes) - kZarrChecksumBytes;
  if (length < 0) return false;
  const std::uint32_t checksum = ~crc32_iscsi(for_isal(bytes), static_cast<int>(length), UINT32_MAX);
  return std::memcmp(&checksum, &bytes[length], sizeof(checksum)) == 0;
}

}  // namespace recon::io
