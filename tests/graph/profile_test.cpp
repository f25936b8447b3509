#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "graph_support.hpp"

namespace ironsand {
namespace {

using namespace testing;

class ProfileFile : public ::testing::Test {
 protected:
  ~ProfileFile() override { std::filesystem::remove(path); }
  Profile load(const std::string& text) const {
    std::ofstream(path, std::ios::binary) << text;
    return Profile::load(path);
  }
  std::string refusal(const std::string& text) const {
    return error_of([&] { load(text); });
  }

  const std::string path = ::testing::TempDir() + std::to_string(getpid()) + "_profile.json";
};

TEST(Profile, TheCallWinsAndThenTheEntryWithTheMostKeys) {
  Profile profile;
  profile.add("AXPY", {{"size", 512}, {"scalar_factor", 3}, {"tile_size", 256}})
      .add("AXPY", {{"tile_size", 64}, {"num_aie_columns", 2}})
      .add("ReLU", {{"size", 512}, {"tile_size", 32}});
  EXPECT_EQ(profile.tunables_for("AXPY", {{"size", 512}}),
            (Fields{{"tile_size", 256}, {"num_aie_columns", 2}}));
  EXPECT_EQ(profile.make("AXPY", {{"size", 512}, {"scalar_factor", 1}}).get("tile_size"), 64);
  EXPECT_EQ(profile.make("AXPY", {{"size", 512}, {"tile_size", 128}}).get("tile_size"), 128);

  profile.add("ReLU", {{"size", 512}, {"tile_size", 64}});
  EXPECT_THAT(error_of([&] { profile.make("ReLU", {{"size", 512}}); }), Says("entries 2 and 3"));
  EXPECT_THAT(error_of([&] { profile.add("ReLU", {{"size", 1}}); }), Says("one of its tunables"));
}

TEST_F(ProfileFile, SavesAnEntryOnEachLineAndLoadsItBack) {
  Profile profile;
  profile.add("GELU", {{"approximate", "none"}, {"tile_size", 64}})
      .add("Copy", {{"dtype", DType::i32}, {"num_channels", 2}});
  profile.save(path);
  EXPECT_EQ(Profile::load(path).text(), R"({
  "entries": [
    {"operator": "GELU", "approximate": "none", "tile_size": 64},
    {"operator": "Copy", "dtype": "int32", "num_channels": 2}
  ]
}
)");
  EXPECT_THAT(error_of([&] { profile.save(path + "/x.json"); }), Says("cannot write"));
}

TEST_F(ProfileFile, LoadsAlikeAfterAnEditor) {
  const Profile edited = load(
      "\xEF\xBB\xBF{\r\n\t\"entries\" :[ {\r\n\"tile_size\":64.0 ,\r\n\"operator\":\"ReLU\"} "
      "]}\r\n\r\n");
  EXPECT_EQ(edited.text(), Profile().add("ReLU", {{"tile_size", 64}}).text());
}

TEST_F(ProfileFile, NamesAMistakeWithItsLine) {
  const auto second_entry = [&](const std::string& text) {
    return refusal("{\"entries\": [\n{\"operator\": \"ReLU\", \"tile_size\": 64},\n" + text +
                   "\n]}");
  };
  EXPECT_THAT(second_entry(R"({"operator": "Relu"})"),
              Says("profile.json:3: error: entries[1].operator", "no operator 'Relu'"));
  EXPECT_THAT(second_entry("{\"operator\": \"ReLU\",\n\"tile\": 64}"),
              Says(":4: error: entries[1].tile", "no field 'tile'"));
  EXPECT_THAT(second_entry(R"({"operator": "ReLU", "tile_size": "64"})"),
              Says(":3:", "must be an integer, not '64'"));
  EXPECT_THAT(second_entry(R"({"operator": "ReLU", "tile_size": [64]})"), Says("not an array"));
  EXPECT_THAT(second_entry(R"({"size": 1, "size": 2})"), Says(":3:", "\"size\" is given twice"));
  EXPECT_THAT(second_entry(R"({"operator": "ReLU", "size": null, "tile_size": 64})"),
              Says(":3:", "matches nothing"));
  EXPECT_THAT(second_entry("7"), Says(":3: error: entries[1]: an entry is an object"));
  EXPECT_THAT(second_entry(R"({"operator": "ReLU",})"), Says(":3:", "not JSON"));
  EXPECT_THAT(refusal("{\"entries\": [],\n\"entires\": []}"), Says(":2:", "no 'entires'"));
  EXPECT_THAT(refusal(std::string(100000, '[')), Says("nests at most"));
  EXPECT_THAT(refusal(""), Says("not JSON"));
  EXPECT_THAT(error_of([] { Profile::load(::testing::TempDir()); }), Says("cannot read"));
}

TEST_F(ProfileFile, KeepsAMalformedFusionAndSaysThatItDoesNothing) {
  const Warnings warnings;
  const Profile profile = load(R"({"entries": [], "fusions": [{"kind": "stream"}]})");
  EXPECT_THAT(warnings.texts, ::testing::ElementsAre(Says("fusions[0] has no effect")));
  EXPECT_THAT(profile.text(), Says(R"({"kind":"stream"})"));
}

TEST(Profile, SetChangesTheEntryWithThoseKeysAndKeepsTheRest) {
  Profile profile = Profile()
                        .add("ReLU", {{"num_aie_columns", 1}, {"tile_size", 64}})
                        .add("ReLU", {{"size", 64}, {"num_channels", 2}});
  profile.set("ReLU", {{"size", 64}, {"tile_size", 32}}).set("ReLU", {{"tile_size", 128}});
  EXPECT_EQ(profile.text(), Profile()
                                .add("ReLU", {{"num_aie_columns", 1}, {"tile_size", 128}})
                                .add("ReLU", {{"size", 64}, {"num_channels", 2}, {"tile_size", 32}})
                                .text());
}

}  // namespace
}  // namespace ironsand
