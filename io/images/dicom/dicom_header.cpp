#include "io/images/dicom/dicom_header.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <fmt/ranges.h>

#include "io/images/dicom/dcmtk.hpp"
#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "io/text/tables/table_cells.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// A longer value stays in the file until it is asked for.
constexpr Uint32 kLongestLoadedValue = 256;
/// What lies in more sequences than this describes something other than the image.
constexpr Index kDeepestSequence = 4;

/// DCMTK has no limits of its own, so this stream fails once the file is past ours.
class LimitedDicomStream final : public DcmInputFileStream {
 public:
  LimitedDicomStream(const std::filesystem::path& path, Index size)
      : DcmInputFileStream(path.c_str()), path_(&path), size_(size) {}

  /// The parser calls this before each element.
  void mark() override {
    // It recurses into sequences, and this much of the stack holds well over kMostNesting levels.
    constexpr Index kMostStackBytes = kMiB / 4;
    too_deep_ |= std::abs(stack_position() - stack_start_) > kMostStackBytes;
    ++elements_;
    DcmInputFileStream::mark();
  }
  offile_off_t skip(offile_off_t bytes) override {
    needed_ = tell() + bytes;
    return DcmInputFileStream::skip(bytes);
  }
  [[nodiscard]] OFBool good() const override { return status().good(); }
  [[nodiscard]] OFCondition status() const override {
    const bool within = !too_deep_ && elements_ <= kMostDicomElements && warnings_->count <= kMostDicomFlaws;
    return within ? DcmInputFileStream::status() : EC_InvalidStream;
  }
  /// In a deflated file DCMTK would allocate whatever length an element claims.
  OFCondition installCompressionFilter(E_StreamCompression /*kind*/) override {
    throw InputError("{} is deflated as a whole, which recon does not read. Save it uncompressed",
                     path_->string());
  }

  void require_within_limits() const {
    require_at_most(*path_, too_deep_ ? kMostNesting + 1 : 0, kMostNesting, "levels of nesting");
    require_at_most(*path_, elements_, kMostDicomElements, "elements");
    require_at_most(*path_, warnings_->count, kMostDicomFlaws, "elements that break the standard");
  }
  [[noreturn]] void throw_unreadable() const {
    if (needed_ > size_) throw_cut_off(*path_, size_, needed_);
    throw_damaged(*path_);
  }

 private:
  static Index stack_position() { return reinterpret_cast<std::intptr_t>(__builtin_frame_address(0)); }

  const std::filesystem::path* path_;
  Index size_;
  const DcmtkWarnings* warnings_ = &enter_dcmtk();
  Index stack_start_ = stack_position();
  Index elements_ = 0;
  Index needed_ = 0;
  bool too_deep_ = false;
};

DicomTag tag_of(const DcmObject& element) { return DicomTag{element.getGTag()} << 16 | element.getETag(); }

/// Visits the public elements, and recon's own, in the file's order, with the number of sequences that each
/// is in.
// NOLINTNEXTLINE(misc-no-recursion): kDeepestSequence limits it
void visit_elements(DcmObject& item, Index depth, const std::function<void(DcmElement&, Index)>& visit) {
  for (DcmObject* child = nullptr; (child = item.nextInContainer(child)) != nullptr;) {
    const bool is_private = child->getTag().isPrivate() && tag_of(*child) != kOwnLongFields;
    if (is_private || child->getTag() == DCM_IconImageSequence) continue;
    if (child->isLeaf()) {
      visit(static_cast<DcmElement&>(*child), depth);
    } else if (depth < kDeepestSequence) {
      for (DcmObject* inner = nullptr; (inner = child->nextInContainer(inner)) != nullptr;)
        visit_elements(*inner, depth + 1, visit);
    }
  }
}

template <class Number>
std::string numbers_as_text(DcmElement& element, OFCondition (DcmElement::*get)(Number*&)) {
  Number* first = nullptr;
  if ((element.*get)(first).bad() || first == nullptr) return "";
  return fmt::to_string(fmt::join(std::span(first, element.getLengthField() / sizeof(Number)), "\\"));
}

/// Backslashes part the numbers, as in DICOM's own texts.
std::string element_text(DcmElement& element) {
  if (element.ident() == EVR_FL) return numbers_as_text(element, &DcmElement::getFloat32Array);
  if (element.ident() == EVR_FD) return numbers_as_text(element, &DcmElement::getFloat64Array);
  if (element.ident() == EVR_US) return numbers_as_text(element, &DcmElement::getUint16Array);
  if (element.ident() == EVR_SS) return numbers_as_text(element, &DcmElement::getSint16Array);
  char* text = nullptr;
  return element.getString(text).good() && text != nullptr ? std::string(trimmed(text)) : "";
}

