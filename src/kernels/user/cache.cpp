#include "kernels/user/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "core/fail.hpp"

namespace ironsand::user_kernels {
namespace {

using nlohmann::json;

constexpr auto unused_lifetime = std::chrono::days(30);
constexpr const char* manifest_name = "manifest.cbor";

[[noreturn]] void refuse_cache(Location where, const fs::path& folder, std::string_view reason) {
  fail(Kind::kernel, where,
       "cannot keep built kernels in '{}': {}; set IRONSAND_CACHE to a folder of your own",
       folder.string(), reason);
}

fs::path cache_root(Location where) {
  fs::path base = environment("IRONSAND_CACHE");
  if (base.empty()) {
    const fs::path xdg = environment("XDG_CACHE_HOME");
    const fs::path home = environment("HOME");
    if (!xdg.is_absolute() && home.empty()) refuse_cache(where, "~/.cache", "HOME is not set");
    base = (xdg.is_absolute() ? xdg : home / ".cache") / "ironsand";
  }
  fs::path root = fs::absolute(base).lexically_normal() / "kernels";
  std::error_code error;
  fs::create_directories(base, error);
  if (error) refuse_cache(where, root, error.message());
  struct stat status{};
  if ((mkdir(root.c_str(), 0700) != 0 && errno != EEXIST) || stat(root.c_str(), &status) != 0) {
    refuse_cache(where, root, std::strerror(errno));
  }
  // Whoever can write here chooses the code that this process runs.
  if (status.st_uid != geteuid()) refuse_cache(where, root, "it belongs to another user");
  if ((status.st_mode & 022) != 0) refuse_cache(where, root, "other users can write to it");
  return root;
}

void remove_unused_entries(const fs::path& root) {
  const auto limit = fs::file_time_type::clock::now() - unused_lifetime;
  std::error_code error;
  for (fs::directory_iterator entry(root, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code gone;
    if (entry->last_write_time(gone) < limit && !gone) fs::remove_all(*entry, gone);
  }
}

/// System headers are many and change only by being replaced, so they are not read.
std::string fingerprint_of(const std::string& file) {
  if (file.starts_with("/usr/")) return stamp_of(file);
  const auto contents = read_file(file);
  return contents ? digest_of(*contents) : "";
}

bool changed_since(const fs::path& file, timespec time) {
  struct stat status{};
  return stat(file.c_str(), &status) != 0 ||
         std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
             std::pair(time.tv_sec, time.tv_nsec);
}

/// The paths at which a new file could hide an input, each cut at its first missing part.
std::set<std::string> absent_rivals(const Inputs& inputs) {
  std::set<fs::path> folders(inputs.folders.begin(), inputs.folders.end());
  std::set<fs::path> names;
  for (const fs::path& file : inputs.files) {
    if (!is_library_header(file)) folders.insert(file.parent_path());
    // The name by which it was included is not known, but it ends like one of these.
    names.insert(file.filename());
    if (file.native().starts_with("/usr/")) continue;
    const fs::path parent = file.parent_path();
    names.insert(parent.filename() / file.filename());
    names.insert(parent.parent_path().filename() / parent.filename() / file.filename());
  }
  std::set<std::string> absent;
  for (const fs::path& folder : folders) {
    for (const fs::path& name : names) {
      fs::path path = folder;
      for (auto part = name.begin(); part != name.end() && access(path.c_str(), F_OK) == 0;) {
        path /= *part++;
      }
      if (access(path.c_str(), F_OK) != 0) absent.insert(path);
    }
  }
  return absent;
}

json encode(const Function& function) {
  json parameters;
  if (function.parameters) {
    parameters = json::array();
    for (const Parameter& parameter : *function.parameters) {
      parameters.push_back({parameter.form, parameter.dtype});
    }
  }
  return {parameters,           function.file,       function.line,
          function.stack_bytes, function.stack_file, function.stack_line};
}

Function decode(const json& fields) {
  Function function{std::nullopt, fields.at(1), fields.at(2),
                    fields.at(3), fields.at(4), fields.at(5)};
  if (fields.at(0).is_array()) {
    function.parameters.emplace();
    for (const json& pair : fields.at(0)) function.parameters->push_back({pair.at(0), pair.at(1)});
  }
  return function;
}

}  // namespace

CacheEntry::CacheEntry(const std::string& key, Location where)
    : folder_(cache_root(where) / digest_of(key)) {
  mkdir(folder_.c_str(), 0700);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0) refuse_cache(where, folder_.parent_path(), std::strerror(errno));
  // The lock only saves work: where there are no locks, renaming keeps every file whole.
  while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) continue;
  futimens(lock_, nullptr);
}

CacheEntry::~CacheEntry() {
  std::error_code ignored;
  if (!scratch_.empty()) fs::remove_all(scratch_, ignored);
  flock(lock_, LOCK_UN);  // A forked child may hold the descriptor too.
  close(lock_);
}

std::optional<Library> CacheEntry::fetch() const try {
  const auto stored = read_file(folder_ / manifest_name);
  if (!stored) return std::nullopt;
  const json manifest = json::from_cbor(*stored);
  for (const auto& [file, fingerprint] : manifest.at("inputs").items()) {
    if (fingerprint != fingerprint_of(file)) return std::nullopt;
  }
  for (const json& rival : manifest.at("absent")) {
    if (access(rival.get<std::string>().c_str(), F_OK) == 0) return std::nullopt;
  }
  const std::string digest = manifest.at("library");
  Library library{.path = folder_ / (digest + ".so"), .uses_ports = manifest.at("uses_ports")};
  for (const auto& input : manifest.at("inputs").items()) library.inputs.emplace_back(input.key());
  library.bytes = read_file(library.path).value_or("");
  if (digest_of(library.bytes) != digest) return std::nullopt;
  for (const auto& [symbol, fields] : manifest.at("functions").items()) {
    library.functions[symbol] = decode(fields);
  }
  return library;
} catch (const json::exception&) {
  return std::nullopt;
}

fs::path CacheEntry::begin_build() {
  remove_unused_entries(folder_.parent_path());
  // Earlier versions and what killed builds left, once no process can be about to load them.
  const auto limit = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const fs::directory_entry& old : fs::directory_iterator(folder_)) {
    std::error_code gone;
    if (old.path().extension() != ".cc" && old.last_write_time(gone) < limit) {
      fs::remove_all(old, gone);
    }
  }
  std::string name = folder_ / "build-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    refuse_cache(Location::unknown(), folder_.parent_path(), std::strerror(errno));
  }
  clock_gettime(CLOCK_REALTIME, &build_start_);
  return scratch_ = name;
}

void CacheEntry::store(Library& library, const Inputs& inputs) const {
  const std::string digest = digest_of(library.bytes);
  library.path = folder_ / (digest + ".so");
  library.inputs = inputs.files;
  replace_file(library.path, library.bytes);

  json manifest = {{"library", digest},
                   {"uses_ports", library.uses_ports},
                   {"absent", absent_rivals(inputs)},
                   {"functions", json::object()}};
  for (const fs::path& file : inputs.files) {
    manifest["inputs"][file.native()] = fingerprint_of(file);
    if (changed_since(file, build_start_)) return;
  }
  for (const auto& [symbol, function] : library.functions) {
    manifest["functions"][symbol] = encode(function);
  }
  std::string encoded;
  json::to_cbor(manifest, encoded);
  replace_file(folder_ / manifest_name, encoded);
}

}  // namespace ironsand::user_kernels
