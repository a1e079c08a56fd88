#pragma once

#include "app/core/runs/verdict.hpp"
#include "app/gui/models/background.hpp"

namespace recon::gui {

/// Holds the latest comparison of two volumes.
class Comparer : public QObject {
  Q_OBJECT

 public:
  /// A side that has nothing but its volume gets the rest from that file's header.
  void compare(const app::Provenance& a, const app::Provenance& b);
  void clear();

  /// Returns null if there is none yet.
  [[nodiscard]] const std::shared_ptr<const app::Verdict>& verdict() const { return verdict_; }
  [[nodiscard]] Background& work() { return work_; }

 Q_SIGNALS:
  void changed();

 private:
  std::shared_ptr<const app::Verdict> verdict_;
  Background work_;
};

}  // namespace recon::gui
