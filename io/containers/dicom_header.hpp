#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace recon::io {

/// Group and element, as in 0x0018'1110.
using DicomTag = std::uint32_t;
inline constexpr DicomTag kPixelsTag = 0x7FE0'0010;

/// What a DICOM file says before its pixels, read through the GDCM that ITK bundles. A tag counts wherever it
/// stands, so that the sequences of enhanced and of older files read alike.
class DicomHeader {
 public:
  /// Throws InputError if the file is damaged.
  explicit DicomHeader(const std::filesystem::path& path);

  /// Of the first occurrence; empty if there is none.
  [[nodiscard]] std::string text(DicomTag tag) const;
  /// Of all occurrences, in the file's order.
  [[nodiscard]] std::vector<double> numbers(DicomTag tag) const;
  /// The first number of the first of these tags that has one.
  [[nodiscard]] std::optional<double> number(std::initializer_list<DicomTag> tags) const;

 private:
  std::multimap<DicomTag, std::string> values_;
};

/// Before any use of GDCM, which otherwise prints.
void quieten_gdcm();

}  // namespace recon::io
