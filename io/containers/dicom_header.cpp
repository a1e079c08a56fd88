#include "io/containers/dicom_header.hpp"

#include <fmt/format.h>
#include <gdcmDataSetHelper.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <mutex>

#include "io/containers/dicom_lengths.hpp"
#include "io/input_file.hpp"
#include "io/text/number_table.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

template <class Number>
std::string binary_as_text(std::string_view bytes) {
  std::string text;
  for (Number number{}; bytes.size() >= sizeof(Number); bytes.remove_prefix(sizeof(Number))) {
    bytes.copy(reinterpret_cast<char*>(&number), sizeof(Number));
    text += fmt::format("{}{}", text.empty() ? "" : "\\", number);
  }
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` limits it
void gather_values(const gdcm::File& file, const gdcm::DataSet& set, int depth,
                   std::multimap<DicomTag, std::string>& values) {
  constexpr int kDeepest = 4;
  const gdcm::Tag icon(0x0088, 0x0200);
  for (const gdcm::DataElement& element : set.GetDES()) {
    const gdcm::Tag& tag = element.GetTag();
    if (tag.IsPrivate() || tag == icon || element.IsEmpty()) continue;
    const gdcm::VR kind = gdcm::DataSetHelper::ComputeVR(file, set, tag);
    if (kind == gdcm::VR::SQ && depth < kDeepest) {
      const auto items = element.GetValueAsSQ();
      for (std::size_t n = 1; items != nullptr && n <= items->GetNumberOfItems(); ++n)
        gather_values(file, items->GetItem(n).GetNestedDataSet(), depth + 1, values);
    } else if (const gdcm::ByteValue* value = element.GetByteValue()) {
      const std::string_view bytes(value->GetPointer(), value->GetLength());
      std::string text(trimmed(bytes.substr(0, bytes.find('\0'))));
      if (kind == gdcm::VR::FL) text = binary_as_text<float>(bytes);
      if (kind == gdcm::VR::FD) text = binary_as_text<double>(bytes);
      if (kind == gdcm::VR::US) text = binary_as_text<std::uint16_t>(bytes);
      if (kind == gdcm::VR::SS) text = binary_as_text<std::int16_t>(bytes);
      values.emplace(tag.GetElementTag(), std::move(text));
    }
  }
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
  check_dicom_lengths(path);
  quieten_gdcm();
  const gdcm::Tag pixels(kPixelsTag);
  try {
    gdcm::Reader reader;
    reader.SetFileName(path.c_str());
    if (reader.ReadUpToTag(pixels, {pixels}))
      gather_values(reader.GetFile(), reader.GetFile().GetDataSet(), 0, values_);
  } catch (const std::exception&) {
    throw_damaged(path);
  }
  if (values_.empty()) throw_damaged(path);
}

std::string DicomHeader::text(DicomTag tag) const {
  return values_.contains(tag) ? values_.lower_bound(tag)->second : "";
}

std::vector<double> DicomHeader::numbers(DicomTag tag) const {
  std::vector<double> found;
  for (auto [value, end] = values_.equal_range(tag); value != end; ++value) {
    for (const std::string_view part : split(value->second, '\\')) {
      if (const auto number = parse_number(trimmed(part))) found.push_back(*number);
    }
  }
  return found;
}

std::optional<double> DicomHeader::number(std::initializer_list<DicomTag> tags) const {
  for (const DicomTag tag : tags) {
    if (const std::vector<double> found = numbers(tag); !found.empty()) return found.front();
  }
  return std::nullopt;
}

}  // namespace recon::io
