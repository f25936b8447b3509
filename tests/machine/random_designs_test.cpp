#include "support/random_designs.hpp"

#include "timing/recorded_call.hpp"

namespace ironsand::testing {
namespace {

TEST(RandomDesigns, MatchThePlainModelOnOneAndTwoThreads) {
  const Warnings warnings;
  int too_large = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomDesign random(seed);
    const Design design = random.finish();
    if (error_of([&] { check_fits(design); }).find("buffer descriptors") != std::string::npos) {
      ++too_large;
      continue;
    }
    std::array<std::optional<double>, 2> predicted;
    for (const Options& options :
         {Options{.threads = 1}, Options{.threads = 2}, Options{.sanitize = true}}) {
      Executable run(design, options);
      for (int call = 0; call < 2; ++call) {
        const Tensor output = Tensor::zeros(random.input.type());
        const Prediction time = run(random.input, output).predicted_nanoseconds;
        // Records do not depend on the options, so each design is simulated from one of them.
        if (options.threads == 2) {
          const timing::RecordedCall& recorded = *timing::RecordedCall::all_in(time)[0];
          const timing::Simulated simulated =
              timing::simulate(*recorded.model, *recorded.record, {.runs_on = true});
          ASSERT_TRUE(simulated.has_ended) << "seed " << seed;
          ASSERT_EQ(simulated.bytes_moved, recorded.record->channel_bytes) << "seed " << seed;
        }
        if (seed % 8 == 1) {
          ASSERT_EQ(time.nanoseconds(), predicted[call].value_or(time)) << "seed " << seed;
          predicted[call] = time;
        }
        ASSERT_TRUE(values_of(output) == random.expected) << "seed " << seed << ", call " << call;
      }
    }
  }
  EXPECT_LT(too_large, 10);
  EXPECT_THAT(warnings.texts, ::testing::IsEmpty());
}

}  // namespace
}  // namespace ironsand::testing
