#include "app/cli/console.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "app/cli/describe.hpp"
#include "io/system/command.hpp"

namespace recon::cli {
namespace {

constexpr double kRedrawSeconds = 0.1;
/// A log gets a line for each tenth of the work, but not more often than this.
constexpr double kLineSeconds = 1;
constexpr int kBarWidth = 30;

/// A closed pipe on standard error must not end the job.
void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

bool is_terminal() {
  const char* name = std::getenv("TERM");
  return io::standard_error_is_terminal() && (name == nullptr || std::string_view(name) != "dumb");
}

}  // namespace

void Console::set_style(ProgressStyle style, bool quiet) {
  const ProgressStyle fitting = is_terminal() ? ProgressStyle::bar : ProgressStyle::plain;
  style_ = style == ProgressStyle::automatic ? fitting : style;
  quiet_ = quiet;
}

void Console::start(std::string_view text, const io::Json& event) {
  watch_ = {};
  emit(event);
  if (style_ != ProgressStyle::json && !quiet_) put(std::string(text));
}

void Console::begin_scan(std::string_view name, std::string_view text, const io::Json& event) {
  end_progress();
  subject_ = quiet_ && !name.empty() ? fmt::format("{}: ", name) : "";
  detail_.clear();
  shown_at_ = shown_share_ = 0;
  first_at_ = -1;
  start(text, event);
}

void Console::emit(const io::Json& event) const {
  if (style_ == ProgressStyle::json) put(io::compact_text(event) + '\n');
}

void Console::measuring(std::string_view what) {
  start(labelled("Measuring", what), {{"event", "measure"}, {"what", what}});
}

void Console::started(const app::Report& report) {
  std::string text =
      describe_inspection(report.findings) + (report.geometry ? describe_findings(*report.geometry) : "") +
      describe_scan(report.scan, report.kind) + describe_grid(report.grid, length_unit(report.scan)) +
      describe_method(report.scan.settings.method) + labelled("Device", report.device);
  if (report.plan.slabs > 0) text += describe_plan(report.plan);
  if (report.resumed_slices > 0) {
    text += labelled("Resumed", fmt::format("{} of {} slices were kept, and are sound", report.resumed_slices,
                                            report.grid.size[2]));
  }
  start(text, {{"event", "start"},
               {"device", report.device},
               {"scan_kind", report.kind},
               {"size", report.grid.size},
               {"slabs", report.plan.slabs}});
}

void Console::iterated(const Iteration& iteration) {
  detail_ = fmt::format("; iteration {} of {}, residual {:.4g}", iteration.done, iteration.count,
                        iteration.residual);
  emit({{"event", "iteration"},
        {"done", iteration.done},
        {"count", iteration.count},
        {"residual", iteration.residual}});
}

void Console::progressed(double share) {
  if (quiet_ && style_ != ProgressStyle::json) return;
  const double now = watch_.seconds();
  // The rate is taken from the first report on, so that measuring and start-up do not count.
  if (first_at_ < 0) {
    first_at_ = now;
    first_share_ = share;
  }
  const bool due =
      style_ == ProgressStyle::plain
          ? now - shown_at_ >= kLineSeconds && std::floor(10 * share) > std::floor(10 * shown_share_)
          : now - shown_at_ >= kRedrawSeconds || (share >= 1 && shown_share_ < 1);
  if (!due) return;
  shown_at_ = now;
  shown_share_ = share;

  const bool known = share > first_share_;
  const double left = known ? (now - first_at_) * (1 - share) / (share - first_share_) : 0;
  const std::string time_left =
      (known && share < 1 ? fmt::format(", {} left", format_duration(left)) : "") + detail_;
  if (style_ == ProgressStyle::bar) draw_bar(share, time_left);
  if (style_ == ProgressStyle::plain) put(fmt::format("{:3.0f}%{}\n", std::floor(100 * share), time_left));
  emit({{"event", "progress"},
        {"fraction", share},
        {"seconds", now},
        {"seconds_left", known ? io::Json(left) : io::Json()}});
}

void Console::draw_bar(double share, const std::string& time_left) {
  const auto filled = static_cast<int>(share * kBarWidth);
  put(fmt::format("\r[{:#<{}}{:.<{}}] {:3.0f}%{}\033[K", "", filled, "", kBarWidth - filled,
                  std::floor(100 * share), time_left));
  bar_shown_ = true;
}

void Console::end_progress() {
  if (std::exchange(bar_shown_, false)) put("\r\033[K");
}

void Console::warned(const std::string& message) {
  end_progress();
  emit({{"event", "warning"}, {"message", message}});
  if (style_ != ProgressStyle::json) put(fmt::format("warning: {}{}\n", subject_, message));
}

void Console::error(std::string_view message, int status) {
  end_progress();
  emit({{"event", "error"}, {"message", message}, {"status", status}});
  if (style_ != ProgressStyle::json) put(fmt::format("error: {}{}\n", subject_, message));
}

}  // namespace recon::cli
