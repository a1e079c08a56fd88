#pragma once

#include <QWidget>
#include <functional>
#include <memory>

namespace recon::gui {

/// Runs `read` on another thread, and passes on what it throws. If the disk is slow, the window is painted
/// meanwhile, and a dialog lets the user give up. This then throws Cancelled, and `read` goes on, so it must
/// own all that it uses.
void wait_for_disk(QWidget& parent, std::function<void()> read);

/// Does the same, and returns the result.
template <class Read>
auto read_from_disk(QWidget& parent, Read read) {
  const auto result = std::make_shared<decltype(read())>();
  wait_for_disk(parent, [result, read = std::move(read)] { *result = read(); });
  return std::move(*result);
}

}  // namespace recon::gui
