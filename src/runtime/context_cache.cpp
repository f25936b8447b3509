#include "runtime/context_cache.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iterator>

#include "core/fail.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "runtime/instructions.hpp"

namespace ironsand {
namespace {

std::size_t context_capacity() {
  const std::string text = os::environment("XRT_CONTEXT_CACHE_SIZE");
  if (text.empty()) return attached_device().architecture() == Architecture::aie2 ? 6 : 32;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    reject(Location::unknown(), "XRT_CONTEXT_CACHE_SIZE is '{}'; it must be a whole number", text);
  }
  return count;
}

/// What an executable takes from the environment when it is loaded.
std::string load_settings() {
  const Options options = Options::from_environment();
  return fmt::format("{} {} {} {} {}", options.threads, options.strict, options.sanitize,
                     options.patience_seconds, static_cast<int>(options.chip));
}

/// Changes whenever the file does.
std::string version_of_file(const std::filesystem::path& path, Location where) {
  const auto stamp = os::stamp_of(path);
  if (!stamp) {
    fail<StateError>(Kind::invalid, where, "{} does not exist; compile the design first",
                     path.string());
  }
  // File times are coarse, but a file's first lines hold the checksum of its first design.
  std::string start(256, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return fmt::format("{} {} {}", stamp->modified.time_since_epoch().count(), stamp->bytes, start);
}

const Artifact::Kernel& choose_kernel(const Artifact& artifact, std::string_view name,
                                      Location where) {
  if (artifact.kernels.size() == 1) return artifact.kernels.front();
  // A full ELF's kernels have other names than the one that hosts ask for by default.
  if (name.empty() || name == "MLIR_AIE")
    name = artifact.kind == Artifact::Kind::full_elf ? "main:sequence" : "MLIR_AIE";
  const auto starts_so = [&](const Artifact::Kernel& own) { return own.name.starts_with(name); };
  const auto found = std::ranges::find_if(artifact.kernels, starts_so);
  const bool is_exact = std::ranges::count(artifact.kernels, name, &Artifact::Kernel::name) > 0;
  return is_exact || found == artifact.kernels.end() ? artifact.kernel(name, where) : *found;
}

/// A path holds no null character, so no other path's names start with this.
std::string file_context_prefix(const std::filesystem::path& configuration) {
  return std::filesystem::absolute(configuration).lexically_normal().string() + '\0';
}

}  // namespace

template <class Predicate>
void ContextCache::unload_if(const Predicate& is_unwanted) {
  // Freeing a design gives its tensors back to their owner, who may wait for a lock of its own. So
  // they are freed after the mutex is released.
  std::list<Loaded> unloaded;
  const std::lock_guard guard(mutex_);
  std::size_t kept = 0;
  for (auto next = contexts_.begin(); next != contexts_.end();) {
    const auto context = next++;
    if (is_unwanted(*context, kept)) {
      unloaded.splice(unloaded.end(), contexts_, context);
    } else {
      ++kept;
    }
  }
}

std::optional<ContextCache::Loaded> ContextCache::find_loaded(const std::string& name) {
  const std::string settings = load_settings();
  const std::lock_guard guard(mutex_);
  const auto found = std::ranges::find_if(
      contexts_, [&](const Loaded& own) { return own.name == name && own.settings == settings; });
  if (found == contexts_.end()) return std::nullopt;
  contexts_.splice(contexts_.begin(), contexts_, found);
  return *found;
}

void ContextCache::add(const Loaded& loaded) {
  const std::size_t capacity = context_capacity();
  {
    const std::lock_guard guard(mutex_);
    contexts_.push_front(loaded);
  }
  unload_if([&](const Loaded& own, std::size_t newer) {
    const bool is_replaced =
        newer > 0 && own.name == loaded.name && own.settings == loaded.settings;
    return is_replaced || newer >= capacity;
  });
}

std::shared_ptr<Executable> ContextCache::find(const std::string& name) {
  const auto found = find_loaded(name);
  return found && found->executable && found->executable->is_current() ? found->executable
                                                                       : nullptr;
}

std::shared_ptr<Executable> ContextCache::load(const std::string& name, const Design& design) {
  const Loaded loaded{name, load_settings(), std::make_shared<Executable>(design)};
  add(loaded);
  return loaded.executable;
}

std::shared_ptr<Executable> ContextCache::load_files(const std::filesystem::path& configuration,
                                                     const std::filesystem::path& instructions,
                                                     std::string_view kernel, Location where) {
  const std::string name =
      file_context_prefix(configuration) + version_of_file(configuration, where);
  const std::string version = instructions.empty() ? "" : version_of_file(instructions, where);
  std::optional<Loaded> loaded = find_loaded(name);
  if (!loaded || !loaded->files->context->is_current()) {
    auto context = std::make_shared<Context>(read_artifact(configuration, where));
    loaded = {name, load_settings(), nullptr, std::make_shared<Files>(Files{std::move(context)})};
    add(*loaded);
  }
  Files& files = *loaded->files;
  const std::string& chosen = choose_kernel(files.context->artifact(), kernel, where).name;
  const std::string key = chosen + '\0' + instructions.string();
  const auto stamp = os::stamp_of(instructions);
  std::unique_lock guard(mutex_);
  if (const Files::Kernel& known = files.kernels[key];
      known.executable && known.version == version && !(stamp && stamp->is_recent()))
    return known.executable;
  Files::Kernel own = files.kernels[key];
  guard.unlock();
  Words words = instructions.empty() ? Words() : read_instructions(instructions, where);
  if (!own.executable || words != own.instructions) {
    files.context->prepare(chosen, where);
    own.executable = std::make_shared<Executable>(files.context, chosen, words, where);
  }
  guard.lock();
  files.kernels[key] = {version, std::move(words), own.executable};
  return own.executable;
}

void ContextCache::unload_file(const std::filesystem::path& configuration) {
  const std::string prefix = file_context_prefix(configuration);
  unload_if([&](const Loaded& own, std::size_t) { return own.name.starts_with(prefix); });
}

void ContextCache::clear() {
  unload_if([](const Loaded&, std::size_t) { return true; });
}

}  // namespace ironsand
