#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.hpp"

namespace ironsand::testing {

/// Builds through a compiler that counts its runs.
class KernelCache : public UserKernel {
 protected:
  KernelCache() { install_compiler(""); }

  void install_compiler(const std::string& extra_line) const {
    write("c++", "#!/bin/sh\n" + extra_line + R"(
                  case "$*" in *-MD*) echo >> "$0.log";; esac
                  exec g++ "$@")");
    fs::permissions(folder / "c++", fs::perms::owner_all);
  }
  std::uintmax_t builds() const { return fs::file_size(folder / "c++.log"); }

  const Setting compiler{"CXX", folder / "c++"};
  const Kernel kernel{"f",
                      {ints},
                      {.file = write("k.cc", R"(#include "value.h"
                                                extern "C" void f(int* out) { *out = VALUE; })"),
                       .include_dirs = {folder / "first", folder / "second"}}};
  const fs::path header = write("second/value.h", "#define VALUE 1");
};

TEST_F(KernelCache, IsNeverStale) {
  EXPECT_EQ(result_of(link(kernel)), 1);
  EXPECT_EQ(result_of(link(kernel)), 1);
  EXPECT_EQ(builds(), 1U);

  const auto time = fs::last_write_time(header);
  write("second/value.h", "#define VALUE 2");
  fs::last_write_time(header, time);
  EXPECT_EQ(result_of(link(kernel)), 2);

  write("first/value.h", "#ifndef VALUE\n#define VALUE 3\n#endif");
  EXPECT_EQ(result_of(link(kernel)), 3);

  KernelSource flagged = kernel.source();
  flagged.flags = {"-DVALUE=4"};
  EXPECT_EQ(result_of(link(Kernel("f", {ints}, flagged))), 4);

  install_compiler(R"(set -- -DVALUE=5 "$@")");
  EXPECT_EQ(result_of(link(kernel)), 5);
}

TEST_F(KernelCache, ALoadedKernelKnowsWhenItIsStale) {
  const auto is_stale_after = [&](const std::function<void()>& change) {
    const KernelSources sources({{link(kernel)}});
    EXPECT_TRUE(sources.are_current());
    change();
    return !sources.are_current();
  };
  EXPECT_FALSE(is_stale_after([&] {
    write("second/value.h", "#define VALUE 1");
    write("unrelated.txt", "");
  }));
  EXPECT_TRUE(is_stale_after([&] {
    const auto time = fs::last_write_time(header);
    write("second/value.h", "#define VALUE 2");
    fs::last_write_time(header, time);
  }));
  EXPECT_TRUE(is_stale_after([&] { write("first/value.h", "#define VALUE 3"); }));
  EXPECT_TRUE(is_stale_after([&] { install_compiler("# Another version."); }));
  std::optional<Setting> other;
  EXPECT_TRUE(is_stale_after([&] { other.emplace("CXX", "g++"); }));
}

TEST_F(KernelCache, ForgetsABuildWhoseSourceChangedMeanwhile) {
  install_compiler(
      R"(case "$*" in *-shared*) echo "#define VALUE 2" > "${0%/*}/second/value.h";; esac)");
  EXPECT_EQ(result_of(link(kernel)), 1);
  EXPECT_EQ(result_of(link(kernel)), 2);
}

TEST_F(KernelCache, RecoversFromFilesCutShort) {
  request.kernels = {kernel};
  request.calls = {{0}, {0}};
  link_kernels(request);
  for (const std::string ending : {"-1.so", ".so", ".cbor"}) {
    for (const auto& entry : fs::recursive_directory_iterator(folder / "cache")) {
      if (entry.path().string().ends_with(ending)) fs::resize_file(entry, entry.file_size() / 2);
    }
    EXPECT_EQ(result_of(link_kernels(request)[1][0]), 1) << ending;
  }
}

#ifndef __SANITIZE_THREAD__  // It cannot start a thread after a fork.
TEST_F(KernelCache, EightProcessesBuildOnce) {
  std::vector<pid_t> children;
  for (int i = 0; i < 8; ++i) {
    children.push_back(fork());
    if (children.back() == 0) _exit(result_of(link(kernel)));
  }
  for (const pid_t child : children) {
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 1) << status;
  }
  EXPECT_EQ(builds(), 1U);
}

TEST_F(KernelCache, SurvivesAKillInMidBuild) {
  install_compiler(R"(case "$*" in *-shared*) [ -n "$DIE" ] && kill -9 $PPID && exit;; esac)");
  const pid_t child = fork();
  if (child == 0) {
    setenv("DIE", "1", 1);
    _exit(result_of(link(kernel)));
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(result_of(link(kernel)), 1);
}
#endif

TEST_F(KernelCache, IsPrivate) {
  link(kernel);
  const fs::path root = folder / "cache" / "kernels";
  EXPECT_EQ(fs::status(root).permissions(), fs::perms::owner_all);
  fs::permissions(root, fs::perms::all);
  EXPECT_THAT(error_of([&] { link(kernel); }), Says("other users can write", "IRONSAND_CACHE"));
  const Setting file_in_the_way("IRONSAND_CACHE", header);
  EXPECT_THAT(error_of([&] { link(kernel); }), Says("cannot keep built kernels", "[kernel]"));
}

TEST_F(KernelCache, DefaultsToTheXdgCache) {
  const Setting unset("IRONSAND_CACHE", "");
  const Setting xdg("XDG_CACHE_HOME", folder / "xdg");
  link(kernel);
  EXPECT_FALSE(fs::is_empty(folder / "xdg" / "ironsand" / "kernels"));
}

}  // namespace ironsand::testing
