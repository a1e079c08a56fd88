#pragma once

#include <any>
#include <map>
#include <mutex>

#include "recon/core/context.hpp"

namespace recon {

/// A measurement holds what a pass over the images found, as plain numbers to send to another process.
struct Measurement {
  std::vector<std::vector<float>> arrays;
  std::vector<double> numbers;
};

/// Keeps what has been measured from one set of images, so that a sweep, a preview or another rank need not
/// read them again. Any thread may use it.
class MeasurementCache {
 public:
  struct Entry {
    std::string name;
    std::string inputs;
    std::shared_ptr<const Measurement> measurement;
  };

  /// Calls `measure` with a context, unless the latest result of this name had the same `inputs`. The
  /// warnings that it gave are given again each time.
  template <class Measure, class Result = std::invoke_result_t<Measure, const Context&>>
  std::shared_ptr<const Result> get(const std::string& name, const std::string& inputs,
                                    const Context& context, const Measure& measure) {
    return std::any_cast<std::shared_ptr<const Result>>(
        find_or_measure(name, inputs, context,
                        [&](const Context& own) { return std::make_shared<const Result>(measure(own)); }));
  }

  /// Lists the results that are of the type Measurement.
  [[nodiscard]] std::vector<Entry> measurements();
  void insert(const Entry& entry);

 private:
  struct Slot {
    std::mutex mutex;
    std::string inputs;
    std::any result;
    Warnings warnings;
  };

  Slot& slot(const std::string& name);
  std::any find_or_measure(const std::string& name, const std::string& inputs, const Context& context,
                           const std::function<std::any(const Context&)>& measure);

  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace recon
