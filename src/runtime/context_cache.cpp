#include "runtime/context_cache.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "core/fail.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/runtime/join_sequence.hpp"

namespace ironsand {
namespace {

std::size_t context_capacity() {
  const char* setting = std::getenv("XRT_CONTEXT_CACHE_SIZE");
  const std::string_view text = setting == nullptr ? "" : setting;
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

/// The start of a design file, which holds the checksum of the rest.
std::string design_file_header(const std::filesystem::path& path, Location where) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    fail<StateError>(Kind::invalid, where, "{} does not exist; compile the design first",
                     path.string());
  }
  std::string header(64, '\0');
  std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header));
  return header;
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
  std::list<Context> unloaded;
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

std::shared_ptr<Executable> ContextCache::find(const std::string& name) {
  const std::string settings = load_settings();
  std::unique_lock guard(mutex_);
  const auto found = std::ranges::find_if(contexts_, [&](const Context& context) {
    return context.name == name && context.settings == settings;
  });
  if (found == contexts_.end()) return nullptr;
  contexts_.splice(contexts_.begin(), contexts_, found);
  auto executable = found->executable;
  guard.unlock();
  return executable->is_current() ? executable : nullptr;
}

std::shared_ptr<Executable> ContextCache::load(const std::string& name, const Design& design) {
  const std::size_t capacity = context_capacity();
  const Context loaded{name, load_settings(), std::make_shared<Executable>(design)};
  {
    const std::lock_guard guard(mutex_);
    contexts_.push_front(loaded);
  }
  unload_if([&](const Context& context, std::size_t newer) {
    const bool is_replaced =
        newer > 0 && context.name == name && context.settings == loaded.settings;
    return is_replaced || newer >= capacity;
  });
  return loaded.executable;
}

std::shared_ptr<Executable> ContextCache::load_files(const std::filesystem::path& configuration,
                                                     const std::filesystem::path& instructions,
                                                     Location where) {
  const std::string header = design_file_header(configuration, where);
  const std::string other = instructions.empty() ? header : design_file_header(instructions, where);
  std::error_code error;
  const auto written = std::filesystem::last_write_time(configuration, error).time_since_epoch();
  const std::string name =
      fmt::format("{}{}{}{}", file_context_prefix(configuration), written.count(), header, other);
  if (auto found = find(name)) return found;

  Design design = load_design(configuration, where);
  // The instruction file is read even if it starts alike, since the rest of it may be damaged.
  if (!instructions.empty()) {
    const Design sequence = load_design(instructions, where);
    if (other != header) design = join_sequence(design, sequence, where);
  }
  check_loadable(design);
  return load(name, design);
}

void ContextCache::unload_file(const std::filesystem::path& configuration) {
  const std::string prefix = file_context_prefix(configuration);
  unload_if([&](const Context& context, std::size_t) { return context.name.starts_with(prefix); });
}

void ContextCache::clear() {
  unload_if([](const Context&, std::size_t) { return true; });
}

}  // namespace ironsand
