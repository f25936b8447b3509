#pragma once

// While a graph's body runs, each operation on a handle adds a step to a recording.
// The recorder is that recording's owner, and there is one current recorder on each thread.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "ironsand/graph/profile.hpp"
#include "ironsand/graph/recording.hpp"
#include "ironsand/graph/step.hpp"

namespace ironsand {

/// While it lives, this thread's steps go into its recording.
class Recorder {
 public:
  Recorder(std::string name, std::vector<Parameter> parameters);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Throws, saying that `action` belongs in a graph's body, if there is none.
  static Recorder& current(std::string_view action, Location where);

  Handle allocate(Role role, std::string name, Type type) const;
  /// Throws if the handle is empty, or was made while recording something else.
  void require_own(const Handle& handle, Location where) const;
  /// An operator takes kilobytes, so the steps that one line makes alike, as in each layer of a
  /// model, share one.
  Operator operator_for(const OperatorClass& kind, const Fields& fields, const ValueNames& varying,
                        Location where);
  void add_limit(Limit limit);
  /// Checks what the body returned, and hands over the recording.
  Recording finish(Returned returned, Location where);

  Recording recording;
  const Profile* profile = nullptr;
  /// The first of the profiles that are in force. An inner graph's own one hides it.
  const Profile* outermost_profile = nullptr;
  /// How deep graphs are recorded inside one another.
  int nesting = 0;

 private:
  void require_own(const Expression& value, Location where) const;
  void check_carry(const Carry& carry, Location where) const;
  void check_host_writes(Location where) const;

  std::uint64_t id_;
  Recorder* outer_;
  /// By their line, name and fields as text.
  std::unordered_map<std::string, Operator> operators_;
};

/// The tunables that could be given, and are not.
ValueNames tunables_left_open(const OperatorDefinition& definition, const Fields& given);

/// Records one operator whose operands are dense. With `tuned`, the profile fills its tunables.
std::vector<Handle> record_operator(const OperatorClass& kind, const std::vector<Handle>& operands,
                                    const Keywords& keywords, bool tuned, Location where);

/// Records `copy`, where either side may be a view.
Handle record_copy(const std::vector<Handle>& operands, Keywords keywords, Location where);

/// Throws `[out-of-bounds]` unless the first `count` of `ids` are rows of a table of `rows`.
void require_ids_inside(const Tensor& ids, std::int64_t count, std::int64_t rows,
                        const std::string& name, Location where);

}  // namespace ironsand
