#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// Tunables for operators, chosen by their params, so that a graph's body need not name them.
class Profile {
 public:
  struct Entry {
    OperatorClass kind;
    Fields keys;
    Fields tunables;
  };

  /// The params among `fields` choose the steps, and the tunables are what those steps get.
  Profile& add(const OperatorClass& kind, const Fields& fields, Location where = {});
  /// As `add`, but changes an entry that has these keys, if there is one. It keeps its other
  /// tunables.
  Profile& set(const OperatorClass& kind, const Fields& fields, Location where = {});
  const std::vector<Entry>& entries() const { return entries_; }

  /// Each tunable that `given` lacks, from the matching entry with the most keys.
  Fields tunables_for(const OperatorClass& kind, const Fields& given, Location where = {}) const;
  Operator make(const OperatorClass& kind, Fields given, Location where = {}) const;

  /// JSON, with an entry on each line.
  std::string text(Location where = {}) const;
  /// Replaces the file in one move.
  void save(const std::string& path, Location where = {}) const;
  /// Operators are those of the catalog and of `extra`. An error names its line of the file.
  static Profile load(const std::string& path, const std::vector<OperatorClass>& extra = {},
                      Location where = {});

 private:
  std::vector<Entry> entries_;
  // A loaded file's "fusions" and "packings", as JSON. They change no result, and are saved again.
  std::map<std::string, std::vector<std::string>> kept_;
};

/// While it lives, steps that this thread records take their tunables from `profile`.
class ProfileScope {
 public:
  explicit ProfileScope(const Profile& profile, Location where = {});
  ~ProfileScope();
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;

 private:
  const Profile* outer_;
};

}  // namespace ironsand
