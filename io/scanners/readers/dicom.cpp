// DICOM projections come as a series or in one file. They may be X-ray angiography, its enhanced form, or RT
// images.

#include <map>

#include "io/images/dicom/dicom_header.hpp"
#include "io/images/formats.hpp"
#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scanners/dicom_geometry.hpp"
#include "io/scanners/reader.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

constexpr DicomTag kSeriesUid = 0x0020'000E;
constexpr DicomTag kInstanceNumber = 0x0020'0013;
constexpr DicomTag kPrimaryIncrement = 0x0018'1520;
constexpr DicomTag kGantryAngle = 0x300A'011E;
constexpr DicomTag kPatientPosition = 0x0020'0032;
constexpr DicomTag kPhotometric = 0x0028'0004;
constexpr DicomTag kIntensityRelationship = 0x0028'1040;
constexpr DicomTag kIntensitySign = 0x0028'1041;

bool is_dicom_file(const std::filesystem::path& file) {
  if (is_named_as_image(file) || name_of(file) == "dicomdir") return false;
  try {
    return is_dicom(InputFile(file).start(kSignatureBytes));
  } catch (const Error&) {
    return false;
  }
}

Index frames_of(const DicomHeader& header) {
  return std::lround(std::clamp<double>(header.number({kFrameCount}).value_or(1), 1, kMostPages));
}

bool is_projection(const DicomHeader& header) {
  return header.number({kRowCount}) &&
         (header.number({kPrimaryAngle, kGantryAngle}) || !header.number({kPatientPosition}));
}

/// A file of several frames is a scan of its own.
std::string scan_identity(const std::filesystem::path& file, const DicomHeader& header) {
  return frames_of(header) > 1 ? file.string() : (file.parent_path() / header.text(kSeriesUid)).string();
}

/// Returns an angle for each frame, or none. The increments may be one for all, offsets from the first angle,
/// or steps.
std::vector<double> dicom_angles(const DicomHeader& header) {
  const Index frames = frames_of(header);
  std::vector<double> angles = header.numbers(header.number({kPrimaryAngle}) ? kPrimaryAngle : kGantryAngle);
  const std::vector<double> increments = header.numbers(kPrimaryIncrement);
  if (std::ssize(angles) == frames) return angles;
  if (angles.size() != 1 || (increments.size() != 1 && std::ssize(increments) != frames)) return {};
  const auto [least, most] = std::ranges::minmax(increments);
  const bool steps = most - least <= 2 * std::max(std::abs(least), std::abs(most)) && most - least < 10;
  angles.resize(frames, angles.front() + (steps ? 0 : increments.front()));
  for (Index n = 1; n < frames; ++n)
    angles[n] = round_to_digits(steps ? angles[n - 1] + increments[std::min(n, std::ssize(increments) - 1)]
                                      : angles[n - 1] + increments[n] - increments[n - 1]);
  return angles;
}

/// Returns the name of the first file.
std::string take_dicom_series(ScanSettings& scan, const DicomHeader& own) {
  std::multimap<double, std::pair<std::string, std::vector<double>>> by_number;
  for (const auto& file : frames_of(own) > 1 ? Paths{scan.file} : match_files(scan.folder, "*")) {
    if (!is_dicom_file(file)) continue;
    const DicomHeader header(file);
    if (header.text(kSeriesUid) == own.text(kSeriesUid) && frames_of(header) == frames_of(own) &&
        is_projection(header))
      by_number.emplace(header.number({kInstanceNumber}).value_or(0),
                        std::pair(file.filename().string(), dicom_angles(header)));
  }
  std::vector<std::string> names;
  std::vector<double> angles;
  for (const auto& [number, image] : by_number) {
    names.push_back(image.first);
    std::ranges::copy(image.second, back_inserter(angles));
  }
  const Index views = std::ssize(names) * frames_of(own);
  if (views < 2) throw InputError("{} is a single image, so it is no cone-beam scan", scan.file.string());
  const double span = by_number.rbegin()->first - by_number.begin()->first + 1;
  const bool has_angles = std::ssize(angles) == views && std::ranges::min(angles) < std::ranges::max(angles);
  if (span > static_cast<double>(names.size())) {
    // Without angles of their own, the images after a gap would get their neighbours'.
    add_note(scan, has_angles ? Note::doubt : Note::refusal,
             has_angles ? "projections.files" : "geometry.angles_deg",
             "the instance numbers span {:g} images, but there are only {}. Copy what is missing{}", span,
             names.size(), has_angles ? "" : ", or give each image's angle in geometry.angles_deg");
  }
  scan.projections.files = file_set(names, scan.folder);
  if (has_angles) {
    scan.geometry.angles_deg = std::move(angles);
  } else {
    add_note(scan, Note::doubt, "geometry.angle_step_deg",
             "not every image has a positioner's or a gantry's angle of its own");
  }
  return names.front();
}

void take_dicom_values(ScanSettings& scan, const DicomHeader& header) {
  const bool inverted = header.number({kIntensitySign}) == -1.0;
  const std::string relationship = header.text(kIntensityRelationship);
  if (relationship == "LOG" && inverted) {
    scan.projections.values = Values::line_integral;
    add_note(scan, Note::doubt, "projections.values",
             "the pixels are logarithms, and are taken for line integrals. Their scale, and so "
             "the volume's, is not known");
  } else if (inverted || (!relationship.empty() && relationship != "LIN")) {
    add_note(scan, Note::refusal, "projections.values",
             "the pixels are marked as {}{}, so they are neither intensities nor line integrals. Export the "
             "raw projections. If the mark is wrong, save a scan file with recon info -o, and open that",
             relationship, inverted ? " and inverted" : "");
  } else if (header.text(kPhotometric) == "MONOCHROME1" && !header.number({kIntensitySign})) {
    add_note(scan, Note::doubt, "projections.values",
             "the pixels are MONOCHROME1, and are taken for intensities. If air has the least "
             "values, the volume is wrong");
  }
}

void read_dicom(ScanSettings& scan) {
  const DicomHeader header(scan.file);
  if (!is_projection(header))
    throw InputError("{} is a slice of a volume, or no image at all, so it is no cone-beam scan",
                     scan.file.string());
  const std::string first = take_dicom_series(scan, header);
  take_dicom_values(scan, header);
  take_dicom_geometry(scan, DicomHeader(scan.folder / first));
}

void select_dicom_scans(Paths& files) {
  struct DicomSeries {
    std::filesystem::path first;
    Index views = 0;
  };
  std::map<std::string, DicomSeries> found;
  for (const auto& file : files) {
    try {
      if (const DicomHeader header(file); is_projection(header))
        found.try_emplace(scan_identity(file, header), file).first->second.views += frames_of(header);
    } catch (const InputError&) {
      continue;  // If it may belong to a series, reading that says so.
    }
  }
  Paths scans;
  for (const auto& [identity, series] : found) {
    if (series.views > 2) scans.push_back(series.first);
  }
  // With no scan among them, one file stays to say why, unless the folder has other images.
  const bool alone = std::ranges::none_of(match_files(files.front().parent_path(), "*"), is_named_as_image);
  files = scans.empty() && alone ? Paths{files.front()} : scans;
}

}  // namespace

extern const Reader kDicomReader{.format = "DICOM",
                                 .extensions = {".dcm"},
                                 .read = read_dicom,
                                 .recognizes = is_dicom_file,
                                 .select_scans = select_dicom_scans,
                                 .for_exchange = true,
                                 .any_extension = true};

}  // namespace recon::io
