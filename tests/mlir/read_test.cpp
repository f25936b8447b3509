#include <fmt/format.h>

#include <random>

#include "ironsand/design/read_mlir.hpp"
#include "ironsand/export/mlir.hpp"
#include "support/designs.hpp"
#include "support/golden.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

/// A core between two fifos of eight numbers. `%x` is its input, and `%y` its output.
std::string around(std::string_view body, std::string_view declarations = "") {
  return fmt::format(R"(aie.device(npu2) {{
  %shim = aie.tile(0, 0)
  %tile = aie.tile(0, 2)
  aie.objectfifo @in(%shim, {{%tile}}, 1 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @out(%tile, {{%shim}}, 1 : i32) : !aie.objectfifo<memref<8xi32>>
  %worker = aie.core(%tile) {{
    %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c8 = arith.constant 8 : index
    %a = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<8xi32>>
    %x = aie.objectfifo.subview.access %a[0] : !aie.objectfifosubview<memref<8xi32>> -> memref<8xi32>
    %y = aie.objectfifo.acquire @out(Produce, 1) : memref<8xi32>
    {}
    aie.objectfifo.release @in(Consume, 1)
    aie.objectfifo.release @out(Produce, 1)
    aie.end
  }}
  {}
  aie.runtime_sequence(%from: memref<8xi32>, %to: memref<8xi32>) {{
    aiex.npu.dma_memcpy_nd(%from[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {{id = 0 : i64, metadata = @in}} : memref<8xi32>
    aiex.npu.dma_memcpy_nd(%to[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {{id = 1 : i64, metadata = @out}} : memref<8xi32>
    aiex.npu.dma_wait {{symbol = @out}}
  }}
}})",
                     body, declarations);
}

/// The results for -4 to 3. They must be the same after printing and reading once more.
std::vector<std::int32_t> results_of(const std::string& text) {
  const Tensor input = Tensor::arange(ints(8), -4);
  const Module module = read_mlir(text);
  const Tensor output = run_once(module.design(), {.strict = true, .sanitize = true}, input);
  EXPECT_EQ(run_once(read_mlir(to_mlir(module)).design(), {}, input), output);
  return values_of(output);
}

/// `body` makes `%r` of `%v`.
std::vector<std::int32_t> mapped(std::string_view body, std::string_view declarations = "") {
  return results_of(around(fmt::format(R"(%two = arith.constant 2 : i32
    scf.for %i = %c0 to %c8 step %c1 {{
      %v = memref.load %x[%i] : memref<8xi32>
      {}
      memref.store %r, %y[%i] : memref<8xi32>
    }})",
                                       body),
                           declarations));
}

std::string refusal_of(const std::string& text) {
  return error_of([&] { read_mlir(text, {.file = "aie.mlir"}); });
}

TEST(ReadMlir, TakesSignsFromTheOperation) {
  EXPECT_THAT(mapped("%r = arith.divsi %v, %two : i32"), ElementsAre(-2, -1, -1, 0, 0, 0, 1, 1));
  EXPECT_THAT(mapped("%r = arith.ceildivsi %v, %two : i32"),
              ElementsAre(-2, -1, -1, 0, 0, 1, 1, 2));
  EXPECT_THAT(mapped("%r = arith.minui %v, %two : i32"), ElementsAre(2, 2, 2, 2, 0, 1, 2, 2));
  EXPECT_THAT(mapped("%b = arith.trunci %v : i32 to i8 %r = arith.extui %b : i8 to i32"),
              ElementsAre(252, 253, 254, 255, 0, 1, 2, 3));
  EXPECT_THAT(mapped("%k = arith.index_cast %v : i32 to index %b = arith.cmpi slt, %k, %c1 : index "
                     "%r = arith.extsi %b : i1 to i32"),
              ElementsAre(-1, -1, -1, -1, -1, 0, 0, 0));
  EXPECT_THAT(mapped("%r = math.absi %v : i32"), ElementsAre(4, 3, 2, 1, 0, 1, 2, 3));
}

TEST(ReadMlir, ComputesWithFloats) {
  const std::string root =
      "%f = arith.sitofp %v : i32 to f32 %s = math.sqrt %f fastmath<fast> : f32 ";
  EXPECT_THAT(mapped(root + "%b = arith.cmpf ult, %f, %s : f32 %r = arith.extui %b : i1 to i32"),
              ElementsAre(1, 1, 1, 1, 0, 0, 0, 0));
  EXPECT_THAT(mapped(root + "%m = arith.minnumf %s, %f : f32 %r = arith.fptosi %m : f32 to i32"),
              ElementsAre(-4, -3, -2, -1, 0, 1, 1, 1));
  EXPECT_EQ(mapped("%f = arith.sitofp %v : i32 to f32 %n = arith.negf %f : f32 %r = arith.bitcast "
                   "%n : f32 to i32")[3],
            0x3f800000);
}

TEST(ReadMlir, HasBranchesWithResultsAndFunctions) {
  EXPECT_THAT(mapped("%r = func.call @clip(%v, %two) : (i32, i32) -> i32", R"(
    func.func @clip(%v: i32, %limit: i32) -> i32 {
      %over = arith.cmpi sge, %v, %limit : i32
      %r:2 = scf.if %over -> (i32, i32) { scf.yield %v, %limit : i32, i32 } else { scf.yield %limit, %v : i32, i32 }
      return %r#1 : i32
    })"),
              ElementsAre(-4, -3, -2, -1, 0, 1, 2, 2));
}

TEST(ReadMlir, HasLoopsThatTest) {
  EXPECT_THAT(mapped(R"(%r = scf.while (%n = %v) : (i32) -> i32 {
      %goes = arith.cmpi slt, %n, %two : i32
      scf.condition(%goes) %n : i32
    } do {
    ^bb0(%m: i32):
      %next = arith.addi %m, %two : i32
      scf.yield %next : i32
    })"),
              ElementsAre(2, 3, 2, 3, 2, 3, 2, 3));
  const std::string sums = around(R"(%zero = arith.constant 0 : i32
      cf.br ^head(%c0, %zero : index, i32)
    ^head(%i: index, %sum: i32):
      %goes = arith.cmpi slt, %i, %c8 : index
      cf.cond_br %goes, ^body, ^exit
    ^body:
      %v = memref.load %x[%i] : memref<8xi32>
      memref.store %sum, %y[%i] : memref<8xi32>
      %more = arith.addi %sum, %v : i32
      %next = arith.addi %i, %c1 : index
      cf.br ^head(%next, %more : index, i32)
    ^exit:
      memref.store %sum, %y[%c0] : memref<8xi32>)");
  EXPECT_THAT(results_of(sums), ElementsAre(-4, -4, -7, -9, -10, -10, -9, -7));
}

