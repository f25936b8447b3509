#include "fixture.hpp"
#include "kernels/user/files.hpp"

namespace ironsand::testing {

TEST_F(UserKernel, AnObjectFileResolvesToTheSiblingThatMakesIt) {
  const Kernel maker("f", {ints},
                     {.text = R"(static int kept;
                                 extern "C" void f(int*) { kept = VALUE; }
                                 extern "C" void g(int* out) { *out = kept; })",
                      .object_file = "pair.o",
                      .flags = {"-DVALUE=7"}});
  const auto linked = link_all({maker, Kernel("g", {ints}, {.object_file = "pair.o"})});
  call(linked[0], data);
  EXPECT_EQ(result_of(linked[1]), 7);
}

TEST_F(UserKernel, AnObjectFileResolvesToASourceOfItsStem) {
  write("beside.cc", R"(extern "C" void f(int* out) { *out = 1; })");
  write("path/in_c.c", "void f(int* out) { void* p = out; int* new = p; *new = 2; }");
  const Location script = Location::at((folder / "design.py").string(), 3);
  const Setting path("IRONSAND_KERNEL_PATH", "/nowhere:" + (folder / "path").string());
  const auto linked = link_all({Kernel("f", {ints}, {.object_file = "beside.o"}, script),
                                Kernel("f", {ints}, {.object_file = "build/in_c.o"}, script)});
  EXPECT_EQ(result_of(linked[0]), 1);
  EXPECT_EQ(result_of(linked[1]), 2);
}

TEST_F(UserKernel, WithNoSourceTheErrorSaysWhereItLooked) {
  const Kernel kernel("f", {ints}, {.object_file = "lost.o"},
                      Location::at((folder / "design.py").string(), 3));
  EXPECT_THAT(
      error_of([&] { link(kernel); }),
      Says("design.py:3: error", "[kernel]", "lost.cc, lost.cpp and lost.c in " + folder.string(),
           fs::current_path().string(), "IRONSAND_KERNEL_PATH", "built-in"));
  EXPECT_THAT(error_of([&] { link(Kernel("f", {ints}, {.file = "lost.cc"})); }),
              Says("no file", "lost.cc", "[kernel]"));
}

TEST_F(UserKernel, ARelativePathIsAlsoTriedBesideACppSource) {
  const std::string beside = write("src/kernels/k.cc", "");
  const auto found_from = [&](const char* program, const std::string& file) {
    return Kernel("f", {ints}, {.file = file}, Location::at((folder / program).string(), 3));
  };
  EXPECT_EQ(found_from("src/main.cpp", "kernels/k.cc").source().file, beside);
  EXPECT_EQ(found_from("src/design.py", "kernels/k.cc").source().file, "kernels/k.cc");
  EXPECT_THAT(error_of([&] { link(found_from("src/main.cpp", "lost.cc")); }),
              Says(fs::absolute("lost.cc").string(), (folder / "src/lost.cc").string()));

  // The working directory comes first.
  write("kernels/k.cc", "");
  const fs::path earlier = fs::current_path();
  fs::current_path(folder);
  EXPECT_EQ(found_from("src/main.cpp", "kernels/k.cc").source().file, "kernels/k.cc");
  fs::current_path(earlier);
}

TEST_F(UserKernel, AnUpstreamPathResolvesToTheBuiltInKernel) {
  const Type tile = array_of<bf16>(1024);
  const KernelSource upstream{.file = "/nowhere/aie_kernels/aie2/add.cc"};
  EXPECT_FALSE(
      link(Kernel("eltwise_add_bf16_vector", {tile, tile, tile}, upstream)).access.empty());
  EXPECT_THAT(error_of([&] { link(Kernel("novel", {tile}, upstream)); }),
              Says("no built-in kernel 'novel'", "aie2/add.cc", "[kernel]"));
}

TEST_F(UserKernel, AKernelThatNoCoreCallsIsNotBuilt) {
  request.kernels = {declare("not C++")};
  request.calls = {{}, {}};
  EXPECT_EQ(link_kernels(request).size(), 2U);
}

TEST_F(UserKernel, AMissingSymbolListsThoseThatAreThere) {
  const Kernel kernel = declare(R"(void f(int*) {}
                                   extern "C" void one() {}
                                   extern "C" void two() {})");
  EXPECT_THAT(error_of([&] { link(kernel); }),
              Says("'f' is not defined", "it defines: one, two", "'f(int*)' has C++ linkage"));
}

