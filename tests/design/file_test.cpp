#include <filesystem>
#include <fstream>

#include "ironsand/design/file.hpp"
#include "ironsand/export/mlir.hpp"
#include "support/golden.hpp"
#include "support/golden_designs.hpp"

namespace ironsand::testing {
namespace {

struct DesignFile : ::testing::Test {
  ~DesignFile() override { fs::remove(path); }
  fs::path path = fs::temp_directory_path() / ("ironsand-design-" + std::to_string(getpid()));
};

TEST_F(DesignFile, KeepsEverything) {
  for (const Design& design : {fifo_design(), explicit_design()}) {
    save_design(design, path);
    EXPECT_EQ(to_mlir(load_design(path)), to_mlir(design));
    EXPECT_EQ(design_digest(load_design(path)), design_digest(design));
  }
}

// Never write this file again: it stands for what users have stored.
TEST_F(DesignFile, OfTheFirstFormatStillRuns) {
  EXPECT_THAT(
      values_of(run_once(load_design(source_folder / "tests/design/golden/format1.design"))),
      ::testing::ElementsAre(1, 44, 76, 108));
}

TEST_F(DesignFile, IsRefusedWhenDamagedOrNewer) {
  save_design(fifo_design(), path);
  const std::string whole = contents_of(path);
  const auto loading = [&](const std::string& text) {
    std::ofstream(path) << text;
    return error_of([&] { load_design(path); });
  };
  EXPECT_THAT(loading(whole.substr(0, whole.size() / 2)), Says("is damaged"));
  EXPECT_THAT(loading(std::string(whole).replace(whole.rfind('1'), 1, "2")), Says("is damaged"));
  EXPECT_THAT(loading(std::string(whole).replace(whole.find('1'), 1, "99")),
              Says("format 99, from a newer"));
  EXPECT_THAT(loading(""), Says("[unsupported]"));
  EXPECT_THAT(error_of([&] { save_design(fifo_design(), path / "inside"); }), Says("cannot write"));
}

}  // namespace
}  // namespace ironsand::testing
