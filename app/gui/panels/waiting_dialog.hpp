#pragma once

#include <QWidget>
#include <functional>
#include <memory>
#include <optional>

namespace recon::gui {

/// Runs `read` on another thread, and passes on what it throws. If the disk is slow, the window is painted
/// meanwhile, and a dialog lets the user give up. This then throws Cancelled, and `read` goes on, so it must
/// own all that it uses.
void wait_for_disk(QWidget& parent, std::function<void()> read);

/// Does the same, and returns the result.
template <class Read>
auto read_from_disk(QWidget& parent, Read read) {
  const auto result = std::make_shared<std::optional<decltype(read())>>();
  wait_for_disk(parent, [result, read = std::move(read)] { result->emplace(read()); });
  return std::move(*result)
      .value();  // NOLINT(bugprone-unchecked-optional-access): it is set, or that has thrown
}

}  // namespace recon::gui
