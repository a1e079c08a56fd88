#include "app/core/outputs.hpp"

#include "io/output/journal.hpp"

namespace recon::app {

Outputs::Outputs(const Job& job)
    : volume(job.output, job.replace, job.resume ? io::Unfinished::stays : io::Unfinished::vanishes) {
  io::require_extension(job.output, ".nrrd");
  io::require_extension(job.preview, ".png");
  const auto is_report = [&](const std::filesystem::path& path) {
    return !path.empty() && weakly_canonical(absolute(path)) == weakly_canonical(absolute(job.report));
  };
  if (!job.report.empty() &&
      std::ranges::any_of(std::array{job.output, job.preview, io::partial_name_for(job.output),
                                     io::Journal::path_for(job.output)},
                          is_report)) {
    throw InputError("the report needs a name of its own");
  }
  if (!job.report.empty()) report.emplace(job.report, job.replace);
  if (!job.preview.empty()) preview.emplace(job.preview, job.replace);
}

}  // namespace recon::app
