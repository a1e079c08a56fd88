#include "recon/projections/measurement_cache.hpp"

namespace recon {

MeasurementCache::Slot& MeasurementCache::slot(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return slots_[name];
}

std::any MeasurementCache::find_or_measure(const std::string& name, const std::string& inputs,
                                           const Context& context,
                                           const std::function<std::any(const Context&)>& measure) {
  Slot& own = slot(name);
  const std::scoped_lock lock(own.mutex);
  if (!own.result.has_value() || own.inputs != inputs) {
    own.result.reset();
    const Context collecting = context.collecting_warnings();
    own.result = measure(collecting);
    own.inputs = inputs;
    own.warnings = collecting.warnings();
  }
  context.warn(own.warnings);
  return own.result;
}

std::vector<MeasurementCache::Entry> MeasurementCache::measurements() {
  // A measurement asks for others while it holds its slot, so no slot may be awaited under the table's lock.
  std::vector<std::pair<std::string, Slot*>> all;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [name, own] : slots_) all.emplace_back(name, &own);
  }
  std::vector<Entry> entries;
  for (const auto& [name, own] : all) {
    const std::scoped_lock lock(own->mutex);
    if (const auto* found = std::any_cast<std::shared_ptr<const Measurement>>(&own->result))
      entries.push_back({name, own->inputs, *found});
  }
  return entries;
}

void MeasurementCache::insert(const Entry& entry) {
  Slot& own = slot(entry.name);
  const std::scoped_lock lock(own.mutex);
  own.inputs = entry.inputs;
  own.result = entry.measurement;
}

}  // namespace recon
