#include "io/system/journal.hpp"

#include <fcntl.h>

#include <fstream>
#include <sstream>

#include "io/system/pending_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  std::ifstream file(path_);
  std::string line;
  if (!std::getline(file, line)) return;
  if (Json first = parse_untrusted(line, path_); first.is_object()) origin_ = std::move(first);
  while (!origin_.is_null() && std::getline(file, line) && !file.eof()) {
    Index slice = 0;
    std::string digest;
    if (std::istringstream(line) >> slice >> digest) digests_[slice] = digest;
  }
}

void Journal::begin(const Json& origin, const std::function<bool(Index)>& kept) {
  origin_ = origin;
  std::erase_if(digests_, [&](const auto& entry) { return !kept(entry.first); });
  // Replaced in one step, so that no moment loses what is kept.
  std::string text = compact_text(origin) + '\n';
  for (const auto& [slice, digest] : digests_) text += fmt::format("{} {}\n", slice, digest);
  save_text(path_, text, true);
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (file_.get() < 0) throw_cannot_write(path_);
  end_ = std::ssize(text);
}

void Journal::add(Index slice, std::string_view digest) {
  const std::string line = fmt::format("{} {}\n", slice, digest);
  if (!write_all(file_, end_, std::as_bytes(std::span(line)))) throw_cannot_write(path_);
  end_ += std::ssize(line);
}

}  // namespace recon::io
