#pragma once

#include <algorithm>
#include <array>

namespace recon {

/// Each is the time for which a stage was busy. Stages overlap, so the sum may exceed the time of the run.
struct StageSeconds {
  double startup = 0;
  double survey = 0;  ///< This is the time of the flat field and the corrections' passes.
  double read = 0;
  double upload = 0;
  double filter = 0;
  double backproject = 0;
  double download = 0;
  double write = 0;
  double project = 0;  ///< Only the iterative methods project forwards.

  static constexpr auto stages() {
    using S = StageSeconds;
    return std::array{&S::startup, &S::survey,      &S::read,     &S::upload, &S::filter,
                      &S::project, &S::backproject, &S::download, &S::write};
  }
  void keep_longer(const StageSeconds& other) {
    for (const auto stage : stages()) this->*stage = std::max(this->*stage, other.*stage);
  }
  void add(const StageSeconds& other) {
    for (const auto stage : stages()) this->*stage += other.*stage;
  }
};

}  // namespace recon
