#include "app/gui/models/comparer.hpp"

namespace recon::gui {

void Comparer::compare(const app::Provenance& a, const app::Provenance& b) {
  verdict_ = nullptr;
  work_.start([this, a, b](const std::stop_token& stop, const Background::Post& post) {
    const auto known = [](const app::Provenance& side) {
      return side.name.empty() ? app::Provenance::of_file(side.volume) : side;
    };
    post([this, verdict = std::make_shared<const app::Verdict>(app::judge(known(a), known(b), stop))] {
      verdict_ = verdict;
      Q_EMIT changed();
    });
  });
  Q_EMIT changed();
}

void Comparer::clear() {
  work_.cancel();
  verdict_ = nullptr;
  Q_EMIT changed();
}

}  // namespace recon::gui