TEST_F(UserKernel, AMissingCompilerIsNamed) {
  const Kernel kernel = declare("");
  {
    const Setting compiler("CXX", "no-such-c++");
    EXPECT_THAT(error_of([&] { link(kernel); }), Says("CXX is 'no-such-c++'", "[kernel]"));
  }
  const Setting compiler("CXX", "");
  const Setting path("PATH", folder);
  EXPECT_THAT(error_of([&] { link(kernel); }), Says("install clang-19", "[kernel]"));
}

TEST_F(UserKernel, ACompilerWithoutBfloat16IsBlamed) {
  const Setting compiler("CXX", "g++");
  const Kernel kernel = declare(R"(extern "C" void f(bfloat16* x) { *x = *x > 0 ? *x : 0.0f; })");
  const std::string error = error_of([&] { link(kernel); });
  if (error == "(no error)") GTEST_SKIP() << "this g++ has a built-in bfloat16";
  EXPECT_THAT(error, Says("k.cc:1: error", "g++ has no built-in bfloat16", "clang-19"));
}

TEST_P(EachCompiler, ABuildErrorIsAtTheUsersLine) {
  EXPECT_THAT(error_of([&] { link(declare("\n\nint x = missing;")); }),
              Says("k.cc:3: error: kernel 'f' does not build", "missing", "[kernel]", "fixture.hpp",
                   "declared here"));
  EXPECT_THAT(error_of([&] { link(declare("void g();\nextern \"C\" void f(int*) { g(); }")); }),
              Says("does not build", "undefined", "g()"));
}

TEST_P(EachCompiler, AShapeThatTheDeviceLacksIsRefusedAtTheUsersLine) {
  const Kernel kernel = declare(R"(#include <aie_api/mmul.hpp>
                                   extern "C" void f(int*) {
                                     aie::mmul<4, 4, 4, int16, int16> tiles;
                                   })");
  EXPECT_THAT(error_of([&] { link(kernel); }),
              Says("k.cc:3: error", "NPU2 has no mmul of this shape"));
  request.architecture = Architecture::aie2;
  EXPECT_EQ(error_of([&] { link(kernel); }), "(no error)");
}

INSTANTIATE_TEST_SUITE_P(Build, EachCompiler, ::testing::Values("", "g++"));

TEST_F(UserKernel, ABuiltInKernelSaysWhenItMayStandForTheUsersOwn) {
  const Location script = Location::at(write("project/design.py", ""), 1);
  const auto warnings_with = [&](const KernelSource& source) {
    return texts_of(link(Kernel("zero_i32", {ints}, source, script)).warnings);
  };
  const KernelSource object{.object_file = "mm_64x64.o"};
  const KernelSource file{.file = folder / "aie_kernels/aie2/mm.cc"};
  EXPECT_THAT(warnings_with(object), ElementsAre());
  EXPECT_THAT(warnings_with(file), ElementsAre(Says("built-in", "there is no file", "mm.cc")));
  const KernelSource installed{.file = user_kernels::header_directory() / "aie_kernels/aie2/mm.cc"};
  EXPECT_THAT(warnings_with(installed), ElementsAre());

  write("project/kernels/mm.cc", R"(extern "C" void zero_i32(int*) {})");
  EXPECT_THAT(warnings_with(object), ElementsAre(Says("built-in", "not the one in", "mm.cc")));
  EXPECT_THAT(warnings_with({.object_file = "other.o"}), ElementsAre());
  EXPECT_THAT(warnings_with(installed), ElementsAre(Says("not the one in")));
}

TEST_F(UserKernel, TheSearchIsFollowedAndAMakefileCanSayChess) {
  const std::string text = R"(#include <aie_api/aie_types.hpp>
      extern "C" float sinf(float);
      extern "C" void f(int* x) { *x = sizeof(bfp16ebs8) + sinf(x[1]); })";
  write("peano/k.cc", text);
  write("chess/k.cc", text);
  write("chess/Makefile", "k.o: k.cc\n\txchesscc_wrapper aie2 -c $<\n#\t${PEANO}/clang++ -c $<\n");
  const Kernel kernel("f", {ints}, {.object_file = "k.o"});
  const Setting first("IRONSAND_KERNEL_PATH", folder / "peano");
  const LinkedKernel linked = link(kernel);
  EXPECT_THAT(texts_of(linked.warnings), ElementsAre(Says("'sinf'")));
  const KernelSources sources({{linked}});
  EXPECT_TRUE(sources.are_current());
  const Setting second("IRONSAND_KERNEL_PATH", folder / "chess");
  EXPECT_FALSE(sources.are_current());
  const LinkedKernel for_chess = link(kernel);
  EXPECT_THAT(texts_of(for_chess.warnings), ElementsAre());
  EXPECT_EQ(result_of(linked), 1);
  EXPECT_EQ(result_of(for_chess), 9);
}

}  // namespace ironsand::testing
