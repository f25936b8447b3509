#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// The type of each tensor input, by name. An optional input that is not named is left out.
using InputTypes = std::map<std::string, Type, std::less<>>;

/// How several steps become one design.
enum class FusionKind {
  stream,  ///< A consumer's cores read the fifos that its producer's cores write.
  staged,  ///< The same, through memory tiles where the lanes differ.
  fold,    ///< An elementwise step runs inside the cores of its producer.
  pack,    ///< Independent steps run at the same time.
  merge,   ///< Steps run in turn, in one configuration.
};

/// As a profile's file spells it.
std::string_view name_of(FusionKind kind);
/// The reverse. Throws for any other name.
FusionKind fusion_kind_named(std::string_view name, Location where = {});

/// An intermediate that goes from one step of a fusion to another without leaving the chip.
struct Edge {
  std::size_t producer;
  std::string output;
  std::size_t consumer;
  std::string input;

  bool operator==(const Edge&) const = default;
};

/// Says how a graph's steps run, so that its body need not: their tunables, chosen by their params,
/// and which of them are fused or share a configuration.
class Profile {
 public:
  /// It applies to the steps of this class, or of a subclass, whose params agree with `keys`.
  struct Entry {
    OperatorClass kind;
    Fields keys = {};
    Fields tunables = {};

    bool operator==(const Entry&) const = default;
  };

  /// Steps that run as one design, with the tunables that they have there.
  struct FusionEntry {
    FusionKind kind;
    std::vector<Entry> steps;
    /// They count among `steps`.
    std::vector<Edge> edges = {};
    /// The versions of a graph that it is for, by their inputs. With none, it is for all.
    std::vector<InputTypes> versions = {};
    Location where = Location::unknown();
    /// One from a file that cannot be built draws a warning. Any other is an error.
    bool is_from_file = false;

    /// Where it was written does not count.
    bool operator==(const FusionEntry& other) const {
      return kind == other.kind && steps == other.steps && edges == other.edges &&
             versions == other.versions;
    }
  };

  /// Shapes whose steps share one configuration. Its other fields are as a fusion's.
  struct PackingEntry {
    std::vector<Entry> members;
    std::vector<InputTypes> versions = {};
    Location where = Location::unknown();
    bool is_from_file = false;

    bool operator==(const PackingEntry& other) const {
      return members == other.members && versions == other.versions;
    }
  };

  /// The params among `fields` choose the steps, and the tunables are what those steps get.
  Profile& add(const OperatorClass& kind, const Fields& fields, Location where = {});
  /// As `add`, but changes an entry that has these keys, if there is one. It keeps its other
  /// tunables.
  Profile& set(const OperatorClass& kind, const Fields& fields, Location where = {});
  const std::vector<Entry>& entries() const { return entries_; }

  /// Makes steps that match these, and that are joined by exactly these edges, run as one design.
  /// They must be consecutive, except for the two of a fold.
  Profile& add_fusion(FusionKind kind, std::vector<Entry> steps, std::vector<Edge> edges = {},
                      std::vector<InputTypes> versions = {}, Location where = {});
  /// Makes all steps that match a member share one configuration. They still run in turn.
  Profile& add_packing(std::vector<Entry> members, std::vector<InputTypes> versions = {},
                       Location where = {});
  /// Adds the fusions and packings of `other` that this one lacks.
  Profile& add_fusions_of(const Profile& other);
  /// In the order in which they were added.
  const std::vector<FusionEntry>& fusions() const { return fusions_; }
  /// In the order in which they were added.
  const std::vector<PackingEntry>& packings() const { return packings_; }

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
  std::vector<FusionEntry> fusions_;
  std::vector<PackingEntry> packings_;
  // The fusions and packings of a file that made no sense, as JSON. They are saved again.
  std::map<std::string, std::vector<std::string>> kept_;
};

/// While it lives, steps that this thread records take their tunables from `profile`. The
/// fusions and packings of the outermost one apply to the whole recording.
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
