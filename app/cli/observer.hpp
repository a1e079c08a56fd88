#pragma once

#include "app/cli/console.hpp"
#include "app/core/output/report.hpp"

namespace recon::cli {

/// Shows on the console how the work goes.
class ConsoleObserver final : public app::JobObserver {
 public:
  explicit ConsoleObserver(Console& console) : console_(&console) {}

  void measuring(std::string_view what) override;
  void started(const app::Report& report) override;
  void warned(const std::string& warning) override { console_->warning(warning); }
  void progressed(double share) override { console_->progress(share); }
  void iterated(const Iteration& iteration) override;

 private:
  Console* console_;
};

}  // namespace recon::cli
