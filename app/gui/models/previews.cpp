#include "app/gui/models/previews.hpp"

#include <nlohmann/json.hpp>

#include "app/gui/text.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::gui {
namespace {

constexpr int kPatienceForFirstPicturesMs = 700;
/// Full slices that take no longer need no coarse ones before them.
constexpr double kInstantSeconds = 0.09;

}  // namespace

Previews::Previews(const QString& program) : program_(to_path(program)) {
  patience_.setSingleShot(true);
  connect(&patience_, &QTimer::timeout, this, [this] {
    if (waiting_ && !waiting_->awaits_earlier) start_waiting();
  });
  connect(&work_, &Background::busy_changed, this, [this] {
    if (work_.busy()) return;
    patience_.stop();
    start_waiting();
  });
}

Previews::~Previews() = default;

void Previews::restart(const QString& device) {
  cancel();
  full_seconds_.fill(INFINITY);
  wanted_ = {wanted_.number + 1, device.toStdString()};
  work_.start(
      [this, wanted = wanted_](const auto& /*stop*/, const auto& /*post*/) { prepare_worker(wanted); });
}

void Previews::prepare_worker(const WorkerName& wanted) {
  if (std::exchange(worker_number_, wanted.number) != wanted.number) worker_.reset();
  if (!worker_ && !wanted.device.empty())
    worker_ = std::make_unique<app::PreviewWorker>(program_, wanted.device);
}

void Previews::order(Order order) {
  const bool waits = order.awaits_earlier ? work_.busy() : patience_.isActive();
  waiting_ = std::move(order);
  if (!waits) start_waiting();
}

void Previews::cancel() {
  waiting_.reset();
  patience_.stop();
  work_.cancel();
}

void Previews::start_waiting() {
  if (!waiting_) return;
  Order order = std::move(*waiting_);
  waiting_.reset();
  double seconds = 0;
  for (const app::SliceRequest& slice : order.slices) seconds += full_seconds_[slice.plane];
  const bool coarse_first = !order.skips_coarse && seconds > kInstantSeconds;

  patience_.start(kPatienceForFirstPicturesMs);
  work_.start(
      [this, order = std::move(order), coarse_first, wanted = wanted_](const auto& stop, const auto& post) {
        prepare_worker(wanted);
        if (!worker_) return;
        if (coarse_first) {
          make_slices(order, true, stop, post);
          post([this] {
            patience_.stop();
            if (waiting_ && !waiting_->awaits_earlier) start_waiting();
          });
        }
        make_slices(order, false, stop, post);
      });
}

void Previews::make_slices(const Order& order, bool coarse, const std::stop_token& stop,
                           const Background::Post& post) {
  const auto make = [&](const io::Json& scan, app::SliceRequest request, bool is_before) {
    request.coarse = coarse;
    const Stopwatch watch;
    const auto slice = std::make_shared<const app::PreviewSlice>(worker_->slice(scan, request, stop));
    const Delivery made{slice, app::sorted_sample(slice->picture.values, 1 << 15), request, is_before,
                        order.provisional};
    post([this, made, seconds = watch.seconds()] {
      if (!made.request.coarse && !made.is_before) full_seconds_[made.request.plane] = seconds;
      Delivery delivery = made;
      delivery.superseded = waiting_.has_value();
      Q_EMIT delivered(delivery);
    });
  };
  for (const app::SliceRequest& request : order.slices) make(*order.scan, request, false);
  if (order.before) make(*order.before, order.slices.front(), true);
}

}  // namespace recon::gui
