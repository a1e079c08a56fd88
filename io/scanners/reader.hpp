#pragma once

// Each reader of a scanner's files describes itself in one file of readers/, and has one line in
// catalogue.cpp. The functions here are what the readers share.

#include "io/scan/settings.hpp"

namespace recon::io {

using Paths = std::vector<std::filesystem::path>;

/// Some files go with a scan but are none. A user who opens one is told what it is.
struct OtherFile {
  std::string_view ending;       ///< The name ends so, in lower case.
  std::string_view description;  ///< These words follow the name, as in "holds only angles".
};

struct Reader {
  std::string_view format;
  /// The file that describes a scan has one of these extensions, which are in lower case.
  std::initializer_list<std::string_view> extensions;
  /// Fills in settings that have their file and folder.
  void (*read)(ScanSettings& scan);
  /// Looks at the name or the first bytes, if the extension does not tell enough. It throws nothing.
  bool (*recognizes)(const std::filesystem::path& file) = nullptr;
  /// Leaves one file for each scan. It is null if each file is a scan of its own.
  void (*select_scans)(Paths& files) = nullptr;
  // NOLINTNEXTLINE(readability-redundant-member-init): without it, GCC warns of readers that omit this.
  std::initializer_list<OtherFile> other_files = {};
  /// Other programs write this format too, so it gives way to a scanner's own.
  bool for_exchange = false;
  /// The extensions are only the usual ones, and `recognizes` is asked about every file.
  bool any_extension = false;
};

template <class... Args>
void add_note(ScanSettings& scan, Note::Weight weight, std::string key, fmt::format_string<Args...> text,
              Args&&... arguments) {
  scan.notes.push_back({std::move(key), fmt::format(text, std::forward<Args>(arguments)...), weight});
}

void add_note_once(std::vector<Note>& notes, Note note);

/// Returns the file's name in lower case.
std::string name_of(const std::filesystem::path& file);

/// Returns whether a text file has these words, given in lower case, near its start.
bool mentions(const std::filesystem::path& file, std::string_view words);

/// Returns the first of these files that exists, in any letter case, or else an empty path.
std::filesystem::path first_existing(const std::filesystem::path& folder,
                                     std::initializer_list<std::string> names);

/// A format names its images by a prefix that may begin with a folder, a number, and an extension.
struct ImageNaming {
  std::string prefix;
  std::vector<Index> digits;  ///< An empty list allows any count. A number may outgrow the first.
  std::vector<std::string_view> extensions{".tif", ".tiff"};

  /// Returns the longest series that follows the rule, in order.
  [[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& folder) const;
  /// Returns that series as a pattern, which matches nothing else. It is there even if the files are not.
  [[nodiscard]] FileSet files_in(const std::filesystem::path& folder) const;
};

/// Takes the images that follow the rule, and notes if their numbers do not start at `first`.
void take_numbered_images(ScanSettings& scan, const ImageNaming& naming, Index first);

/// Returns the middle of so many pixels.
inline double middle_of(Index pixels) { return static_cast<double>(pixels - 1) / 2; }

/// Removes the noise that arithmetic leaves in the last digits.
double round_to_digits(double value, int digits = 10);

/// Converts the angles of a dataset. If recon does not know their unit, their values decide, with a note.
std::vector<double> in_degrees(std::vector<double> angles, std::string_view unit, std::string_view dataset,
                               std::vector<Note>& notes);

/// This is for a file that has no distance of the source.
void assume_parallel_beam(GeometrySettings& geometry, std::vector<Note>& notes);

/// Sets the step, and the count without a view that closes the turn.
void set_steps(ScanSettings& scan, double step_deg, Index images);

/// Sets the turn and the flips that bring the stored images to the view from the source. In that view, the
/// stored columns grow along `columns` and the stored rows along `rows`; x is right and y is down.
void set_orientation(ScanSettings& scan, std::array<double, 2> columns, std::array<double, 2> rows);

/// Returns where a stored pixel's column and row lie after the turn and the flips.
std::array<double, 2> oriented_pixel(Orientation turn, ImageSize stored, std::array<double, 2> pixel);

/// Leaves axis and direction to the projections. `column` is what the metadata suggest.
void measure_axis_and_direction(ScanSettings& scan, std::optional<double> column);

/// Leaves a helix's feed to the projections, since no scanner's own way to state it is published.
void measure_feed(ScanSettings& scan);

/// Notes that the volume may be a mirror image, and on what the reader's choice rests.
void note_handedness(ScanSettings& scan, std::string_view basis);

/// Finds the images that go with so many views, and says what it takes their values for. A format needs this
/// if it only places the views.
void find_images_for(ScanSettings& scan, Index views);

}  // namespace recon::io
