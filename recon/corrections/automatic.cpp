// This holds only the key. settle.cpp tries the other corrections.

#include "recon/projections/scan.hpp"

namespace recon {
namespace {

class Automatic final : public Correction {
 public:
  Automatic()
      : Correction({"auto",
                    "Automatic",
                    Changes::others,
                    {{"auto", "tries each correction that is not set, and keeps those that measurably help",
                      false}}}) {}

  [[nodiscard]] Scan apply(const Scan& scan, const Context& /*context*/) const override { return scan; }
};

}  // namespace

const Correction& automatic_correction() {
  static const Automatic correction;
  return correction;
}

}  // namespace recon
