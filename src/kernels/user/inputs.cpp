#include "kernels/user/inputs.hpp"

#include <algorithm>
#include <mutex>
#include <set>

namespace ironsand::user_kernels {
namespace {

/// There are hundreds of installed headers, and a look at all of them takes longer than many a
/// call.
constexpr std::chrono::milliseconds between_full_looks{100};

bool is_there(const fs::path& path) { return os::stamp_of(path).has_value(); }

}  // namespace

std::string fingerprint_of(const fs::path& file) {
  // System headers are many and change only by being replaced, so they are not read.
  if (is_system_header(file)) return stamp_text(file);
  const auto contents = read_file(file);
  return contents ? digest_of(*contents) : "";
}

std::vector<std::string> absent_rivals(const std::vector<fs::path>& files,
                                       const std::vector<fs::path>& folders) {
  std::set<fs::path> searched(folders.begin(), folders.end());
  std::set<fs::path> names;
  for (const fs::path& file : files) {
    if (!is_library_header(file)) searched.insert(file.parent_path());
    // The name by which it was included is not known, but it ends like one of these.
    names.insert(file.filename());
    if (is_system_header(file)) continue;
    const fs::path parent = file.parent_path();
    names.insert(parent.filename() / file.filename());
    names.insert(parent.parent_path().filename() / parent.filename() / file.filename());
  }
  std::set<std::string> absent;
  for (const fs::path& folder : searched) {
    for (const fs::path& name : names) {
      // Each is cut at its first missing part, which makes many of them one.
      fs::path path = folder;
      for (auto part = name.begin(); part != name.end() && is_there(path);) path /= *part++;
      if (!is_there(path)) absent.insert(path);
    }
  }
  return {absent.begin(), absent.end()};
}

bool inputs_are_unchanged(const Library& library) {
  return std::ranges::equal(library.inputs, library.fingerprints, {}, fingerprint_of) &&
         std::ranges::none_of(library.absent, is_there);
}

InputWatch::InputWatch(std::shared_ptr<const Library> library, Unit unit)
    : library_(std::move(library)),
      unit_(std::move(unit)),
      compiler_settings_(Compiler::settings()),
      last_full_look_(std::chrono::steady_clock::now()) {
  for (std::size_t i = 0; i < library_->inputs.size(); ++i) {
    const fs::path& file = library_->inputs[i];
    const bool is_installed = file != unit_.file && is_library_header(file);
    (is_installed ? installed_files_ : users_files_).push_back({file, &library_->fingerprints[i]});
  }
  std::set<std::string_view> folders;
  for (const std::string_view rival : library_->absent) {
    folders.insert(rival.substr(0, rival.rfind('/') + 1));
  }
  for (const std::string_view folder : folders) folders_.push_back({folder});
  const Compiler compiler = Compiler::find(Location::unknown());
  compiler_identity_ = compiler.identity(unit_);
  for (const fs::path& program : compiler.programs()) programs_.push_back({program});
}

bool InputWatch::may_have_changed(Seen& seen) {
  // A folder that is missing gets a stamp too, so that it is not looked into again and again.
  const os::FileStamp stamp = os::stamp_of(seen.path).value_or(os::FileStamp());
  if (stamp == seen.stamp) return false;
  seen.stamp = stamp.is_recent() ? std::nullopt : std::optional(stamp);
  return true;
}

bool InputWatch::are_unchanged(std::vector<Seen>& files) {
  return std::ranges::all_of(files, [](Seen& file) {
    return !may_have_changed(file) || fingerprint_of(file.path) == *file.fingerprint;
  });
}

bool InputWatch::has_same_compiler() try {
  compiler_settings_ = Compiler::settings();
  return Compiler::find(Location::unknown()).identity(unit_) == compiler_identity_;
} catch (const Error&) {
  return false;  // Building again reports that there is none.
}

bool InputWatch::look() {
  const auto now = std::chrono::steady_clock::now();
  const bool is_full = now - last_full_look_ > between_full_looks;
  if (is_full) last_full_look_ = now;
  if (!are_unchanged(users_files_) || (is_full && !are_unchanged(installed_files_))) return false;
  if (std::ranges::count_if(folders_, may_have_changed) > 0 &&
      std::ranges::any_of(library_->absent, is_there)) {
    return false;
  }
  const bool is_compiler_in_doubt = std::ranges::count_if(programs_, may_have_changed) > 0 ||
                                    is_full || Compiler::settings() != compiler_settings_;
  return !is_compiler_in_doubt || has_same_compiler();
}

bool InputWatch::is_current() {
  const std::lock_guard lock(mutex_);
  is_stale_ = is_stale_ || !look();
  return !is_stale_;
}

}  // namespace ironsand::user_kernels
