#pragma once

/// @file
/// Profiles, which say how a graph's steps are laid out on the array and which of them run
/// together. The tuner writes them, and they can be saved as JSON.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// The type of each tensor input, by name. An optional input that is not named is left out.
using InputTypes = std::map<std::string, Type, std::less<>>;

/// The ways in which several steps can become one design.
enum class FusionKind {
  stream,  ///< A consumer's cores read the fifos that its producer's cores write.
  staged,  ///< As `stream`, with memory tiles between steps that divide the data differently.
  fold,    ///< An elementwise step runs inside the cores of its producer.
  pack,    ///< Independent steps run at the same time, on cores of their own.
  merge,   ///< Steps run in turn, in one configuration of the array.
};

/// Returns the word that a profile's file uses, such as "fold".
std::string_view name_of(FusionKind kind);
/// Returns the kind for which `name_of` gives this word. Throws for any other word.
FusionKind fusion_kind_named(std::string_view name, Location where = {});

/// An intermediate that goes from one step of a fusion to another without leaving the chip.
struct Edge {
  /// The position of the step that writes it.
  std::size_t producer;
  /// The name of the operand that the producer writes it as.
  std::string output;
  /// The position of a later step that reads it.
  std::size_t consumer;
  /// The name of the operand that the consumer reads it as.
  std::string input;

  /// Two are equal if they join the same operands of the same steps.
  bool operator==(const Edge&) const = default;
};

/// Says how a graph's steps run, so that its body need not. It gives steps their tunables, chosen
/// by their params, and says which steps are fused or share a configuration.
class Profile {
 public:
  /// Gives tunables to the steps that it matches.
  struct Entry {
    /// It matches only steps of this class, or of one that has it as a base.
    OperatorClass kind;
    /// The params that a step must have in order to match.
    Fields keys = {};
    /// The settings that a matching step gets.
    Fields tunables = {};

    /// Two are equal if their classes, keys and tunables are.
    bool operator==(const Entry&) const = default;
  };

  /// Names steps that run as one design, and the tunables that they have there.
  struct FusionEntry {
    /// How the steps' designs are joined.
    FusionKind kind;
    /// What each step must match, in order.
    std::vector<Entry> steps;
    /// The intermediates that stay on the chip. They name steps by their positions in `steps`.
    std::vector<Edge> edges = {};
    /// The input types of the versions of a graph that it applies to. If there are none, it applies
    /// to all.
    std::vector<InputTypes> versions = {};
    /// The line of the program or the file that messages about it point at.
    Location where = Location::unknown();
    /// Whether it was loaded. If such a fusion does not fit the device, that draws a warning and
    /// not an error.
    bool is_from_file = false;

    /// Two are equal if they say the same, wherever they were written.
    bool operator==(const FusionEntry& other) const {
      return kind == other.kind && steps == other.steps && edges == other.edges &&
             versions == other.versions;
    }
  };

  /// Names steps that share one configuration of the array, so that none is loaded between them.
  /// This is called a packing.
  struct PackingEntry {
    /// Every step that matches one of these joins the packing, with that entry's tunables.
    std::vector<Entry> members;
    /// The input types of the versions of a graph that it applies to. If there are none, it applies
    /// to all.
    std::vector<InputTypes> versions = {};
    /// The line of the program or the file that messages about it point at.
    Location where = Location::unknown();
    /// Whether it was loaded. If such a packing does not fit the device, that draws a warning and
    /// not an error.
    bool is_from_file = false;

    /// Two are equal if they say the same, wherever they were written.
    bool operator==(const PackingEntry& other) const {
      return members == other.members && versions == other.versions;
    }
  };

  /// Adds an entry. The params among `fields` choose the steps, and the tunables among them are
  /// what those steps get. Throws `TypeError` if there is no tunable.
  Profile& add(const OperatorClass& kind, const Fields& fields, Location where = {});
  /// Does what `add` does, unless an entry already has the same class and params. It then changes
  /// that entry, and keeps its other tunables.
  Profile& set(const OperatorClass& kind, const Fields& fields, Location where = {});
  /// Returns what `add` and `set` have stored, in the order in which it was added.
  const std::vector<Entry>& entries() const { return entries_; }

  /// Makes steps run as one design if they match `steps` and are joined by exactly these edges.
  /// They must be consecutive, except in a fold. Throws `TypeError` for a malformed fusion.
  Profile& add_fusion(FusionKind kind, std::vector<Entry> steps, std::vector<Edge> edges = {},
                      std::vector<InputTypes> versions = {}, Location where = {});
  /// Makes all steps that match a member share one configuration. They still run in turn.
  Profile& add_packing(std::vector<Entry> members, std::vector<InputTypes> versions = {},
                       Location where = {});
  /// Adds the fusions and packings of `other` that this one lacks.
  Profile& add_fusions_of(const Profile& other);
  /// Returns the groups of steps that run as one design, in the order in which they were added.
  const std::vector<FusionEntry>& fusions() const { return fusions_; }
  /// Returns the groups of steps that share a configuration, in the order in which they were added.
  const std::vector<PackingEntry>& packings() const { return packings_; }

  /// Returns each tunable that `given` lacks, taken from the matching entry with the most keys.
  /// Throws if two entries match equally well and disagree.
  Fields tunables_for(const OperatorClass& kind, const Fields& given, Location where = {}) const;
  /// Makes an operator from `given`, with the tunables that this profile has for it.
  Operator make(const OperatorClass& kind, Fields given, Location where = {}) const;

  /// Returns the JSON that `save` writes, with an entry on each line.
  std::string text(Location where = {}) const;
  /// Writes the profile as JSON. The file is replaced in one step, so no reader sees half of it.
  void save(const std::string& path, Location where = {}) const;
  /// Reads a profile from a JSON file of at most 16 MiB. It may name the operators of the catalog
  /// and those of `extra`. An error gives its line of the file.
  static Profile load(const std::string& path, const std::vector<OperatorClass>& extra = {},
                      Location where = {});

 private:
  std::vector<Entry> entries_;
  std::vector<FusionEntry> fusions_;
  std::vector<PackingEntry> packings_;
  // The fusions and packings of a file that made no sense, as JSON. They are saved again.
  std::map<std::string, std::vector<std::string>> kept_;
};

/// While this object lives, the steps that this thread records take their tunables from its
/// profile. The fusions and packings of the outermost profile apply to the whole recording.
class ProfileScope {
 public:
  /// Puts `profile` in force, which must outlive the scope. Throws outside a graph's body.
  explicit ProfileScope(const Profile& profile, Location where = {});
  ~ProfileScope();
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;

 private:
  const Profile* outer_;
};

}  // namespace ironsand
