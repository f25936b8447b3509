// From some steps to the one step that is their fusion: its operands, and tunables that suit it.

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "design/ir.hpp"
#include "graph/passes/passes.hpp"
#include "graph/refusal.hpp"
#include "ops/names.hpp"

namespace ironsand::passes {
namespace {

/// The members' operands, of which those that are the same memory become one.
class SharedOperands {
 public:
  int position_of(const Handle& handle, bool is_written) {
    const auto start_of = [](const Handle& own) { return *own.offset().constant(); };
    std::size_t position = handles.size();
    for (std::size_t i = 0; i < handles.size(); ++i) {
      const Handle& known = handles[i];
      const std::int64_t distance = start_of(handle) - start_of(known);
      if (known.storage() == handle.storage() && distance == 0 &&
          known.elements() == handle.elements()) {
        position = i;
      }
    }
    if (position == handles.size()) handles.push_back(handle);
    if (is_written) written_.insert(position);
    return static_cast<int>(position);
  }

  void require_apart() const {
    for (const std::size_t position : written_) {
      const Handle& own = handles[position];
      for (const Handle& other : handles) {
        const std::int64_t distance = *other.offset().constant() - *own.offset().constant();
        if (&other != &own && other.storage() == own.storage() && distance < own.elements() &&
            -distance < other.elements()) {
          reject(Location::unknown(), "they use parts of {} that overlap", own.name());
        }
      }
    }
  }

  std::vector<Handle> handles;

 private:
  std::set<std::size_t> written_;
};

/// `steps` are resolved, and read their weights in the device's form.
Fused fuse_as_given(const Fusion& fusion, const std::vector<Step>& steps, Context& context,
                    bool must_fit) {
  std::vector<std::shared_ptr<Storage>> edges;
  for (const Edge& edge : local_edges(fusion)) {
    const Step& producer = steps[edge.producer];
    const Slot* slot = find_named(producer.op.definition().slots(), edge.output);
    const auto& storage = producer.slots[slot->position()].storage();
    if (std::ranges::count(edges, storage) == 0) edges.push_back(storage);
  }

  fusion::Wiring wiring{.kind = fusion.kind, .edges = static_cast<int>(edges.size())};
  SharedOperands operands;
  std::vector<Operator> members;
  members.reserve(steps.size());
  for (const Step& step : steps) {
    members.push_back(step.op);
    wiring.members.push_back(context.member_for(step.op));
    std::vector<int>& arguments = wiring.arguments.emplace_back();
    for (const Slot* slot : step.op.definition().slots()) {
      const Handle& handle = step.slots[slot->position()];
      const auto edge = std::ranges::find(edges, handle.storage()) - edges.begin();
      arguments.push_back(edge < std::ssize(edges)
                              ? fusion::Wiring::edge(static_cast<int>(edge))
                              : operands.position_of(handle, slot->is_written()));
    }
  }
  operands.require_apart();
  wiring.tensors = static_cast<int>(operands.handles.size());

  std::vector<Expression> values;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const Expression& value : steps[i].values) {
      const auto position = std::find(values.begin(), values.end(), value) - values.begin();
      wiring.arguments[i].push_back(wiring.tensors + static_cast<int>(position));
      if (position < std::ssize(values)) continue;
      values.push_back(value);
      wiring.values.push_back(value.constant());
    }
  }

  const Built built = context.fused(wiring, must_fit);
  if (built.ops.empty()) return {{}, built.refusal, built.is_too_large};
  const Step fused{built.ops.front(), operands.handles, values, steps.front().where};
  return {Unit{fused, fusion.steps, fusion.kind, members}};
}

