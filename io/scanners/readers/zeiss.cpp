// Zeiss Xradia writes a .txrm, which holds its images too. The first stored pixel is taken for the bottom
// left one.

#include "io/images/vendor/ole_file.hpp"
#include "io/scanners/reader.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

void require_zeiss_series(const OleFile& file, const std::string& name) {
  if (const auto images = file.first<std::uint32_t>("ImageInfo/NoOfImages"); images == 1U)
    throw InputError("{} holds a single image, so it is no cone-beam scan", name);
  if (const auto mode = file.first<std::int32_t>("ImageInfo/AcquisitionMode").value_or(0); mode != 0)
    throw InputError(
        "{} has AcquisitionMode {}, which is no series of projections, so it is no cone-beam scan", name,
        mode);
}

/// The file says how far to move each image, towards higher stored columns and rows.
void take_zeiss_shifts(ScanSettings& scan, const OleFile& file, Index views) {
  const auto across = file.numbers<float>("Alignment/X-Shifts");
  const auto down = file.numbers<float>("Alignment/Y-Shifts");
  if (std::ssize(across) < views || std::ssize(down) < views) return;
  std::vector<Shift> shifts(views);
  for (Index n = 0; n < views; ++n) shifts[n] = {round_to_digits(-across[n], 7), round_to_digits(down[n], 7)};
  if (std::ranges::count(shifts, Shift{}) == views) return;
  scan.geometry.shifts_px = std::move(shifts);
  add_note(scan, Note::doubt, "geometry.shifts_px",
           "the signs of the file's shifts are not verified. Compare a slice without geometry.shifts_px");
}

/// Public readers disagree on whether the counts have been scaled to one exposure time.
void take_zeiss_exposures(ScanSettings& scan, const OleFile& file, Index views) {
  std::vector<float> times = file.numbers<float>("ImageInfo/ExpTimes");
  if (std::ssize(times) < views) return;
  times.resize(views);
  const auto is_time = [](float time) { return time > 1e-6F && time < 1e6F; };
  if (!std::ranges::all_of(times, is_time)) return;
  float of_flat = times.front();
  for (const char* stream : {"ReferenceData/ImageInfo/ExpTimes", "ReferenceData/ExpTime",
                             "MultiReferenceData/ImageInfo/ExpTimes"}) {
    if (const float time = file.first<float>(stream).value_or(0); is_time(time)) of_flat = time;
  }
  std::vector<double> exposures(views);
  std::ranges::transform(times, exposures.begin(),
                         [&](float time) { return round_to_digits(time / of_flat, 6); });
  if (std::ranges::all_of(exposures, [](double exposure) { return std::abs(exposure - 1) < 1e-3; })) return;
  scan.projections.exposures = std::move(exposures);
  scan.projections.exposure_use = Use::automatic;
}

void read_zeiss(ScanSettings& scan) {
  const OleFile file(scan.file);
  require_zeiss_series(file, scan.file.string());
  const ImageLayout layout = open_image_file(scan.file)->layout();
  const auto need = [&](const char* stream, Index count) {
    std::vector<float> values = file.numbers<float>(std::string("ImageInfo/") + stream);
    if (std::ssize(values) < count)
      throw InputError("{} has {} values of {}, and needs {}", scan.file.string(), values.size(), stream,
                       count);
    values.resize(std::min(std::ssize(values), layout.pages));
    return values;
  };
  ProjectionSettings& p = scan.projections;
  p.files.pattern = scan.file.filename().string();
  if (file.size("ReferenceData/Image") > 0 || file.size("MultiReferenceData/Image1") > 0) p.flat = p.files;
  p.flip_rows = true;
  take_zeiss_exposures(scan, file, layout.pages);
  if (const Index planned = file.first<std::uint32_t>("ImageInfo/NoOfImages").value_or(0);
      layout.pages < planned)
    add_note(scan, Note::doubt, "", "the scan was stopped after {} of {} images", layout.pages, planned);

  GeometrySettings& g = scan.geometry;
  const auto distance = [&](const char* stream) {
    const std::vector<float> values = need(stream, 1);
    const auto [least, most] = std::ranges::minmax(values);
    if (most - least > 1e-3 * std::abs(most)) {
      add_note(scan, Note::refusal, "geometry.vectors_file",
               "{} runs from {} to {} mm, so the scan is no plain circle. Give "
               "each view's place in geometry.vectors_file",
               stream, least, most);
    }
    return round_to_digits(std::abs(values.front()), 7);
  };
  double pitch = need("PixelSize", 1).front() / 1000.0;
  if (file.first<std::int32_t>("ImageInfo/XrayGeometry").value_or(1) == 1) {
    const double to_axis = g.source_to_axis_mm.emplace(distance("StoRADistance"));
    g.source_to_detector_mm = to_axis + distance("DtoRADistance");
    pitch = pitch * *g.source_to_detector_mm / to_axis;
  } else {
    g.beam = Beam::parallel;
  }
  pitch = round_to_digits(pitch, 7);
  g.pixel_mm = {pitch, pitch};
  std::vector<double>& angles = g.angles_deg.emplace();
  for (const float angle : need("Angles", layout.pages)) angles.push_back(round_to_digits(-angle, 7));
  take_zeiss_shifts(scan, file, layout.pages);
  measure_axis_and_direction(
      scan, middle_of(layout.size.columns) - file.first<float>("ReconSettings/CenterShift").value_or(0));
  note_handedness(scan, "Zeiss's images are taken for the view from the source, with the bottom row first");
}

/// Beside a scan lie single images, and the few views that measure its drift or warm the source.
void select_zeiss_scans(Paths& files) {
  const auto is_aside = [](const std::filesystem::path& file) {
    return extension_of(file) == ".xrm" || name_of(file).ends_with("_drift.txrm") ||
           name_of(file).find("_warmup") != std::string::npos;
  };
  if (!std::ranges::all_of(files, is_aside)) std::erase_if(files, is_aside);
}

}  // namespace

extern const Reader kZeissReader{
    .format = "Zeiss Xradia",
    .extensions = {".txrm", ".xrm"},
    .read = read_zeiss,
    .select_scans = select_zeiss_scans,
    .other_files = {{".txm", "is a volume that Zeiss's program has reconstructed"}}};

}  // namespace recon::io
