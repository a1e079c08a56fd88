#include "io/containers/dicom_lengths.hpp"

#include <array>
#include <bit>
#include <utility>

#include "io/containers/dicom_header.hpp"
#include "io/images/formats.hpp"
#include "io/input_file.hpp"

namespace recon::io {
namespace {

constexpr std::uint32_t kItemTag = 0xFFFE'E000;
constexpr std::uint32_t kSyntaxTag = 0x0002'0010;
constexpr std::string_view kExplicit = "1.2.840.10008.1.2.1";
constexpr std::uint32_t kUndefinedLength = 0xFFFF'FFFF;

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
    // Any other type, known or not, has a length of four bytes.
    constexpr std::array kShortTypes{"AE", "AS", "AT", "CS", "DA", "DS", "DT", "FD", "FL", "IS", "LO",
                                     "LT", "PN", "SH", "SL", "SS", "ST", "TM", "UI", "UL", "US"};
    if (is_item_or_end() || (implicit && tag >> 16 != 2) ||
        !std::ranges::all_of(type, [](char c) { return c >= 'A' && c <= 'Z'; })) {
      length = file.number_at<std::uint32_t>(at + 4);
    } else if (std::ranges::count(kShortTypes, type) == 0) {
      length = file.number_at<std::uint32_t>(std::exchange(value, at + 12));
    } else {
      length = file.number_at<std::uint16_t>(at + 6);
    }
  }

  [[nodiscard]] bool is_item_or_end() const { return tag >> 16 == kItemTag >> 16; }
};

/// The sequences and items that are open.
class DicomNesting {
 public:
  [[nodiscard]] Index depth() const { return std::ssize(ends_); }

  [[nodiscard]] bool admits(const DicomElement& element) const {
    return ends_.empty() || ends_.back() != kFragments || element.is_item_or_end();
  }

  /// Returns where the next element begins: inside this one, or after it.
  Index pass(const InputFile& file, const DicomElement& element) {
    const bool undefined = element.length == kUndefinedLength;
    const Index end = undefined ? kMarkedEnd : element.value + element.length;
    bool opens = undefined;
    if (element.tag == kItemTag) {
      opens = undefined || ends_.empty() || ends_.back() != kFragments;
    } else if (element.is_item_or_end()) {
      opens = false;
      if (!ends_.empty()) ends_.pop_back();
    } else if (!undefined && element.length >= 8) {
      opens = tag_at(file, element.value) == kItemTag;
    }
    if (opens) ends_.push_back(element.tag == kPixelsTag && undefined ? kFragments : end);
    const Index next = opens || undefined ? element.value : end;
    while (!ends_.empty() && next >= ends_.back()) ends_.pop_back();
    return next;
  }

 private:
  static constexpr Index kMarkedEnd = INT64_MAX - 1;
  /// Packed pixels come in items too, which hold no elements.
  static constexpr Index kFragments = INT64_MAX;

  std::vector<Index> ends_;
};

}  // namespace

void check_dicom_lengths(const std::filesystem::path& path) {
  const InputFile file(path);
  if (!is_dicom(file.start(kSignatureBytes))) return;
  std::string syntax;
  DicomNesting nesting;
  Index elements = 0;
  for (Index at = kSignatureBytes; at + 8 <= file.size();) {
    const DicomElement element(file, at, syntax == "1.2.840.10008.1.2");
    if (element.tag == kPixelsTag && nesting.depth() == 0 && kExplicit.starts_with(syntax))
      return;  // plain pixels
    if (element.length != kUndefinedLength && element.value + element.length > file.size())
      throw_cut_off(path, file.size(), element.value + element.length);
    if (element.tag == kSyntaxTag && element.length < 64) {
      std::array<char, 64> text{};
      file.read(element.value, std::as_writable_bytes(std::span(text)).first(element.length));
      syntax = text.data();
      if (syntax == "1.2.840.10008.1.2.2" || syntax == "1.2.840.10008.1.2.1.99") return;
    }
    if (!nesting.admits(element)) throw_damaged(path);
    at = nesting.pass(file, element);
    require_at_most(path, nesting.depth(), kMostNesting, "levels of nesting");
    require_at_most(path, ++elements, kMostTextValues, "elements");
  }
}

}  // namespace recon::io
