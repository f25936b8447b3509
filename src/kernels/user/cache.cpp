#include "kernels/user/cache.hpp"

#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "kernels/user/inputs.hpp"
#include "os/environment.hpp"

namespace ironsand::user_kernels {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, where, deed, cure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, form, dtype)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StaticData, name, bytes, where)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Demand, bytes, where)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, is_described, parameters, where, local_arrays, spills,
                                   program, statics, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Library, functions, strong_symbols, findings, uses_ports,
                                   counted_lines, inputs, fingerprints, absent)

namespace {

using nlohmann::json;

constexpr auto unused_lifetime = std::chrono::days(30);
constexpr const char* manifest_name = "manifest.cbor";

[[noreturn]] void refuse_cache(Location where, const fs::path& folder, std::string_view reason) {
  fail(Kind::kernel, where,
       "cannot keep built kernels in '{}': {}; set IRONSAND_CACHE to a folder of your own",
       folder.string(), reason);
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

}  // namespace

fs::path cache_root(Location where) {
  fs::path base = os::environment("IRONSAND_CACHE");
  if (base.empty()) {
    const fs::path xdg = os::environment("XDG_CACHE_HOME");
    const fs::path home = os::environment("HOME");
    if (!xdg.is_absolute() && home.empty()) refuse_cache(where, "~/.cache", "HOME is not set");
    base = (xdg.is_absolute() ? xdg : home / ".cache") / "ironsand";
  }
  fs::path root = fs::absolute(base).lexically_normal() / "kernels";
  try {
    fs::create_directories(base);
    os::make_private_folder(root);
    // Whoever can write here chooses the code that this process runs.
    if (!os::belongs_to_this_user(root)) refuse_cache(where, root, "it belongs to another user");
    const fs::perms shared = fs::perms::group_write | fs::perms::others_write;
    if ((fs::status(root).permissions() & shared) != fs::perms::none) {
      refuse_cache(where, root, "other users can write to it");
    }
  } catch (const std::system_error& error) {
    refuse_cache(where, root, error.code().message());
  }
  return root;
}

CacheEntry::CacheEntry(const std::string& key, Location where)
    : folder_(cache_root(where) / digest_of(key)) {
  try {
    os::make_private_folder(folder_);
    lock_.emplace(folder_);
  } catch (const std::system_error& error) {
    refuse_cache(where, folder_.parent_path(), error.code().message());
  }
  std::error_code ignored;
  fs::last_write_time(folder_, fs::file_time_type::clock::now(), ignored);
}

CacheEntry::~CacheEntry() {
  std::error_code ignored;
  if (!scratch_.empty()) fs::remove_all(scratch_, ignored);
}

std::optional<Library> CacheEntry::fetch() const try {
  const auto stored = read_file(folder_ / manifest_name);
  if (!stored) return std::nullopt;
  const json manifest = json::from_cbor(*stored);
  auto library = manifest.get<Library>();
  if (!inputs_are_unchanged(library)) return std::nullopt;
  const std::string digest = manifest.at("digest");
  library.path = folder_ / (digest + ".so");
  library.bytes = read_file(library.path).value_or("");
  if (digest_of(library.bytes) != digest) return std::nullopt;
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
  build_start_ = std::chrono::system_clock::now();
  return scratch_ = os::make_unique_folder(folder_ / "build-");
}

void CacheEntry::store(Library& library) const {
  const std::string digest = digest_of(library.bytes);
  library.path = folder_ / (digest + ".so");
  os::replace_file(library.path, library.bytes);

  bool is_sure = true;
  for (const fs::path& file : library.inputs) {
    library.fingerprints.push_back(fingerprint_of(file));
    if (const auto stamp = os::stamp_of(file); !stamp || stamp->changed > build_start_) {
      // Which version the compiler read is not known, so no file may match.
      library.fingerprints.back() = "unknown";
      is_sure = false;
    }
  }
  if (!is_sure) return;
  json manifest = library;
  manifest["digest"] = digest;
  std::string encoded;
  json::to_cbor(manifest, encoded);
  os::replace_file(folder_ / manifest_name, encoded);
}

}  // namespace ironsand::user_kernels
