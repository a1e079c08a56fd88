#include "io/images/dicom/dicom_elements.hpp"

#include <gdcmTransferSyntax.h>

#include <array>

#include "io/images/formats.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

constexpr DicomTag kSyntaxTag = 0x0002'0010;
constexpr DicomTag kIconTag = 0x0088'0200;
constexpr DicomTag kPixelsTag = 0x7FE0'0010;
constexpr DicomTag kItemTag = 0xFFFE'E000;
constexpr DicomTag kItemEndTag = 0xFFFE'E00D;
constexpr DicomTag kSequenceEndTag = 0xFFFE'E0DD;
constexpr std::uint32_t kUndefinedLength = 0xFFFF'FFFF;
/// What lies deeper describes something other than the image.
constexpr std::size_t kDeepestSequence = 4;
/// The end of what has no stated length, and is ended by a tag.
constexpr Index kMarkedEnd = INT64_MAX;

DicomTag tag_of(std::string_view bytes, bool big_endian) {
  return whole_number(bytes.substr(0, 2), big_endian) << 16 | whole_number(bytes.substr(2, 2), big_endian);
}

bool is_mark(DicomTag tag) { return tag == kItemTag || tag == kItemEndTag || tag == kSequenceEndTag; }
bool is_passed_over(DicomTag tag) { return (tag >> 16) % 2 == 1 || tag == kIconTag; }

/// Any other type, known or not, has a length of four bytes.
bool has_short_length(std::string_view type) {
  constexpr std::array kTypes{"AE", "AS", "AT", "CS", "DA", "DS", "DT", "FD", "FL", "IS", "LO",
                              "LT", "PN", "SH", "SL", "SS", "ST", "TM", "UI", "UL", "US"};
  return std::ranges::count(kTypes, type) > 0;
}

class DicomWalk {
 public:
  DicomWalk(const std::filesystem::path& path, const InputFile& file) : path_(&path), file_(&file) {}

  DicomPixels run(const std::function<void(const DicomElement&)>& visit) {
    for (Index count = 1; at_ < file_->size() || !open_.empty(); ++count) {
      require_at_most(*path_, count, kMostTextValues, "elements");
      const DicomElement element = next_element();
      if (element.tag == kPixelsTag && open_.empty()) {
        take_pixels(element);
        break;
      }
      if (pass(element)) visit(element);
    }
    return pixels_;
  }

 private:
  /// A sequence, or one of its items.
  struct Level {
    DicomTag tag;
    Index end;
    bool hidden;
  };

  [[nodiscard]] bool is_inside(DicomTag tag) const { return !open_.empty() && open_.back().tag == tag; }

  /// The bytes at `at_`. A header may have millions of elements, so it is read a piece at a time.
  std::string peek(Index bytes) {
    constexpr Index kPieceBytes = 4096;
    if (at_ + bytes > piece_begin_ + std::ssize(piece_)) {
      piece_begin_ = at_;
      piece_ = file_->bytes_at({at_, std::max(at_ + bytes, std::min(at_ + kPieceBytes, file_->size()))});
    }
    return piece_.substr(at_ - piece_begin_, bytes);
  }

  /// Leaves `at_` at its value. Files mix the two encodings, so two capitals after the tag count as a type
  /// unless the syntax has none.
  DicomElement next_element() {
    const std::string head = peek(8);
    const bool preface = open_.empty() && tag_of(head, false) >> 16 == 2;
    if (!preface && syntax_ == gdcm::TransferSyntax::DeflatedExplicitVRLittleEndian)
      throw InputError("{} is deflated as a whole, which recon does not read. Save it uncompressed",
                       path_->string());
    DicomElement element;
    element.big_endian = !preface && syntax_ == gdcm::TransferSyntax::ExplicitVRBigEndian;
    element.nested = !open_.empty();
    element.tag = tag_of(head, element.big_endian);
    std::string length = head.substr(4);
    at_ += 8;
    if (const std::string type = head.substr(4, 2);
        !is_mark(element.tag) && (preface || !syntax_.IsImplicit()) &&
        std::ranges::all_of(type, [](char c) { return c >= 'A' && c <= 'Z'; })) {
      element.type = type;
      if (has_short_length(type)) {
        length = head.substr(6);
      } else {
        length = peek(4);
        at_ += 4;
      }
    }
    const std::uint32_t bytes = whole_number(length, element.big_endian);
    if (element.tag == 0 && bytes == 0) throw_damaged(*path_);  // a stretch of zeros
    element.value = {at_, bytes == kUndefinedLength ? kMarkedEnd : at_ + bytes};
    return element;
  }

