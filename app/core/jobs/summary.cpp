#include "app/core/jobs/summary.hpp"

#include <fmt/ranges.h>

#include <set>

#include "io/system/locks.hpp"
#include "io/system/pending_file.hpp"
#include "io/text/csv.hpp"
#include "io/text/text_file.hpp"

namespace recon::app {
namespace {

/// Every summary begins with these columns.
constexpr std::string_view kFirstColumns =
    "name,status,size,voxel_mm,seconds,hash,warnings,scan,output,message";
constexpr std::string_view kQualityColumns = ",noise,resolution_mm";

std::string summary_row(const StudyEntry& entry) {
  const bool written = entry.has_volume();
  const bool ran = !entry.hash.empty();
  const std::array cells{
      io::text_cell(entry.name),
      std::string(entry.state_word()),
      entry.size,
      entry.voxel_mm,
      ran ? fmt::format("{:.2f}", entry.seconds) : "",
      io::text_cell(entry.hash),
      ran ? std::to_string(entry.warnings.size()) : "",
      io::text_cell(entry.scan.native()),
      io::text_cell(written ? entry.job.output.native() : ""),
      io::text_cell(written ? fmt::format("{}", fmt::join(entry.warnings, " | ")) : entry.message),
      entry.noise,
      entry.resolution_mm};
  return fmt::format("{}\n", fmt::join(cells, ","));
}

struct Body {
  std::string rows;
  bool has_quality = true;
};

/// Returns the rows below the header, or nothing if the file is not a summary.
std::optional<Body> summary_body(const std::filesystem::path& file) {
  try {
    const std::string text = io::read_text(file);
    const std::size_t end = text.find('\n');
    if (!text.starts_with(kFirstColumns) || end == std::string::npos) return std::nullopt;
    const std::string_view more = std::string_view(text).substr(0, end).substr(kFirstColumns.size());
    if (more.empty() || more == kQualityColumns) return Body{text.substr(end + 1), !more.empty()};
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// Returns the rows of earlier studies whose volumes this one leaves alone.
std::string earlier_rows(const Body& body, std::span<const StudyEntry> entries) {
  std::set<std::string, std::less<>> replaced;
  for (const StudyEntry& entry : entries) {
    if (entry.has_volume()) replaced.insert({io::text_cell(entry.name), entry.name});
  }
  const auto is_replaced = [&](std::string_view row) {
    for (std::size_t comma = row.find(','); comma != std::string_view::npos;
         comma = row.find(',', comma + 1)) {
      if (replaced.contains(row.substr(0, comma))) return true;
    }
    return false;
  };
  std::string kept;
  std::string row;
  for (const std::string_view line : io::split(body.rows, '\n')) {
    row.append(line) += '\n';
    if (std::ranges::count(row, '"') % 2 == 1) continue;
    const bool has_volume =
        row.find(",done,") != std::string::npos || row.find(",skipped,") != std::string::npos;
    if (has_volume && !is_replaced(row)) kept += row.insert(row.size() - 1, body.has_quality ? "" : ",,");
    row.clear();
  }
  return kept;
}

}  // namespace

void refuse_foreign_summary(const std::filesystem::path& file) {
  if (exists(file) && !summary_body(file)) io::throw_taken(file);
}

void save_summary(const std::filesystem::path& folder, std::span<const StudyEntry> entries, bool replace) {
  const std::filesystem::path file = summary_in(folder);
  const io::FolderLock lock(file);  // Another study may be adding its rows.
  if (!replace) refuse_foreign_summary(file);
  std::string text = fmt::format("{}{}\n{}", kFirstColumns, kQualityColumns,
                                 earlier_rows(summary_body(file).value_or(Body{}), entries));
  for (const StudyEntry& entry : entries) text += summary_row(entry);
  io::save_text(file, io::csv_file_text(std::move(text)), true);
}

}  // namespace recon::app
