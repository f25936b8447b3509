#include <array>
#include <random>

#include "runtime/fuzz_transaction.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {
namespace {

void mutate_word(Words& words, std::mt19937& random) {
  constexpr auto numbers = std::to_array<std::uint32_t>({0, 1, 63, 0x7FFFFFFF, 0xFFFFFFFF});
  std::uint32_t& word = words[random() % words.size()];
  const auto choice = random() % 4;
  if (choice == 0) {
    word = numbers[random() % numbers.size()];
  } else if (choice == 1) {
    word = words[random() % words.size()];
  } else {
    word ^= 1U << random() % 32;
  }
}

TEST(Transactions, NoMutantOfAGoodStreamCrashes) {
  const Warnings ignored;
  std::mt19937 random(GTEST_FLAG_GET(random_seed) + 1);
  int ran = 0, refused = 0;
  for (const Words& seed : transaction_seeds()) {
    EXPECT_TRUE(fuzz_transaction(seed));
    for (int round = 0; round < 60; ++round) {
      Words words = seed;
      for (int change = 0; change <= round % 3; ++change) mutate_word(words, random);
      ++(fuzz_transaction(words) ? ran : refused);
    }
  }
  EXPECT_GT(ran, 30);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace ironsand::testing