  void require_in_file(Range value) const {
    if (value.end == kMarkedEnd) throw_damaged(*path_);
    if (value.end > file_->size()) throw_cut_off(*path_, file_->size(), value.end);
  }

  [[nodiscard]] bool holds_elements(const DicomElement& element) {
    if (element.value.end == kMarkedEnd) return true;
    if (element.tag == kItemTag) return !is_inside(kPixelsTag);
    return !is_passed_over(element.tag) && element.tag != kPixelsTag && element.value.size() >= 8 &&
           (element.type.empty() || element.type == "SQ" || element.type == "UN") &&
           tag_of(peek(4), element.big_endian) == kItemTag;
  }

  /// Goes into the element or past it. Returns whether it has a value to visit.
  bool pass(const DicomElement& element) {
    const bool in_sequence = !open_.empty() && !is_inside(kItemTag);
    const bool hidden = is_passed_over(element.tag) || open_.size() > 2 * kDeepestSequence ||
                        (!open_.empty() && open_.back().hidden);
    bool has_value = false;
    if (element.tag == kItemEndTag || element.tag == kSequenceEndTag) {
      // Some programs mark the end of what has a length too.
      if (!open_.empty() && open_.back().end == kMarkedEnd && in_sequence == (element.tag == kSequenceEndTag))
        open_.pop_back();
    } else {
      if (element.value.end != kMarkedEnd) require_in_file(element.value);
      if (in_sequence != (element.tag == kItemTag)) throw_damaged(*path_);
      if (holds_elements(element)) {
        open_.push_back({element.tag, element.value.end, hidden});
        require_at_most(*path_, std::ssize(open_), kMostNesting, "levels of nesting");
      } else {
        if (element.tag == kSyntaxTag && !element.nested) take_syntax(element.value);
        has_value = !hidden && !in_sequence && element.tag >> 16 != 2 && !element.value.empty();
        at_ = element.value.end;
      }
    }
    while (!open_.empty() && at_ >= open_.back().end) open_.pop_back();
    return has_value;
  }

  void take_syntax(Range value) {
    constexpr Index kLongestUid = 64;
    const std::string text = file_->bytes_at(value.piece(value.begin, kLongestUid));
    pixels_.syntax = trimmed(std::string_view(text).substr(0, text.find('\0')));
    syntax_ = gdcm::TransferSyntax::GetTSType(pixels_.syntax.c_str());
  }

  void take_pixels(const DicomElement& element) {
    if (element.value.end != kMarkedEnd) {
      // With a damaged type they would begin in the wrong place, so then their length must bear it out.
      if (syntax_.IsExplicit() && element.type != "OB" && element.type != "OW" && element.type != "UN" &&
          element.value.end != file_->size())
        throw_damaged(*path_);
      pixels_.offset = at_;
      pixels_.in_words = element.type == "OW";
      return;
    }
    // The first item is a table of offsets. Some programs leave out the end's mark.
    for (Index count = 0; count == 0 || at_ < file_->size(); ++count) {
      require_at_most(*path_, count, kMostTextValues, "elements");
      const DicomElement item = next_element();
      if (item.tag == kSequenceEndTag) break;
      if (item.tag != kItemTag) throw_damaged(*path_);
      require_in_file(item.value);
      if (count > 0 && !item.value.empty()) pixels_.fragments.push_back(item.value);
      at_ = item.value.end;
    }
  }

  const std::filesystem::path* path_;
  const InputFile* file_;
  Index at_ = kSignatureBytes;  // only grows
  std::string piece_;
  Index piece_begin_ = 0;
  gdcm::TransferSyntax syntax_ = gdcm::TransferSyntax::TS_END;
  std::vector<Level> open_;
  DicomPixels pixels_;
};

}  // namespace

DicomPixels walk_dicom(const std::filesystem::path& path, const InputFile& file,
                       const std::function<void(const DicomElement&)>& visit) {
  if (!is_dicom(file.start(kSignatureBytes))) throw_damaged(path);
  return DicomWalk(path, file).run(visit);
}

}  // namespace recon::io
