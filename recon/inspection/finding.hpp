#pragma once

#include <cstdint>
#include <memory>

#include "recon/core/error.hpp"

namespace recon {

/// A finding is something that the inspection has measured or mended. It asks nothing of the user.
struct Finding {
  enum class Kind : std::uint8_t { measured, mended };

  Kind kind;
  std::string subject;  ///< This is a key of the scan file, or a few words.
  std::string before;
  std::string after;

  bool operator==(const Finding&) const = default;
};
using Findings = std::vector<Finding>;

/// The projections clearly contradict the scan file, or can be read in two ways.
class Contradiction : public InputError {
 public:
  /// `remedy` is the "section.key=VALUE" that would fit. It is empty if no setting is known to.
  explicit Contradiction(std::string cause, std::string remedy = "")
      : InputError("{}. {}To take the scan file at its word, add --set projections.inspect=false", cause,
                   remedy.empty() ? "" : fmt::format("What fits is --set {}. ", remedy)),
        parts_(std::make_shared<std::pair<std::string, std::string>>(std::move(cause), std::move(remedy))) {}

  [[nodiscard]] const std::string& cause() const { return parts_->first; }
  [[nodiscard]] const std::string& remedy() const { return parts_->second; }

 private:
  std::shared_ptr<const std::pair<std::string, std::string>> parts_;  // It is shared so copies never throw.
};

}  // namespace recon
