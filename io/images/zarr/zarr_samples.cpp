#include "io/images/zarr/zarr_samples.hpp"

#include <cmath>
#include <cstring>

namespace recon::io {
namespace {

template <class Stored, class Sample>
void convert_stored(const std::byte* stored, Index stride, bool big_endian, Index count, std::byte* out) {
  if (std::is_same_v<Stored, Sample> && stride == sizeof(Stored) && !big_endian) {
    std::memcpy(out, stored, count * stride);
    return;
  }
  for (Index n = 0; n < count; ++n) {
    std::array<std::byte, sizeof(Stored)> bytes{};
    std::memcpy(bytes.data(), stored + n * stride, sizeof(Stored));
    if (big_endian) std::ranges::reverse(bytes);
    const auto sample = static_cast<Sample>(std::bit_cast<Stored>(bytes));
    std::memcpy(out + n * sizeof(Sample), &sample, sizeof(Sample));
  }
}

template <class Stored>
void store_number(double value, std::byte* out) {
  if constexpr (std::is_integral_v<Stored>) {
    using Limits = std::numeric_limits<Stored>;
    value = std::isnan(value) ? 0
                              : std::clamp<double>(value, Limits::min(),
                                                   std::nextafter(static_cast<double>(Limits::max()) + 1, 0));
  }
  const auto stored = static_cast<Stored>(value);
  std::memcpy(out, &stored, sizeof(Stored));
}

template <class Stored, class Sample = Stored>
constexpr ZarrType zarr_type(std::string_view code, std::string_view name, SampleType read_as) {
  return {code, name, sizeof(Stored), read_as, convert_stored<Stored, Sample>, store_number<Stored>};
}

constexpr std::array kZarrTypes{zarr_type<std::uint8_t>("b1", "bool", SampleType::uint8),
                                zarr_type<std::uint8_t>("u1", "uint8", SampleType::uint8),
                                zarr_type<std::int8_t>("i1", "int8", SampleType::int8),
                                zarr_type<std::uint16_t>("u2", "uint16", SampleType::uint16),
                                zarr_type<std::int16_t>("i2", "int16", SampleType::int16),
                                zarr_type<std::uint32_t>("u4", "uint32", SampleType::uint32),
                                zarr_type<std::int32_t>("i4", "int32", SampleType::int32),
                                zarr_type<std::uint64_t, double>("u8", "uint64", SampleType::float64),
                                zarr_type<std::int64_t, double>("i8", "int64", SampleType::float64),
                                zarr_type<_Float16, float>("f2", "float16", SampleType::float32),
                                zarr_type<float>("f4", "float32", SampleType::float32),
                                zarr_type<double>("f8", "float64", SampleType::float64)};

}  // namespace

const ZarrType& zarr_type_of(const ZarrNode& array) {
  const Json& stated = array.metadata.at(array.version == 2 ? "dtype" : "data_type");
  for (const ZarrType& type : kZarrTypes) {
    for (const char order : {'<', '>', '|'}) {
      if (stated == (array.version == 2 ? order + std::string(type.code) : std::string(type.name)))
        return type;
    }
  }
  throw InputError(
      "{} holds values of the type {:.40}, and recon reads only real numbers. Save it as float32",
      array.folder.string(), compact_text(stated));
}

std::array<std::byte, 8> zarr_fill_of(const ZarrNode& array, const ZarrType& type) {
  const Json fill = array.metadata.value("fill_value", Json());
  double value = fill == true ? 1 : 0;
  if (fill.is_number()) value = fill.get<double>();
  if (fill.is_string()) {
    const std::string text = fill;
    // These are the sample's bits.
    if (text.starts_with("0x"))
      return std::bit_cast<std::array<std::byte, 8>>(std::strtoull(text.c_str(), nullptr, 16));
    value = std::strtod(text.c_str(), nullptr);
  }
  std::array<std::byte, 8> sample{};
  type.store(value, sample.data());
  return sample;
}

}  // namespace recon::io
