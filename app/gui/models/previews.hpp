#pragma once

#include <QTimer>

#include "app/core/previews/worker.hpp"
#include "app/gui/models/background.hpp"

namespace recon::gui {

/// Has the worker make slices: coarse ones first if the full ones are slow, and always for the latest order.
class Previews : public QObject {
  Q_OBJECT

 public:
  struct Order {
    std::shared_ptr<const io::Json> scan;
    std::shared_ptr<const io::Json> before;  ///< If this is set, its slice of the first plane is made too.
    std::vector<app::SliceRequest> slices;
    bool provisional = false;  ///< The scan is still being analysed, and may yet come out otherwise.
    bool skips_coarse = false;
    bool awaits_earlier =
        false;  ///< The order before it is finished first, as views arrive faster than slices.
  };

  struct Delivery {
    std::shared_ptr<const app::PreviewSlice> slice;
    std::vector<float> sorted_values;
    app::SliceRequest request;
    bool is_before = false;
    bool provisional = false;
    bool superseded = false;  ///< Another order is waiting.
  };

  explicit Previews(const QString& program);
  ~Previews() override;

  /// Ends the worker, with all that it keeps. Unless `device` is empty, another starts.
  void restart(const QString& device);
  void order(Order order);
  void cancel();

  [[nodiscard]] Background& work() { return work_; }

 Q_SIGNALS:
  void delivered(const recon::gui::Previews::Delivery& delivery);

 private:
  struct WorkerName {
    int number = 0;
    std::string device;
  };

  void start_waiting();
  /// Only the background thread may call these two.
  void prepare_worker(const WorkerName& wanted);
  void make_slices(const Order& order, bool coarse, const std::stop_token& stop,
                   const Background::Post& post);

  std::string program_;
  WorkerName wanted_;
  std::optional<Order> waiting_;
  /// While this runs, the first pictures are allowed to arrive, or a steady drag would never show one.
  QTimer patience_;
  std::array<double, 3> full_seconds_{};
  int worker_number_ = 0;
  std::unique_ptr<app::PreviewWorker> worker_;
  Background work_;
};

}  // namespace recon::gui
