#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recon/core/index.hpp"

namespace recon::io {

/// A tag is a group and an element, as in 0x0018'1110.
using DicomTag = std::uint32_t;
inline constexpr DicomTag kFrameCount = 0x0028'0008;
inline constexpr DicomTag kRowCount = 0x0028'0010;
inline constexpr DicomTag kColumnCount = 0x0028'0011;
inline constexpr DicomTag kImageComments = 0x0020'4000;
/// recon reserves a block of private elements with the first, since no standard text is long enough for the
/// second.
inline constexpr DicomTag kOwnCreator = 0x0073'0010;
inline constexpr DicomTag kOwnLongFields = 0x0073'1000;

/// Says where and how a file holds its pixels. They are plain, packed into fragments, or absent.
struct DicomPixels {
  std::string syntax;          ///< This is the transfer syntax's UID.
  std::optional<Range> plain;  ///< The file may end before they do.
  bool in_words = false;       ///< Plain pixels may be stored as words of 16 bits, whatever their size.
  std::vector<Range> fragments;
};

/// Holds what the standard's tags say before the pixels of a DICOM file. A tag counts wherever it stands, so
/// that the sequences of enhanced and of older files read alike. Icons and private or very deep sequences are
/// passed over.
class DicomHeader {
 public:
  /// Throws InputError if the file is damaged.
  explicit DicomHeader(const std::filesystem::path& path);

  /// Returns the first occurrence, or nothing if there is none.
  [[nodiscard]] std::string text(DicomTag tag) const;
  /// Returns the numbers of all occurrences, in the file's order.
  [[nodiscard]] std::vector<double> numbers(DicomTag tag) const;
  /// Returns the first number of the first of these tags that has one.
  [[nodiscard]] std::optional<double> number(std::initializer_list<DicomTag> tags) const;
  /// Looks only outside the sequences, which may describe other images. The count is from 0 to 2^24, so that
  /// products of two are safe.
  [[nodiscard]] std::optional<Index> own_count(DicomTag tag) const;

  [[nodiscard]] const DicomPixels& pixels() const { return pixels_; }

 private:
  struct Values {
    std::string first;
    std::string own;
    std::string all;  ///< Backslashes part the occurrences.
  };

  std::map<DicomTag, Values> values_;
  DicomPixels pixels_;
};

}  // namespace recon::io
