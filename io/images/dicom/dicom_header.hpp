#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recon/core/index.hpp"

namespace recon::io {

/// Group and element, as in 0x0018'1110.
using DicomTag = std::uint32_t;
inline constexpr DicomTag kFrameCount = 0x0028'0008;
inline constexpr DicomTag kRowCount = 0x0028'0010;
inline constexpr DicomTag kColumnCount = 0x0028'0011;

/// Where and how a file holds its pixels. One that has none has neither an offset nor fragments.
struct DicomPixels {
  std::string syntax;            ///< the transfer syntax's UID
  std::optional<Index> offset;   ///< of plain pixels, which may be cut off
  bool in_words = false;         ///< whether those are stored as words of 16 bits, whatever their size
  std::vector<Range> fragments;  ///< of packed ones
};

/// What the standard's tags say before the pixels of a DICOM file. A tag counts wherever it stands, so that
/// the sequences of enhanced and of older files read alike.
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
  /// Outside all sequences, which may describe other images. It is from 0 to 2^24, so that products of two
  /// are safe.
  [[nodiscard]] std::optional<Index> own_count(DicomTag tag) const;

  [[nodiscard]] const DicomPixels& pixels() const { return pixels_; }

 private:
  struct Values {
    std::string first;
    std::string own;
    std::string all;  ///< parted by backslashes
  };

  std::map<DicomTag, Values> values_;
  DicomPixels pixels_;
};

/// Before any use of GDCM, which otherwise prints.
void quieten_gdcm();

}  // namespace recon::io