TEST(ReadMlir, MakesLoopsAndBranchesOfBlocks) {
  Executable run(read_mlir_file(source_folder / "tests/mlir/seeds/branches.mlir").design());
  const Tensor steps = Tensor::zeros(ints(4));
  run(Tensor::arange(ints(4), 0), steps);
  EXPECT_THAT(values_of(steps), ElementsAre(0, 0, 1, 7));
  run(Tensor::arange(ints(4), 25), steps);
  EXPECT_THAT(values_of(steps), ElementsAre(23, 10, 111, 18));

  // Both tests lead to ^no, as `a && b` does.
  EXPECT_THAT(mapped(R"(%r = scf.execute_region -> i32 {
      %low = arith.constant -2 : i32
      %above = arith.cmpi sgt, %v, %low : i32
      cf.cond_br %above, ^second, ^no
    ^second:
      %below = arith.cmpi slt, %v, %two : i32
      cf.cond_br %below, ^join(%v : i32), ^no
    ^no:
      %nine = arith.constant 9 : i32
      cf.br ^join(%nine : i32)
    ^join(%chosen: i32):
      scf.yield %chosen : i32
    })"),
              ElementsAre(9, 9, 9, -1, 0, 1, 9, 9));
  for (const char* blocks : {
           "cf.cond_br %t, ^a, ^b  ^a: cf.br ^b  ^b: cf.br ^a  ^end:",
           "cf.br ^a  ^a: cf.cond_br %t, ^b, ^end  ^b: cf.cond_br %t, ^a, ^end  ^end:",
           "cf.br ^a  ^a: cf.cond_br %t, ^a, ^b  ^b: cf.cond_br %t, ^a, ^end  ^end:",
       }) {
    EXPECT_THAT(refusal_of(around(std::string("%t = arith.constant true ") + blocks)),
                Says("one way in", "[unsupported]"));
  }
}

