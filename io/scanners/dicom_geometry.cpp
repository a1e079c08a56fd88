#include "io/scanners/dicom_geometry.hpp"

#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

constexpr DicomTag kSecondaryAngle = 0x0018'1511;
constexpr DicomTag kSecondaryIncrement = 0x0018'1521;
constexpr DicomTag kImagerSpacing = 0x0018'1164;
constexpr DicomTag kDetectorBinning = 0x0018'701A;
constexpr DicomTag kElementSpacing = 0x0018'7022;
constexpr DicomTag kFieldOrigin = 0x0018'7030;
constexpr DicomTag kFieldRotation = 0x0018'7032;
constexpr DicomTag kFieldFlip = 0x0018'7034;
constexpr DicomTag kIsocentreProjection = 0x0018'9430;
constexpr DicomTag kPatientOrientation = 0x0020'0020;
constexpr DicomTag kPixelSpacing = 0x0028'0030;
constexpr DicomTag kReceptorTranslation = 0x3002'000D;
constexpr DicomTag kImagePlaneSpacing = 0x3002'0011;
constexpr DicomTag kFirstPixelPosition = 0x3002'0012;

/// The first value is for the columns, and the second for the rows.
using DicomPair = std::array<double, 2>;

/// DICOM has the rows first.
std::optional<DicomPair> dicom_pair(const DicomHeader& header, DicomTag tag) {
  const std::vector<double> values = header.numbers(tag);
  return values.size() < 2 ? std::nullopt : std::optional(DicomPair{values[1], values[0]});
}

ImageSize dicom_size(const DicomHeader& header) {
  return {header.own_count(kColumnCount).value_or(1), header.own_count(kRowCount).value_or(1)};
}

/// The stored image is the physical detector's, turned clockwise and then flipped.
Orientation field_of_view_turn(const DicomHeader& header) {
  const auto quarters =
      static_cast<int>(std::lround(std::fmod(header.number({kFieldRotation}).value_or(0), 360) / 90));
  return Orientation::turned((8 - quarters) % 4 * 90, header.text(kFieldFlip) == "YES", false);
}

/// The direction is in the patient's frame. Each further letter refines those before it.
Vec3 patient_direction(std::string_view letters) {
  Vec3 sum;
  for (double weight = 1; const char letter : trimmed(letters)) {
    const auto is = [&](char forwards, char backwards) {
      return (letter == forwards ? weight : 0) - (letter == backwards ? weight : 0);
    };
    sum = sum + Vec3{is('L', 'R'), is('P', 'A'), is('H', 'F')};
    weight /= 2;
  }
  return sum;
}

/// Returns whether the tag names two directions that lie in the detector, with the source at this angle.
bool take_patient_orientation(ScanSettings& scan, const DicomHeader& header, double source_deg) {
  const std::string text = header.text(kPatientOrientation);
  const std::vector<std::string_view> letters = split(text, '\\');
  if (letters.size() != 2) return false;
  const auto in_view = [&](std::string_view named) {
    const Vec3 direction = patient_direction(named);
    return DicomPair{dot(direction, rotated({1, 0, 0}, {0, 0, 1}, radians(source_deg))), -direction.z};
  };
  const DicomPair columns = in_view(letters[0]);
  const DicomPair rows = in_view(letters[1]);
  // A single letter may be 45 degrees off.
  if (std::abs(columns[0] * rows[1] - columns[1] * rows[0]) < 0.6) return false;
  set_orientation(scan, columns, rows);
  return true;
}

/// Patient Orientation describes the stored image itself, so it wins. Otherwise the physical detector is seen
/// from behind, with the head at the top.
void take_positioner_orientation(ScanSettings& scan, const DicomHeader& header, double source_deg) {
  if (take_patient_orientation(scan, header, source_deg)) return;
  // Some systems name the directions of the frontal view, wherever the first frame was taken.
  if (take_patient_orientation(scan, header, 180)) {
    note_handedness(scan,
                    "Patient Orientation does not fit the first frame, and is taken for the frontal view's");
    return;
  }
  const Orientation turn = field_of_view_turn(header);
  const double across = turn.flip_columns ? -1 : 1;
  const double down = turn.flip_rows ? -1 : 1;
  if (turn.transpose) {
    set_orientation(scan, {0, across}, {-down, 0});
  } else {
    set_orientation(scan, {-across, 0}, {0, down});
  }
  note_handedness(scan, "with no Patient Orientation, the detector is taken as seen from behind, head up");
}

