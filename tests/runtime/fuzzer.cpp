// The entry points for libFuzzer. docs/registers.md says how to build and run it.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>

#include "runtime/fuzz_transaction.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer fixes
// both.

/// Writes the seeds into the corpus, if the last argument is a folder.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  ironsand::set_diagnostic_handler([](const ironsand::Diagnostic& /*warning*/) {});
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const ironsand::Words& seed : ironsand::testing::transaction_seeds())
    ironsand::write_words(seed, corpus / ("seed" + std::to_string(number++)));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ironsand::Words words(size / sizeof(std::uint32_t));
  if (words.empty()) return 0;
  std::memcpy(words.data(), data, words.size() * sizeof(std::uint32_t));
  ironsand::testing::fuzz_transaction(words);
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
