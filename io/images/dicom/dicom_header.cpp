#include "io/images/dicom/dicom_header.hpp"

#include <fmt/format.h>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmTrace.h>

#include <bit>
#include <mutex>

#include "io/images/dicom/dicom_elements.hpp"
#include "io/system/limits.hpp"
#include "io/text/number_table.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

template <class Number>
std::string binary_as_text(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::array<char, sizeof(Number)> one{}; bytes.size() >= one.size(); bytes.remove_prefix(one.size())) {
    bytes.copy(one.data(), one.size());
    if (big_endian) std::ranges::reverse(one);
    text += fmt::format("{}{}", text.empty() ? "" : "\\", std::bit_cast<Number>(one));
  }
  return text;
}

/// Invalid for a tag that the standard does not have.
gdcm::VR type_of(const DicomElement& element) {
  const gdcm::VR usual =
      gdcm::Global::GetInstance().GetDicts().GetPublicDict().GetDictEntry(gdcm::Tag(element.tag)).GetVR();
  if (usual == gdcm::VR::INVALID || element.type.empty() || element.type == "UN") return usual;
  return gdcm::VR::GetVRTypeFromFile(element.type.c_str());
}

/// Numbers are parted by backslashes, as in DICOM's own texts.
std::string as_text(std::string_view bytes, gdcm::VR type, bool big_endian) {
  if (type == gdcm::VR::FL) return binary_as_text<float>(bytes, big_endian);
  if (type == gdcm::VR::FD) return binary_as_text<double>(bytes, big_endian);
  if (type == gdcm::VR::US) return binary_as_text<std::uint16_t>(bytes, big_endian);
  if (type == gdcm::VR::SS) return binary_as_text<std::int16_t>(bytes, big_endian);
  return std::string(trimmed(bytes.substr(0, bytes.find('\0'))));
}

}  // namespace

void quieten_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

DicomHeader::DicomHeader(const std::filesystem::path& path) {
  const InputFile file(path);
  Index bytes = 0;
  Index numbers = 0;
  pixels_ = walk_dicom(path, file, [&](const DicomElement& element) {
    const gdcm::VR type = type_of(element);
    if ((type & (gdcm::VR::VRASCII | gdcm::VR::FL | gdcm::VR::FD | gdcm::VR::US | gdcm::VR::SS)) == 0) return;
    require_at_most(path, bytes += element.value.size(), kMostTextBytes, "bytes of header");
    const std::string text = as_text(file.bytes_at(element.value), type, element.big_endian);
    require_at_most(path, numbers += 1 + std::ranges::count(text, '\\'), kMostTextValues, "values");
    Values& values = values_.try_emplace(element.tag, text).first->second;
    if (!element.nested && values.own.empty()) values.own = text;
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
