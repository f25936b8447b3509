#pragma once

// The designs that a host program has loaded, each with the state of its tiles. As a driver does
// with hardware contexts, it keeps the most recently used ones and unloads the rest.

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/context.hpp"

namespace ironsand {

/// Holds 32 designs, or 6 on NPU1, unless `XRT_CONTEXT_CACHE_SIZE` gives another number. Any thread
/// may call it. An executable that was handed out goes on working after it is unloaded.
class ContextCache {
 public:
  /// What is loaded under `name`. It is null if nothing is, or if the settings or the source of a
  /// kernel have changed since.
  std::shared_ptr<Executable> find(const std::string& name);

  /// Loads `design` afresh, in place of what had that name.
  std::shared_ptr<Executable> load(const std::string& name, const Design& design);

  /// The instructions of one file, on a kernel of the xclbin or full ELF in another. That is loaded
  /// unless it is already and has not changed, so all instructions for it share its tiles' state.
  /// `instructions` may be empty, for the kernel's own sequence. `kernel` may be the start of a
  /// name, and does not matter if the file has only one.
  std::shared_ptr<Executable> load_files(const std::filesystem::path& configuration,
                                         const std::filesystem::path& instructions,
                                         std::string_view kernel = {}, Location where = {});

  /// Unloads what came from the configuration in this file.
  void unload_file(const std::filesystem::path& configuration);
  void clear();

 private:
  /// What has been loaded from one xclbin or full ELF.
  struct Files {
    struct Kernel {
      std::string version;
      std::vector<std::uint32_t> instructions;
      std::shared_ptr<Executable> executable;
    };

    std::shared_ptr<Context> context;
    /// By the names of the kernel and of the instruction file.
    std::map<std::string, Kernel> kernels = {};
  };
  /// It has either an executable or files.
  struct Loaded {
    std::string name;
    std::string settings;
    std::shared_ptr<Executable> executable = nullptr;
    std::shared_ptr<Files> files = nullptr;
  };

  std::optional<Loaded> find_loaded(const std::string& name);
  void add(const Loaded& loaded);
  template <class Predicate>
  void unload_if(const Predicate& is_unwanted);

  std::mutex mutex_;
  /// The most recently used comes first.
  std::list<Loaded> contexts_;
};

}  // namespace ironsand
