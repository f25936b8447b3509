#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "kernels/link.hpp"
#include "kernels/user/built_kernel.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::Not;

/// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    setenv(name, value.c_str(), 1);
  }
  ~Setting() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

inline Scalar pass(void* data) { return {.pointer = static_cast<std::byte*>(data)}; }
inline Scalar pass(int number) { return {.integer = number}; }
inline Scalar pass(double number) { return {.real = number}; }

inline std::vector<std::string> texts_of(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> texts;
  texts.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) texts.push_back(diagnostic.text());
  return texts;
}

inline const Type ints = array_of<std::int32_t>(64);
inline const Type one_int = scalar_of<std::int32_t>();

/// Each test has a folder and a cache of its own, under a name that a shell would misread.
class UserKernel : public ::testing::Test {
 protected:
  ~UserKernel() override { fs::remove_all(folder); }

  std::string write(const std::string& name, const std::string& text) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
    return folder / name;
  }

  /// The text starts on line 1 of k.cc.
  Kernel declare(const std::string& text, std::vector<Type> parameters = {ints}) const {
    return {"f", std::move(parameters), {.file = write("k.cc", text)}};
  }

  /// All on one core.
  std::vector<LinkedKernel> link_all(const std::vector<Kernel>& kernels) {
    request.kernels = kernels;
    request.calls = {{}};
    for (int i = 0; i < std::ssize(kernels); ++i) request.calls[0].push_back(i);
    return link_kernels(request)[0];
  }
  LinkedKernel link(const Kernel& kernel) { return link_all({kernel})[0]; }

  template <class... Arguments>
  void call(const LinkedKernel& kernel, Arguments... arguments) {
    const Scalar scalars[] = {pass(arguments)...};
    kernel.call(core, scalars);
  }

  /// What a kernel of one array leaves in its first element.
  std::int32_t result_of(const LinkedKernel& kernel) {
    call(kernel, data);
    return data[0];
  }

  static fs::path make_folder() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "a $kernel; #'s-XXXXXX";
    return mkdtemp(name.data());
  }

  const fs::path folder = make_folder();
  const Setting cache{"IRONSAND_CACHE", folder / "cache"};
  LinkRequest request{.architecture = Architecture::aie2p};
  CoreContext core;
  alignas(64) std::int32_t data[64] = {};
};

/// For what each family of compilers does in its own way. "" is the one that Ironsand chooses.
class EachCompiler : public UserKernel, public ::testing::WithParamInterface<const char*> {
 protected:
  const Setting compiler{"CXX", GetParam()};
};

}  // namespace ironsand::testing
