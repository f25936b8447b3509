#include "ironsand/export/bundle.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "bundle/writer.hpp"
#include "core/fail.hpp"
#include "ironsand/design/file.hpp"

namespace ironsand {
namespace bundle {
namespace {

/// Sorts the calls of a program into bundles.
class Export {
 public:
  Export(fs::path folder, const BundleOptions& options, Location where)
      : folder_(std::move(folder)), options_(options), where_(where) {}

  void add(const Design& design, const DesignInfo& info) {
    const std::lock_guard guard(mutex_);
    const std::string digest = design_digest(design);
    if (std::ranges::count(added_, digest, &Added::digest) == 0)
      added_.push_back({design, info, digest});
  }

  void take(const ObservedCall& call, const std::function<void()>& run) {
    std::unique_lock guard(mutex_);
    Entry* entry = is_over_ ? nullptr : begin(call);
    if (entry == nullptr) {
      guard.unlock();
      return run();
    }
    try {
      run();
    } catch (...) {
      entry->writer->drop_call();
      entry->is_closed = true;
      throw;
    }
    attempt(*entry, [&] {
      entry->writer->end_call(call, call.op != nullptr ? call.op->label().tolerance : std::nullopt);
    });
  }

  std::vector<fs::path> finish() {
    const std::lock_guard guard(mutex_);
    is_over_ = true;
    for (const Added& added : added_) {
      if (called_.contains(added.digest)) continue;
      Entry& entry = entry_for(added.digest, added.info.name);
      attempt(entry, [&] { entry.writer->add_design(added.design, added.info); });
    }
    std::vector<fs::path> folders;
    for (Entry& entry : entries_)
      attempt(entry, [&] { folders.push_back(entry.writer->finish(entry.name)); });
    if (refusals_.empty()) return folders;
    Diagnostic all = refusals_.front();
    for (const Diagnostic& other : std::span(refusals_).subspan(1)) {
      all.notes.push_back({other.where, other.message});
      all.notes.insert(all.notes.end(), other.notes.begin(), other.notes.end());
    }
    for (const fs::path& folder : folders)
      all.notes.push_back({where_, "wrote " + folder.string()});
    throw Error(std::move(all));
  }

  /// Removes what is unfinished.
  void abandon() {
    const std::lock_guard guard(mutex_);
    is_over_ = true;
    entries_.clear();
  }

 private:
  struct Added {
    Design design;
    DesignInfo info;
    std::string digest;
  };

  struct Entry {
    std::string key, name;
    /// Null once it is refused.
    std::unique_ptr<Writer> writer = {};
    std::int64_t calls = 0;
    /// The serial numbers of the scopes among those calls.
    std::set<std::uint64_t> scopes = {};
    bool is_closed = false;
  };

  /// An error refuses this bundle alone, and the program goes on.
  void attempt(Entry& entry, const std::function<void()>& action) {
    if (!entry.writer) return;
    try {
      return action();
    } catch (const Error& error) {
      refusals_.push_back(error.diagnostic());
    } catch (const fs::filesystem_error& error) {
      refusals_.push_back({Kind::invalid, where_, error.what()});
    }
    refusals_.back().message.insert(0, fmt::format("no bundle for '{}': ", entry.name));
    entry.writer.reset();
  }

  Entry& entry_for(const std::string& key, const std::string& name) {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found != entries_.end()) return *found;
    try {
      return entries_.emplace_back(Entry{key, name, std::make_unique<Writer>(folder_, options_)});
    } catch (const fs::filesystem_error& error) {
      reject(where_, "cannot write in '{}': {}", folder_.string(), error.code().message());
    }
  }

  const std::string& digest_for(const Design& design) {
    auto found = digests_.find(&design.ir());
    if (found == digests_.end())
      found = digests_.try_emplace(&design.ir(), design, design_digest(design)).first;
    return found->second.second;
  }

  /// The bundle that takes the call, with the call begun; or null.
  Entry* begin(const ObservedCall& call) {
    const CallScope *graph = call.graph, *op = call.op;
    const std::string& digest = *called_.insert(digest_for(call.design)).first;
    const auto added = std::ranges::find(added_, digest, &Added::digest);
    DesignInfo info = added != added_.end() ? added->info : DesignInfo{};
    if (op != nullptr) info.name = op->label().name;

    Entry& entry = graph != nullptr ? entry_for(graph->label().text, graph->label().name)
                                    : entry_for(digest, info.name);
    if (!entry.writer || entry.is_closed) return nullptr;
    if (!entry.writer->can_follow(call)) {
      // The first calls of another executable of this design are enough.
      if (graph == nullptr && entry.calls > 0) return nullptr;
      attempt(entry, [&] {
        fail(Kind::unsupported, call.design.ir().where,
             "exporting a call that goes on from the state of one outside the bundle");
      });
      return nullptr;
    }
    // All the launches of one call of a graph or an operator count as one.
    const CallScope* scope = graph != nullptr ? graph : op;
    if (scope == nullptr || !entry.scopes.contains(scope->serial())) {
      if (entry.calls >= options_.calls) return nullptr;
      ++entry.calls;
      if (scope != nullptr) entry.scopes.insert(scope->serial());
    }
    attempt(entry, [&] {
      entry.writer->begin_call(call, info, op != nullptr ? op->label().text : info.name);
    });
    return entry.writer ? &entry : nullptr;
  }

  fs::path folder_;
  BundleOptions options_;
  Location where_;
  std::mutex mutex_;
  bool is_over_ = false;
  std::vector<Added> added_;
  /// Holds each design, so that no other takes its address.
  std::map<const ir::Design*, std::pair<Design, std::string>> digests_;
  std::set<std::string> called_;
  std::list<Entry> entries_;
  std::vector<Diagnostic> refusals_;
};

std::mutex running_mutex;
std::weak_ptr<Export> running_export;

}  // namespace
}  // namespace bundle

std::vector<std::filesystem::path> export_bundles(const std::filesystem::path& folder,
                                                  const std::function<void()>& program,
                                                  const BundleOptions& options, Location where) {
  if (options.calls < 1) reject(where, "calls must be at least 1, not {}", options.calls);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) reject(where, "cannot make the folder '{}': {}", folder.string(), error.message());

  const auto running =
      std::make_shared<bundle::Export>(std::filesystem::absolute(folder), options, where);
  {
    const std::lock_guard guard(bundle::running_mutex);
    if (!bundle::running_export.expired()) reject<StateError>(where, "another export is running");
    bundle::running_export = running;
  }
  const Observation observation(
      [running](const ObservedCall& call, const auto& run) { running->take(call, run); });
  struct End {
    ~End() {
      ending.abandon();
      const std::lock_guard guard(bundle::running_mutex);
      bundle::running_export.reset();
    }
    bundle::Export& ending;
  } const end{*running};
  program();
  return running->finish();
}

void add_to_export(const Design& design, const DesignInfo& info) {
  std::unique_lock guard(bundle::running_mutex);
  const auto running = bundle::running_export.lock();
  guard.unlock();
  if (running) running->add(design, info);
}

}  // namespace ironsand
