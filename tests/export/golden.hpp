#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace ironsand::testing {

namespace fs = std::filesystem;

inline const fs::path source_folder = IRONSAND_SOURCE_DIR;
inline const fs::path golden_folder = source_folder / "tests/export/golden";

inline std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// With IRONSAND_WRITE_GOLDEN set, writes the file instead; read the difference before committing.
inline void expect_golden(const std::string& name, const std::string& text) {
  if (std::getenv("IRONSAND_WRITE_GOLDEN") != nullptr) std::ofstream(golden_folder / name) << text;
  EXPECT_EQ(text, contents_of(golden_folder / name));
}

}  // namespace ironsand::testing