/// The pixel is one of the stored image. The file counts elements of the physical detector, from its first
/// one's centre.
std::optional<DicomPair> isocentre_pixel(const DicomHeader& header) {
  auto place = dicom_pair(header, kIsocentreProjection);
  if (!place) return std::nullopt;
  const Orientation turn = field_of_view_turn(header);
  const DicomPair origin = dicom_pair(header, kFieldOrigin).value_or(DicomPair{});
  const auto element = dicom_pair(header, kElementSpacing);
  const auto pitch = dicom_pair(header, kImagerSpacing);
  const DicomPair binning = dicom_pair(header, kDetectorBinning).value_or(DicomPair{1, 1});
  for (const std::size_t n : {0, 1}) {
    const double elements =
        element && pitch ? (*pitch)[turn.transpose ? 1 - n : n] / (*element)[n] : binning[n];
    if (!std::isnormal(elements)) return std::nullopt;
    (*place)[n] = round_to_digits(((*place)[n] - origin[n] + 0.5) / elements - 0.5);
  }
  return oriented_pixel(turn, turn.applied_to(dicom_size(header)), *place);
}

/// The secondary angle raises the detector towards the head.
void take_secondary_angle(ScanSettings& scan, const DicomHeader& header) {
  constexpr double kSteadyDeg = 1;
  const std::vector<double> angles = header.numbers(kSecondaryAngle);
  if (angles.empty()) return;
  const std::vector<double> increments = header.numbers(kSecondaryIncrement);
  const double steps = increments.size() == 1 ? header.number({kFrameCount}).value_or(1) : 1;
  if (std::ranges::max(angles) - std::ranges::min(angles) > kSteadyDeg ||
      std::ranges::any_of(increments, [&](double step) { return std::abs(steps * step) > kSteadyDeg; })) {
    add_note(scan, Note::refusal, "geometry.angles_deg",
             "the positioner's secondary angle changes, so the source's path is no "
             "circle. Give each view's place in geometry.vectors_file");
  } else if (angles.front() != 0) {
    scan.geometry.axis_lean_deg = OrAuto{angles.front()};
  }
}

/// The positioner's angles are those of the detector, from the front of the chest towards the left hand.
void take_positioner(ScanSettings& scan, const DicomHeader& header) {
  GeometrySettings& g = scan.geometry;
  if (g.angles_deg) {
    for (double& angle : *g.angles_deg) angle = round_to_digits(angle + 180);
  }
  take_positioner_orientation(
      scan, header, g.angles_deg ? g.angles_deg->front() : header.number({kPrimaryAngle}).value_or(0) + 180);
  take_secondary_angle(scan, header);
  const Orientation turn = scan.projections.orientation();
  if (g.pixel_mm && turn.transpose) std::ranges::reverse(*g.pixel_mm);
  double column = middle_of(turn.applied_to(dicom_size(header)).columns);
  if (const auto stored = isocentre_pixel(header)) {
    const DicomPair pixel = oriented_pixel(turn, dicom_size(header), *stored);
    column = pixel[0];
    g.central_row_px = pixel[1];
  }
  measure_axis_and_direction(scan, column);
}

/// An RT image states its panel's offset. The search for the axis covers a sideways offset, but nothing
/// covers one along it. By IEC 61217, y points from the last row to the first in both tags.
void take_dicom_panel(ScanSettings& scan, const DicomHeader& header) {
  const double pitch = scan.geometry.pixel_mm.value_or(std::array{0.0, 0.0})[1];
  const auto second = [&](DicomTag tag, double otherwise) {
    const std::vector<double> values = header.numbers(tag);
    return values.size() > 1 ? values[1] : otherwise;
  };
  const double centred = (header.number({kRowCount}).value_or(1) - 1) / 2 * pitch;
  const double offset = second(kReceptorTranslation, 0) + second(kFirstPixelPosition, centred) - centred;
  if (!(pitch > 0) || std::abs(offset) < pitch / 100) return;
  if (std::abs(offset) <= centred) {
    scan.geometry.central_row_px = round_to_digits((centred + offset) / pitch, 7);
    return;
  }
  add_note(scan, Note::refusal, "geometry.central_row_px",
           "the panel is said to be offset by {:.3g} mm along the axis, where the "
           "central ray would miss it. Set geometry.central_row_px",
           offset);
}

}  // namespace

void take_dicom_geometry(ScanSettings& scan, const DicomHeader& header) {
  GeometrySettings& g = scan.geometry;
  g.source_to_axis_mm = header.number(
      {0x0018'9402, 0x3002'0022, 0x0018'1111});  // These measure to the isocentre, or to the patient.
  g.source_to_detector_mm = header.number({0x0018'1110, 0x3002'0026});
  for (const DicomTag tag : {kPixelSpacing, kImagePlaneSpacing, kImagerSpacing}) {
    if (const auto spacing = dicom_pair(header, tag)) g.pixel_mm = spacing;
  }
  if (g.pixel_mm && !header.number({kImagerSpacing, kImagePlaneSpacing}))
    add_note(scan, Note::doubt, "geometry.pixel_mm",
             "Pixel Spacing is taken for the pitch at the detector, though it may be that at the patient");
  if (header.number({kPrimaryAngle})) {
    take_positioner(scan, header);
    return;
  }
  take_dicom_panel(scan, header);
  measure_axis_and_direction(scan, middle_of(dicom_size(header).columns));
  note_handedness(scan, "the images are taken for the view from the source");
}

}  // namespace recon::io
