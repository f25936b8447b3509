#pragma once

// The designs that a host program has loaded, each with the state of its tiles. As a driver does
// with hardware contexts, it keeps the most recently used ones and unloads the rest.

#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "ironsand/runtime/executable.hpp"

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

  /// The configuration in one design file, with the sequence in another. They are loaded unless
  /// they are already, and neither file has changed. `instructions` may be empty, for the sequence
  /// that the configuration was compiled with.
  std::shared_ptr<Executable> load_files(const std::filesystem::path& configuration,
                                         const std::filesystem::path& instructions,
                                         Location where = {});

  /// Unloads what came from the configuration in this file.
  void unload_file(const std::filesystem::path& configuration);
  void clear();

 private:
  struct Context {
    std::string name;
    std::string settings;
    std::shared_ptr<Executable> executable;
  };

  template <class Predicate>
  void unload_if(const Predicate& is_unwanted);

  std::mutex mutex_;
  /// The most recently used comes first.
  std::list<Context> contexts_;
};

}  // namespace ironsand