/// Returns where the file has a value that has not been loaded.
Range place_in_file(const DcmElement& element) {
  const auto* source = static_cast<const DcmInputFileStreamFactory*>(element.getInputStream());
  return source == nullptr ? Range{}
                           : Range{source->getOffset(), source->getOffset() + element.getLengthField()};
}

/// The stream stands at the pixels' tag, if there is one. Nothing of them is loaded.
DicomPixels locate_pixels(LimitedDicomStream& stream, E_TransferSyntax syntax) {
  DcmDataset rest;
  rest.transferInit();
  const OFCondition status = rest.read(stream, syntax, EGL_noChange, 0);
  DcmElement* element = nullptr;
  rest.findAndGetElement(DCM_PixelData, element);
  auto* data = dynamic_cast<DcmPixelData*>(element);
  DicomPixels pixels;
  if (DcmPixelSequence* items = nullptr;
      data != nullptr && data->getEncapsulatedRepresentation(syntax, nullptr, items).good()) {
    // What follows the pixels may be anything, and some programs leave out the mark of their end.
    if (data->transferState() != ERW_ready) {
      stream.require_within_limits();
      if (status != EC_SequDelimitationItemMissing || !stream.eos()) stream.throw_unreadable();
    }
    // The first item is a table of offsets.
    for (DcmObject* item = items->nextInContainer(nullptr);
         item != nullptr && (item = items->nextInContainer(item)) != nullptr;) {
      if (item->getLengthField() > 0)
        pixels.fragments.push_back(place_in_file(static_cast<DcmElement&>(*item)));
    }
  } else if (element != nullptr) {
    pixels.plain = place_in_file(*element);
    pixels.in_words = element->getTag().getEVR() == EVR_OW;
  }
  return pixels;
}

}  // namespace

DicomHeader::DicomHeader(const std::filesystem::path& path) {
  const InputFile input(path);
  if (!is_dicom(input.start(kSignatureBytes))) throw_damaged(path);
  LimitedDicomStream stream(path, input.size());
  DcmFileFormat file;
  file.transferInit();
  const OFCondition status =
      file.readUntilTag(stream, EXS_Unknown, EGL_noChange, kLongestLoadedValue, DCM_PixelData);
  stream.require_within_limits();
  if (status.bad()) stream.throw_unreadable();

  stream.putback();
  const DcmXfer syntax = file.getDataset()->getOriginalXfer();
  pixels_ = locate_pixels(stream, syntax.getXfer());
  OFString stated;
  file.getMetaInfo()->findAndGetOFString(DCM_TransferSyntaxUID, stated);
  pixels_.syntax = stated.empty() ? syntax.getXferID() : stated.c_str();

  Index bytes = 0;
  Index numbers = 0;
  visit_elements(*file.getDataset(), 0, [&](DcmElement& element, Index depth) {
    const DicomTag tag = tag_of(element);
    if (tag == 0 && element.getLengthField() == 0) throw_damaged(path);  // This is a stretch of zeros.
    constexpr std::array kNumberTypes{EVR_FL, EVR_FD, EVR_US, EVR_SS};
    if (element.getLengthField() == 0 ||
        (!element.isaString() && std::ranges::count(kNumberTypes, element.ident()) == 0))
      return;
    require_at_most(path, bytes += element.getLengthField(), kMostTextBytes, "bytes of header");
    const std::string text = element_text(element);
    require_at_most(path, numbers += 1 + std::ranges::count(text, '\\'), kMostTextValues, "values");
    Values& values = values_.try_emplace(tag, text).first->second;
    if (depth == 0) values.own = text;
    (values.all += text) += '\\';
  });
  if (values_.empty()) throw_damaged(path);
}

std::string DicomHeader::text(DicomTag tag) const {
  return values_.contains(tag) ? values_.at(tag).first : "";
}

std::vector<double> DicomHeader::numbers(DicomTag tag) const {
  std::vector<double> found;
  if (!values_.contains(tag)) return found;
  for (const std::string_view part : split(values_.at(tag).all, '\\')) {
    if (const auto number = parse_number(trimmed(part))) found.push_back(*number);
  }
  return found;
}

std::optional<double> DicomHeader::number(std::initializer_list<DicomTag> tags) const {
  for (const DicomTag tag : tags) {
    if (const std::vector<double> found = numbers(tag); !found.empty()) return found.front();
  }
  return std::nullopt;
}

std::optional<Index> DicomHeader::own_count(DicomTag tag) const {
  if (!values_.contains(tag)) return std::nullopt;
  const std::string_view text = values_.at(tag).own;
  const auto number = parse_number(text.substr(0, text.find('\\')));
  return number ? std::optional<Index>(std::llround(std::clamp<double>(*number, 0, 1 << 24))) : std::nullopt;
}

}  // namespace recon::io
