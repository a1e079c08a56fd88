#include "io/containers/dicom_lengths.hpp"

#include <array>
#include <bit>
#include <utility>

#include "io/images/formats.hpp"
#include "io/input_file.hpp"

namespace recon::io {
namespace {

constexpr std::uint32_t kItemTag = 0xFFFE'E000;
constexpr std::uint32_t kPixelsTag = 0x7FE0'0010;
constexpr std::uint32_t kSyntaxTag = 0x0002'0010;
constexpr std::string_view kExplicit = "1.2.840.10008.1.2.1";
constexpr std::uint32_t kUndefinedLength = 0xFFFF'FFFF;
/// In the place of an end.
constexpr Index kFragments = INT64_MAX;

std::uint32_t tag_at(const InputFile& file, Index at) {
  return std::rotl(file.number_at<std::uint32_t>(at), 16);
}

struct DicomElement {
  std::uint32_t tag;
  Index value = 0;  // where it begins
  Index length = 0;

  /// Files mix the two encodings, so two capitals after the tag count as a stated type unless it is
  /// `implicit`.
  DicomElement(const InputFile& file, Index at, bool implicit) : tag(tag_at(file, at)), value(at + 8) {
    const auto letters = file.number_at<std::array<char, 2>>(at + 4);
    const std::string_view type(letters.data(), 2);
    constexpr std::array kLongTypes{"OB", "OD", "OF", "OL", "OV", "OW", "SQ",
                                    "SV", "UC", "UN", "UR", "UT", "UV"};
    if (is_item_or_end() || (implicit && tag >> 16 != 2) ||
        !std::ranges::all_of(type, [](char c) { return c >= 'A' && c <= 'Z'; })) {
      length = file.number_at<std::uint32_t>(at + 4);
    } else if (std::ranges::count(kLongTypes, type) > 0) {
      length = file.number_at<std::uint32_t>(std::exchange(value, at + 12));
    } else {
      length = file.number_at<std::uint16_t>(at + 6);
    }
  }

  [[nodiscard]] bool is_item_or_end() const { return tag >> 16 == kItemTag >> 16; }
};

}  // namespace

void check_dicom_lengths(const std::filesystem::path& path) {
  const InputFile file(path);
  if (!is_dicom(file.start(kSignatureBytes))) return;
  std::string syntax;
  std::vector<Index> ends;  // of the sequences and items that are open; the file's, where a mark ends them
  Index elements = 0;
  for (Index at = kSignatureBytes; at + 8 <= file.size();) {
    if (tag_at(file, at) >> 16 != 2 &&
        (syntax == "1.2.840.10008.1.2.2" || syntax == "1.2.840.10008.1.2.1.99"))
      return;
    while (!ends.empty() && at >= ends.back()) ends.pop_back();
    const DicomElement element(file, at, syntax == "1.2.840.10008.1.2");
    if (element.tag == kPixelsTag && ends.empty() && kExplicit.starts_with(syntax)) return;  // plain pixels
    const bool undefined = element.length == kUndefinedLength;
    const Index end = undefined ? file.size() : element.value + element.length;
    if (end > file.size()) throw_cut_off(path, file.size(), end);
    if (element.tag == kSyntaxTag && element.length < 64) {
      std::array<char, 64> text{};
      file.read(element.value, std::as_writable_bytes(std::span(text)).first(element.length));
      syntax = text.data();
    }
    // An icon's packed pixels come in items too, which hold no elements.
    const bool holds_elements =
        element.tag == kItemTag && (undefined || ends.empty() || ends.back() != kFragments);
    const bool holds_items = !element.is_item_or_end() &&
                             (undefined || (element.length >= 8 && tag_at(file, element.value) == kItemTag));
    if (holds_elements || holds_items)
      ends.push_back(element.tag == kPixelsTag && undefined ? kFragments : end);
    if (element.is_item_or_end() && element.tag != kItemTag && !ends.empty()) ends.pop_back();
    at = holds_elements || holds_items || undefined ? element.value : end;
    require_at_most(path, std::ssize(ends), kMostNesting, "levels of nesting");
    require_at_most(path, ++elements, kMostTextValues, "elements");
  }
}

}  // namespace recon::io
