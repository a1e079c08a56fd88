#include "app/cli/observer.hpp"

#include <nlohmann/json.hpp>

#include "app/cli/describe.hpp"

namespace recon::cli {

void ConsoleObserver::measuring(std::string_view what) {
  console_->start(labelled("Measuring", what), {{"event", "measure"}, {"what", what}});
}

void ConsoleObserver::started(const app::Report& report) {
  std::string text = describe_inspection(report.findings) +
                     (report.geometry ? describe_findings(*report.geometry) : "") +
                     describe_scan(report.scan, report.kind) + describe_grid(report.grid) +
                     describe_method(report.scan.settings.method) + labelled("Device", report.device);
  if (report.plan.slabs > 0) text += describe_plan(report.plan);
  if (report.resumed_slices > 0) {
    text += labelled("Resumed", fmt::format("{} of {} slices were kept, and are sound", report.resumed_slices,
                                            report.grid.size[2]));
  }
  console_->start(text, {{"event", "start"},
                         {"device", report.device},
                         {"scan_kind", report.kind},
                         {"size", report.grid.size},
                         {"slabs", report.plan.slabs}});
}

void ConsoleObserver::iterated(const Iteration& iteration) {
  console_->set_detail(fmt::format("; iteration {} of {}, residual {:.4g}", iteration.done, iteration.count,
                                   iteration.residual));
  console_->emit({{"event", "iteration"},
                  {"done", iteration.done},
                  {"count", iteration.count},
                  {"residual", iteration.residual}});
}

}  // namespace recon::cli