/// The tunables with which an elementwise consumer has its producer's lanes and objects.
Fields tunables_to_follow(const fusion::Member& producer, const std::string& output) {
  const ir::Design& design = producer.design.ir();
  const auto host =
      static_cast<ir::ValueId>(find_named(producer.op.definition().slots(), output)->position());
  std::set<ir::EndId> lanes;
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    const auto* task = op.as<ir::ConfigureTask>();
    if (task != nullptr && task->target.end != ir::none &&
        task->chain.descriptors.front().host == host) {
      lanes.insert(task->target.end);
    }
  });
  if (lanes.empty()) return {};
  const std::int64_t count = std::ssize(lanes);
  const std::int64_t channels = (count - 1) / design.device.columns() + 1;
  return {{"tile_size", design.type_of(*lanes.begin()).elements()},
          {"num_aie_columns", count / channels},
          {"num_channels", channels}};
}

/// One way to change the members' tunables.
struct Adjustment {
  /// A tunable that is true or false, with the value that each member is to have for it.
  Fields flag = {};
  bool follows_producers = false;
};

bool is_free_tunable(const Step& step, const std::string& name, const Fields& tunables) {
  const Field* field = step.op.definition().find_field(name);
  const auto given = tunables.find(name);
  return field != nullptr && field->is_tunable() && field->options().settable &&
         (given == tunables.end() || given->second.index() == 0);
}

std::vector<Step> adjusted(const Fusion& fusion, const std::vector<Step>& steps,
                           const std::vector<Fields>& tunables, const Adjustment& adjustment,
                           Context& context) {
  const std::vector<Edge> edges = local_edges(fusion);
  std::vector<Step> result;
  result.reserve(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    Fields own = tunables[i];
    for (const auto& [name, value] : open_among(adjustment.flag, step)) {
      if (is_free_tunable(step, name, tunables[i])) own[name] = value;
    }
    const auto edge = std::ranges::find(edges, i, &Edge::consumer);
    if (adjustment.follows_producers && edge != edges.end()) {
      const fusion::Member& producer = context.member_for(result[edge->producer].op);
      for (const auto& [name, value] : tunables_to_follow(producer, edge->output)) {
        // A step that is folded has no cores of its own, so its tunables mean nothing.
        const bool is_chosen = step.op.given().contains(name) && !tunables[i].contains(name);
        if (fusion.kind == FusionKind::fold ? is_free_tunable(step, name, {})
                                            : !is_chosen && is_free_tunable(step, name, own)) {
          own[name] = value;
        }
      }
    }
    result.push_back(with_coded_weights(context.retuned(step, own), context));
  }
  return result;
}

std::vector<Adjustment> adjustments_for(const Fusion& fusion, const std::vector<Step>& steps,
                                        const Context& context) {
  std::vector<Fields> flags(1);
  for (const Step& step : steps) {
    const Operator resolved = step.op.resolved(context.device);
    const OperatorDefinition& definition = resolved.definition();
    for (const std::string& name : step.open_tunables) {
      const Field* field = definition.find_field(name);
      const bool* value = field != nullptr ? std::get_if<bool>(&field->value()) : nullptr;
      if (value == nullptr || codes_a_weight(definition, *field)) continue;
      const Fields flipped = {{name, !*value}};
      if (std::ranges::count(flags, flipped) == 0) flags.push_back(flipped);
    }
  }
  std::vector<Adjustment> all;
  for (const Fields& flag : flags) {
    all.push_back({flag, false});
    if (!fusion.edges.empty()) all.push_back({flag, true});
  }
  return all;
}

}  // namespace

Fused fuse(const Fusion& fusion, const std::vector<Step>& steps,
           const std::vector<Fields>& tunables, Context& context, bool must_fit) {
  std::optional<Fused> closest;
  for (const Adjustment& adjustment : adjustments_for(fusion, steps, context)) {
    Fused made;
    const std::string refusal = refusal_of([&] {
      made = fuse_as_given(fusion, adjusted(fusion, steps, tunables, adjustment, context), context,
                           must_fit);
    });
    if (made.unit) return made;
    if (!refusal.empty()) made.refusal = refusal;
    if (!closest || (made.is_too_large && !closest->is_too_large)) closest = made;
  }
  return closest.value_or(Fused());
}

}  // namespace ironsand::passes
