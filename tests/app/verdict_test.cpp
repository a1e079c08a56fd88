#include "app/core/runs/verdict.hpp"

#include <gtest/gtest.h>

namespace recon::test {
namespace {

TEST(Verdict, AKeyThatAnEarlierVersionLackedIsNoChange) {
  const app::Provenance earlier{"a", {}, "1", "0.1.0 on AVX2", R"({"volume": {"mask": true}})"};
  const auto outcome = [&](const char* settings) {
    return app::judge({"b", {}, "2", earlier.build_and_device, settings}, earlier, {}).outcome;
  };
  EXPECT_EQ(outcome(R"({"volume": {"mask": true}, "corrections": {"rings": false}})"), app::Outcome::alarm);
  EXPECT_EQ(outcome(R"({"volume": {"mask": true}, "corrections": {"rings": true}})"), app::Outcome::changed);
}

}  // namespace
}  // namespace recon::test
