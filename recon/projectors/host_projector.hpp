#pragma once

#include <deque>

#include "recon/core/threads.hpp"
#include "recon/projectors/projector.hpp"

namespace recon {

/// Keeps the arrays on the host, and runs the steps there. Each device supplies forward() and back().
class HostProjector : public Projector {
 public:
  explicit HostProjector(const ProjectorSetup& work);

  float* allocate(Index floats) override;
  [[nodiscard]] const RayView* rays() const override { return work_.projection->rays.data(); }
  std::span<float> exchange() override { return exchange_; }
  void upload(float* to, std::span<const float> values) override { std::ranges::copy(values, to); }
  void download(const float* from, std::span<float> values) override {
    std::copy_n(from, values.size(), values.begin());
  }
  Sums run(const Step& step, const Box& box) override;

 protected:
  [[nodiscard]] const ProjectorSetup& work() const { return work_; }
  [[nodiscard]] const Threads& threads() const { return threads_; }

 private:
  ProjectorSetup work_;
  Threads threads_;
  std::deque<std::vector<float>> arrays_;
  std::vector<float> exchange_;
};

}  // namespace recon
