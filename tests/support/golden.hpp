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

inline std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// With IRONSAND_WRITE_GOLDEN set, writes the file instead; read the difference before committing.
/// `name` is a path under tests/.
inline void expect_golden(const std::string& name, const std::string& text) {
  const fs::path file = source_folder / "tests" / name;
  if (std::getenv("IRONSAND_WRITE_GOLDEN") != nullptr) std::ofstream(file) << text;
  EXPECT_EQ(text, contents_of(file));
}

}  // namespace ironsand::testing