/// Block `n` turns `x` into `3 x + n`. It then takes its first way if bit 2 of that is set and the
/// walk is still short. Only first ways lead back, so each walk ends, past the last block.
struct RandomBlocks {
  static constexpr int count = 6, longest = 12;

  explicit RandomBlocks(unsigned seed) {
    std::mt19937 random(seed);
    for (int n = 0; n < count; ++n) {
      const auto later = [&] { return std::min<int>(n + 1 + random() % 3 / 2, count); };
      first.push_back(random() % 4 == 0 ? static_cast<int>(random() % (n + 1)) : later());
      second.push_back(later());
    }
  }

  std::int32_t walk(std::uint32_t x) const {
    for (int n = 0, steps = 1; n < count; ++steps) {
      x = 3 * x + n;
      n = (x & 4) != 0 && steps < longest ? first[n] : second[n];
    }
    return static_cast<std::int32_t>(x);
  }

  std::string function() const {
    std::string text = "func.func @walk(%x: i32) -> i32 {\n";
    for (int k = 0; k <= longest; ++k) text += fmt::format("%k{0} = arith.constant {0} : i32\n", k);
    text += "cf.br ^b0(%x, %k1 : i32, i32)\n";
    for (int n = 0; n < count; ++n) {
      text += fmt::format(R"(^b{0}(%x{0}: i32, %s{0}: i32):
        %m{0} = arith.muli %x{0}, %k3 : i32  %y{0} = arith.addi %m{0}, %k{0} : i32
        %bit{0} = arith.andi %y{0}, %k4 : i32  %set{0} = arith.cmpi ne, %bit{0}, %k0 : i32
        %short{0} = arith.cmpi slt, %s{0}, %k{3} : i32  %c{0} = arith.andi %set{0}, %short{0} : i1
        %t{0} = arith.addi %s{0}, %k1 : i32
        cf.cond_br %c{0}, ^b{1}(%y{0}, %t{0} : i32, i32), ^b{2}(%y{0}, %t{0} : i32, i32)
      )",
                          n, first[n], second[n], longest);
    }
    return text + fmt::format("^b{}(%end: i32, %steps: i32): return %end : i32 }}", count);
  }

  std::vector<int> first, second;
};

TEST(ReadMlir, RandomBlocksComputeWhatAWalkDoesOrAreRefused) {
  int read = 0;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    const RandomBlocks blocks(seed);
    SCOPED_TRACE(blocks.function());
    std::vector<std::int32_t> results, expected;
    const std::string error = error_of(
        [&] { results = mapped("%r = func.call @walk(%v) : (i32) -> i32", blocks.function()); });
    if (results.empty()) {
      EXPECT_THAT(error, Says("one way in", "[unsupported]"));
      continue;
    }
    for (int x = -4; x < 4; ++x) expected.push_back(blocks.walk(x));
    EXPECT_EQ(results, expected);
    ++read;
  }
  EXPECT_GT(read, 15);
}

TEST(ReadMlir, HasASwitch) {
  EXPECT_THAT(mapped(R"(%k = index.casts %v : i32 to index
      %r = scf.index_switch %k -> i32
      case -3 { %square = arith.muli %v, %v : i32  scf.yield %square : i32 }
      case 1 { scf.yield %v : i32 }
      default { scf.yield %two : i32 })"),
              ElementsAre(2, 9, 2, 2, 2, 1, 2, 2));
}

TEST(ReadMlir, RunsASequenceOnViewsOfBytes) {
  const auto text = [](int shift) {
    return around("memref.copy %x, %y : memref<8xi32> to memref<8xi32>") +
           fmt::format(R"( aie.device(npu2) @outer {{
      aie.runtime_sequence(%bytes: memref<64xi8>) {{
        aiex.configure @main {{
          %c0 = arith.constant 0 : index  %shift = arith.constant {} : index
          %x = memref.view %bytes[%c0][] : memref<64xi8> to memref<8xi32>
          %y = memref.view %bytes[%shift][] : memref<64xi8> to memref<8xi32>
          aiex.run @sequence(%x, %y) : (memref<8xi32>, memref<8xi32>)
        }}
      }}
    }})",
                       shift);
  };
  const std::string printed = to_mlir(read_mlir(text(32)));
  EXPECT_EQ(to_mlir(read_mlir(printed)), printed);
  const Tensor bytes = Tensor::arange({DType::i8, {64}}, 0);
  Executable(read_mlir(printed).design("outer"))(bytes);
  for (int i = 0; i < 64; ++i) EXPECT_EQ(std::to_integer<int>(bytes.data()[i]), i % 32);
  EXPECT_THAT(refusal_of(text(36)), Says("at byte 36 is not a part of memref<64xi8>"));
}

