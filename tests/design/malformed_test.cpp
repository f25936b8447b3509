#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "design/dump.hpp"
#include "design/verify_ir.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/export/mlir.hpp"
#include "support/golden.hpp"
#include "support/golden_designs.hpp"

namespace ironsand::testing {
namespace {

using Json = nlohmann::json;

struct MalformedFile : ::testing::Test {
  ~MalformedFile() override { fs::remove(path); }

  Json json_of(const Design& design) const {
    save_design(design, path);
    const std::string text = contents_of(path);
    return Json::parse(text.substr(text.find('\n')));
  }

  /// Loads a file whose checksum matches, so that only the IR's own checks stand in the way.
  Design load(const std::string& text) const {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
    std::ofstream(path) << fmt::format("ironsand-design 1 {:016x}\n", hash) << text;
    return load_design(path);
  }

  fs::path path = fs::temp_directory_path() / ("ironsand-mutant-" + std::to_string(getpid()));
};

void collect_nodes(Json& json, std::vector<Json*>& nodes) {
  nodes.push_back(&json);
  if (!json.is_array()) return;
  for (Json& item : json) collect_nodes(item, nodes);
}

void mutate(Json& json, std::mt19937& random) {
  static const Json odd =
      Json::parse(R"([-1, -2, 0, 1, 2, 3, 7, 64, 255, 4097, 2147483647, -2147483648,
      9223372036854775807, -9223372036854775808, 1.5, null, true, false, "", "x", [], [[]], {"a": 1}])");
  std::vector<Json*> nodes;
  collect_nodes(json, nodes);
  Json& node = *nodes[1 + random() % (nodes.size() - 1)];
  const auto choice = random() % 4;
  if (node.is_array() && !node.empty() && choice != 0) {
    const auto first = random() % node.size(), second = random() % node.size();
    if (choice == 1) node.erase(first);
    if (choice == 2) node.push_back(Json(node[first]));
    if (choice == 3) std::swap(node[first], node[second]);
  } else if (node.is_number_integer() && choice < 2) {
    node = static_cast<std::int64_t>(node.get<std::uint64_t>() + (choice == 0 ? 1 : -1));
  } else if (node.is_boolean()) {
    node = !node.get<bool>();
  } else {
    node = odd[random() % odd.size()];
  }
}

/// Returns false if the arguments would be too large to be worth making.
bool run_with_zeros(const Design& design, bool sanitize) {
  std::vector<Argument> arguments;
  for (const Type& type : design.parameters()) {
    if (type.bytes() > 1 << 20) return false;
    arguments.push_back(type.is_scalar() ? Argument(std::int64_t{0})
                                         : Argument(Tensor::zeros(type)));
  }
  Executable(design, {.sanitize = sanitize, .patience_seconds = 0.02}).call(arguments);
  return true;
}

TEST_F(MalformedFile, NoMutantCrashesLoadingPrintingCompilingOrRunning) {
  const Warnings ignored;
  std::mt19937 random(GTEST_FLAG_GET(random_seed) + 1);
  int malformed = 0, refused = 0, ran = 0;
  for (const Design& design :
       {fifo_design(), explicit_design(), corner_design(), one_stage(ints(8), ints(8), add_one)}) {
    const Json original = json_of(design);
    for (int round = 0; round < 300; ++round) {
      Json mutant = original;
      for (int change = 0; change <= round % 2; ++change) mutate(mutant, random);
      int* outcome = &malformed;
      try {
        const Design loaded = load(mutant.dump());
        outcome = &refused;
        ir::dump(loaded.ir());
        to_mlir(loaded);
        if (run_with_zeros(loaded, round % 3 == 0)) outcome = &ran;
      } catch (const Error& error) {
        EXPECT_FALSE(error.diagnostic().message.empty());
      }
      ++*outcome;
    }
  }
  EXPECT_GT(malformed, 300);
  EXPECT_GT(refused, 50);
  EXPECT_GT(ran, 100);
}

TEST_F(MalformedFile, JsonOfTheWrongShapeIsNamed) {
  EXPECT_THAT(error_of([&] { load(R"([7])"); }), Says("is damaged", "does not fit its field"));
  EXPECT_THAT(error_of([&] { load(R"(["npu2", "main", {"a": 1}])"); }),
              Says("where a list should"));
  EXPECT_THAT(error_of([&] { load(std::string(100'000, '[') + std::string(100'000, ']')); }),
              Says("is damaged"));
}

TEST_F(MalformedFile, DeepNestingIsRefusedBeforeTheStackRunsOut) {
  Json json = json_of(explicit_design());
  constexpr int sequence = 16, block = 2, depth = 20'000;
  json[sequence][block] = "here";
  std::string nested;
  for (int i = 0; i < depth; ++i) nested += "[[[11,[0,";
  nested += "null";
  for (int i = 0; i < depth; ++i) nested += "]]]]";
  std::string text = json.dump();
  text.replace(text.find("\"here\""), 6, nested);
  EXPECT_THAT(error_of([&] { load(text); }), Says("nested more than 64 deep"));
}

std::string error_after(const std::function<void(ir::Body&, ir::For&)>& change) {
  ir::Design design = one_stage(ints(8), ints(8), add_one).ir();
  ir::Body& body = design.cores[0].body;
  change(body, *body.block.back().as<ir::For>());
  return error_of([&] { ir::verify_ir(design); });
}

TEST(VerifyIr, NamesTheBrokenRule) {
  EXPECT_EQ(error_after([](ir::Body&, ir::For&) {}), "(no error)");
  EXPECT_THAT(error_after([](ir::Body&, ir::For& loop) { loop.stop = 999; }), Says("no value 999"));
  EXPECT_THAT(error_after([](ir::Body&, ir::For& loop) { loop.stop = loop.index; }),
              Says("before it is made"));
  EXPECT_THAT(error_after([](ir::Body&, ir::For& loop) { loop.index = loop.start; }),
              Says("made twice"));
  EXPECT_THAT(error_after([](ir::Body& body, ir::For& loop) {
                body.values[loop.index].type.dtype = DType::f32;
              }),
              Says("wrong dtype"));
  EXPECT_THAT(error_after([](ir::Body&, ir::For& loop) {
                loop.body.push_back({ir::StartTask{loop.index}, {}});
              }),
              Says("only the sequence"));
  EXPECT_THAT(error_after([](ir::Body& body, ir::For& loop) {
                auto& results = loop.body[0].as<ir::Acquire>()->results;
                results.push_back(static_cast<int>(body.values.size()));
                body.values.push_back(body.values[results[0]]);
                body.values.back().root = results[1];
              }),
              Says("must be consecutive"));
}

TEST(Dump, ShowsTheDesignAfterEachPass) {
  setenv("IRONSAND_DUMP_IR", "1", 1);
  ::testing::internal::CaptureStderr();
  run_once(one_stage(ints(8), ints(8), add_one));
  const std::string text = ::testing::internal::GetCapturedStderr();
  unsetenv("IRONSAND_DUMP_IR");
  const std::size_t lowered = text.find("after lower_fifos");
  EXPECT_THAT(text.substr(0, lowered),
              Says("core tile (?, ?)", "after place", "core tile (0, 2)", "= binary add %"));
  EXPECT_THAT(text.substr(0, lowered), ::testing::Not(Says("ring [")));
  EXPECT_THAT(text.substr(lowered),
              Says("ring [b", "dma on t0 S2MM ?", "dma on t0 S2MM 0", "address 1024"));
}

}  // namespace
}  // namespace ironsand::testing
