#include <random>

#include "mlir/fuzz_reader.hpp"
#include "support/diagnostics.hpp"
#include "support/golden.hpp"

namespace ironsand::testing {
namespace {

/// Cuts before and after each name or number, so that most mutants get past the tokens.
std::vector<std::string> pieces_of(const std::string& text) {
  const auto is_in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_.%@^").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::vector<std::string> pieces = {""};
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i > 0 && text[i] != ' ' && !(is_in_name(text[i]) && is_in_name(text[i - 1])))
      pieces.emplace_back();
    pieces.back() += text[i];
  }
  return pieces;
}

void mutate_pieces(std::vector<std::string>& pieces, std::mt19937& random) {
  constexpr std::array numbers = {
      "0 ", "1 ", "2 ", "5 ", "-1 ", "64 ", "4097 ", "2147483647 ", "9223372036854775807 "};
  const auto any = [&]() -> std::string& { return pieces[random() % pieces.size()]; };
  std::string& piece = any();
  if (piece.empty() || random() % 5 == 0) {
    piece = random() % 2 == 0 ? "" : piece + any();
  } else if (std::isdigit(static_cast<unsigned char>(piece[0])) != 0) {
    piece = numbers[random() % numbers.size()];
  } else {
    // Another piece of the same sort, such as one value for another.
    std::string other = any();
    for (int tries = 0; tries < 50 && other[0] != piece[0]; ++tries) other = any();
    piece = other;
  }
}

TEST(ReadMlir, NoMutantOfAGoodTextCrashes) {
  const Warnings ignored;
  std::mt19937 random(GTEST_FLAG_GET(random_seed) + 1);
  int read = 0, refused = 0;
  for (const char* name : {"golden/corners", "golden/explicit", "golden/fifos", "seeds/branches",
                           "seeds/devices", "seeds/older"}) {
    const auto original =
        pieces_of(contents_of(source_folder / "tests/mlir" / (std::string(name) + ".mlir")));
    for (int round = 0; round < 250; ++round) {
      std::vector<std::string> pieces = original;
      for (int change = 0; change <= round % 3; ++change) mutate_pieces(pieces, random);
      std::string text;
      for (const std::string& piece : pieces) text += piece;
      ++(fuzz_reader(text) ? read : refused);
    }
  }
  EXPECT_GT(read, 200);
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace ironsand::testing
