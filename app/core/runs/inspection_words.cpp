#include "app/core/runs/inspection_words.hpp"

#include <nlohmann/json.hpp>

#include "app/core/runs/labels.hpp"
#include "io/scan/scan_file.hpp"

namespace recon::app {

std::string describe_finding(const Finding& finding) {
  const bool measured = finding.kind == Finding::Kind::measured;
  return fmt::format(
      "{}: {} → {}.",
      with_labels(fmt::format("{} {}", measured ? "Measured" : "Mended", finding.subject), false),
      finding.before, finding.after);
}

std::string describe_remedy(std::string_view remedy) {
  const auto [key, value] = io::parse_override(remedy);
  if (value.is_null()) return with_labels("Clear " + key, false);
  return fmt::format("{} to {}", with_labels("Set " + key, false), value_words(value));
}

}  // namespace recon::app