TEST(ReadMlir, HasAffineLoopsAndViews) {
  EXPECT_THAT(results_of("#half = affine_map<(d0)[s0] -> (s0 floordiv 2 + d0)>\n" + around(R"(
      %grid = memref.expand_shape %y [[0, 1]] output_shape [2, 4] : memref<8xi32> into memref<2x4xi32>
      affine.for %i = 0 to 8 {
        %j = affine.apply #half(%i)[%c8]
        %v = affine.load %x[%j mod 8] : memref<8xi32>
        affine.store %v, %grid[%i floordiv 4, 3 - %i mod 4] : memref<2 x 4 x i32>
      })")),
              ElementsAre(3, 2, 1, 0, -1, -2, -3, -4));
  const auto bytes = [](int shift) {
    return around(
        fmt::format(R"(%raw = memref.get_global @raw : memref<40xi8>
      %shift = arith.constant {} : index
      %words = memref.view %raw[%shift][] : memref<40xi8> to memref<8xi32>
      memref.copy %words, %y : memref<8xi32> to memref<8xi32>)",
                    shift),
        fmt::format(R"(memref.global "private" constant @raw : memref<40xi8> = dense<"0x{:0<80}">)",
                    "FFFFFFFF0102000003"));
  };
  EXPECT_THAT(results_of(bytes(4)), ElementsAre(0x201, 3, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(error_of([&] { results_of(bytes(12)); }),
              Says("reaches element 43", "[out-of-bounds]"));
}

TEST(ReadMlir, TakesOlderSpellingsAndAnEndlessBranch) {
  const Design design =
      read_mlir_file(source_folder / "tests/mlir/seeds/older.mlir").design("older");
  Executable run(design, {.strict = true});
  for (int call = 0; call < 3; ++call) {
    const Tensor output = Tensor::zeros(ints(4));
    run(Tensor::arange(ints(4), call), output);
    EXPECT_THAT(values_of(output), ElementsAre(call + 40, call + 42, call + 41, call + 43));
  }
}

TEST(ReadMlir, KeepsSeveralDevicesAndSequences) {
  const Module module = read_mlir_file(source_folder / "tests/mlir/seeds/devices.mlir");
  EXPECT_THAT(module.devices(), ElementsAre("main", "relay"));
  EXPECT_THAT(module.sequences("relay"), ElementsAre("forwards", "halves"));
  EXPECT_THAT(values_of(run_once(module.design("relay", "forwards"))), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(values_of(run_once(module.design("relay", "halves"))), ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(error_of([&] { module.design("relay"); }), Says("name the sequence", "'halves'"));
  EXPECT_THAT(error_of([&] { module.design("other"); }), Says("no device is called 'other'"));
  EXPECT_THAT(to_mlir(module),
              Says("aiex.configure @relay {", "to offset: [4], sizes: [4]", "aiex.run @halves("));
  EXPECT_EQ(to_mlir(read_mlir(to_mlir(module))), to_mlir(module));
}

TEST(ReadMlir, ReadsABomAndCrlfLikeCleanText) {
  std::string saved = "\xEF\xBB\xBF";
  const std::string clean = contents_of(source_folder / "tests/mlir/seeds/older.mlir");
  for (const char c : clean) saved += c == '\n' ? "\t\r\n" : std::string(1, c);
  EXPECT_EQ(to_mlir(read_mlir(saved), {.locations = true}),
            to_mlir(read_mlir(clean), {.locations = true}));
  EXPECT_THAT(refusal_of(std::string("\xFF\xFEm\0", 4)), Says("must be UTF-8"));
}

TEST(ReadMlir, ErrorsHaveFileLineAndColumn) {
  EXPECT_THAT(refusal_of(around("%r = arith.addi %c0, %nope : index")),
              Says("aie.mlir:11: error: column 26: %nope is not defined here"));
  EXPECT_THAT(refusal_of(around("%r = vector.broadcast %c0 : index to vector<4xindex>")),
              Says("column 10", "'vector.broadcast'", "[unsupported]"));
  EXPECT_THAT(refusal_of(around("%r = arith.addi %c0, %c1 : i32")),
              Says("given index where it needs i32"));
  EXPECT_THAT(refusal_of(around("%c0 = arith.constant 1 : i8")), Says("%c0 is defined twice"));
  EXPECT_THAT(refusal_of(around("%r = arith.constant 256 : i8")), Says("256 does not fit i8"));
  EXPECT_THAT(refusal_of(around("", "%l = aie.lock(%tile) {colour = 1 : i32}")),
              Says("attribute 'colour'", "[unsupported]"));
  EXPECT_THAT(refusal_of(around("", R"(%t = "aie.tile"() {col = 0 : i32} : () -> index)")),
              Says("generic form", "[unsupported]"));
  EXPECT_THAT(refusal_of(around("", "%b = aie.buffer(%tile) : memref<2xi32> = dense<[1]>")),
              Says("has 2 elements, and this gives 1"));
  EXPECT_THAT(refusal_of("module {\n  aie.device(npu2) {\n}"),
              Says("aie.mlir:1: error: column 8: this '{' is never closed"));
  EXPECT_THAT(refusal_of("aie.device(xcvc1902) {}"), Says("xcvc1902", "[unsupported]"));
  EXPECT_THAT(refusal_of("// nothing"), Says("no aie.device"));
  EXPECT_THAT(error_of([] { read_mlir_file("no/such.mlir"); }), Says("cannot read no/such.mlir"));
  EXPECT_THAT(error_of([] { read_mlir_file(source_folder); }), Says("cannot read"));
}

TEST(ReadMlir, FindingsPointAtTheGeneratorsLine) {
  const auto finding = [](const std::string& location) {
    const std::string text = around("%v = memref.load %x[%c8] : memref<8xi32> " + location) +
                             "\n#inner = loc(\"design.py\":12:4)\n#outer = "
                             "loc(callsite(\"f\"(#inner) at \"main.py\":3:0))";
    return error_of([&] { run_once(read_mlir(text, {.file = "aie.mlir"}).design()); });
  };
  EXPECT_THAT(finding(""), Says("aie.mlir:11: error: this reads element 8"));
  EXPECT_THAT(finding("loc(unknown)"), Says("aie.mlir:11: error"));
  EXPECT_THAT(finding("loc(\"other.py\":7:0)"), Says("other.py:7: error"));
  EXPECT_THAT(finding("loc(#outer)"), Says("design.py:12: error"));
}

TEST(ReadMlir, RefusesWhatIsPastItsLimits) {
  const auto nested = [](int depth) {
    std::string text;
    for (int i = 0; i < depth; ++i) text += "scf.for %i = %c0 to %c1 step %c1 {";
    return around(text + std::string(depth, '}'));
  };
  EXPECT_EQ(refusal_of(nested(64)), "(no error)");
  EXPECT_THAT(refusal_of(nested(65)), Says("nested more than 64 deep"));
  EXPECT_THAT(refusal_of(std::string(100'000, '(')), Says("nested more than 256 deep"));
  EXPECT_THAT(refusal_of(std::string((64 << 20) + 1, ' ')), Says("more than 64 MiB"));
  EXPECT_THAT(refusal_of(around("func.call @f() : () -> ()",
                                "func.func @f() { call @f() : () -> () return }")),
              Says("calls itself"));
  EXPECT_THAT(
      refusal_of(around("", "%b = aie.buffer(%tile) : memref<1000000000000xi32> = dense<0>")),
      Says("expands"));
  // Each alias names the one before it three times.
  std::string doubling = "#a0 = loc(unknown)\n";
  for (int i = 1; i < 15; ++i)
    doubling += fmt::format("#a{0} = loc(fused[#a{1}, #a{1}, #a{1}, \"{2}\"({3})])\n", i, i - 1,
                            "name", std::string(400, '?'));
  EXPECT_THAT(refusal_of(doubling + around("%k = arith.constant 0 : i8 loc(#a14)")),
              Says("expands"));
}

}  // namespace
}  // namespace ironsand::testing
