// The search for packings. Every shape starts as a configuration of its own, and the two groups
// whose joining gains most are joined, each time at the widths that share the streams best.

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "graph/refusal.hpp"
#include "graph/tune/trial.hpp"
#include "graph/tune/version_search.hpp"
#include "timing/chip.hpp"

namespace ironsand::tuning {
namespace {

/// One of the different designs that the steps of a shape run, as one call runs it.
struct ShapeUse {
  const TimedCall* call;
  PlannedStep planned;
  std::vector<Expression> values;
  double weight;
};

struct Width {
  Fields tunables;
  fusion::Footprint footprint = {};
  /// Of all its steps, without their entries.
  double work = 0;
  /// One for each of the shape's uses.
  std::vector<Operator> ops = {};
};

/// The steps that one member of a packing names.
struct PackedShape {
  Profile::Entry entry;
  std::vector<ShapeUse> uses = {};
  /// The first is how they run now.
  std::vector<Width> widths = {};
  /// What its steps take now, with their reconfigurations.
  double alone = 0;
  /// How often one follows a step of each other shape, or of none, other than as a call's first.
  std::map<std::size_t, double> follows = {};
};

constexpr std::size_t no_shape = std::numeric_limits<std::size_t>::max();

struct Grouping {
  std::set<std::size_t> shapes;
  /// For each of them in order.
  std::vector<const Width*> widths = {};
  double time = std::numeric_limits<double>::infinity();
};

class PackingSearch {
 public:
  PackingSearch(VersionSearch& search, const Profile& found) : search_(search) {
    for (const TimedCall& call : search.calls) add_call(call, search.schedule(call, found));
    for (PackedShape& shape : shapes_) {
      search.tell("narrowing " + name_of(shape.entry));
      add_width(shape, {});
      const ShapeUse& use = shape.uses.front();
      for (const auto& [tunables, footprint] :
           search.widths_of(use.call->recording.steps[use.planned.steps.front()])) {
        if (!search.is_out_of_time()) add_width(shape, tunables);
      }
    }
  }

  std::vector<std::vector<Profile::Entry>> run() {
    std::vector<Grouping> groups;
    groups.reserve(shapes_.size());
    for (std::size_t i = 0; i < shapes_.size(); ++i) groups.push_back({{i}, {}, shapes_[i].alone});
    while (!search_.is_out_of_time() && join_best_pair(groups)) {
    }
    std::vector<std::vector<Profile::Entry>> packings;
    for (const Grouping& group : groups) {
      if (group.shapes.size() < 2) continue;
      std::vector<Profile::Entry>& members = packings.emplace_back();
      for (const std::size_t shape : group.shapes) {
        members.push_back(shapes_[shape].entry);
        members.back().tunables = group.widths[members.size() - 1]->tunables;
      }
    }
    return packings;
  }

 private:
  void add_call(const TimedCall& call, const passes::Schedule& schedule) {
    std::size_t previous = no_shape;
    for (std::size_t i = 0; i < schedule.plan.size(); ++i) {
      const PlannedStep& planned = schedule.plan[i];
      if (planned.packing || planned.fusion.value_or(FusionKind::fold) != FusionKind::fold ||
          search_.is_taken(call, planned)) {
        previous = no_shape;
        continue;
      }
      const Profile::Entry entry = entry_for(call.recording.steps[planned.steps.front()].op);
      const std::size_t own =
          std::ranges::find(shapes_, entry, &PackedShape::entry) - shapes_.begin();
      if (own == shapes_.size()) shapes_.push_back({entry});
      PackedShape& shape = shapes_[own];
      const Step& step = schedule.recording.steps[i];
      auto use = std::ranges::find_if(shape.uses, [&](const ShapeUse& known) {
        return known.call == &call && known.planned.op == planned.op && known.values == step.values;
      });
      if (use == shape.uses.end()) use = shape.uses.insert(use, {&call, planned, step.values, 0});
      use->weight += call.weight;
      const timing::Entry before = i == 0 ? timing::Entry::none : entry_before(schedule.plan, i);
      shape.alone += call.weight * search_.timer.time_of(step, call).after(before);
      if (i > 0) shape.follows[previous] += call.weight;
      previous = own;
    }
  }

  /// The step as the passes would make it, were its shape packed with these tunables.
  Step step_at(const ShapeUse& use, const Fields& tunables) const {
    const Recording& recording = use.call->recording;
    std::vector<Step> steps;
    steps.reserve(use.planned.steps.size());
    for (const std::size_t index : use.planned.steps) steps.push_back(recording.steps[index]);
    steps[0] = search_.context.retuned(steps[0], passes::open_among(tunables, steps[0]));
    if (!use.planned.fusion) return passes::with_coded_weights(steps[0], search_.context);
    for (const Fusion& fold : passes::Dependences(recording).folds_into(use.planned.steps[0])) {
      if (fold.steps != use.planned.steps) continue;
      const passes::Fused made =
          passes::fuse(fold, steps, std::vector<Fields>(steps.size()), search_.context, true);
      if (made.unit) return made.unit->step;
    }
    reject(steps[0].where, "its fold cannot be built");
  }

  void add_width(PackedShape& shape, const Fields& tunables) {
    refusal_of([&] {
      Width width{tunables};
      for (const ShapeUse& use : shape.uses) {
        const Step step = step_at(use, tunables);
        const ir::Design& design = search_.context.member_for(step.op).design.ir();
        fusion::require_movable(design, step.op.name());
        fusion::require_repeatable(design, step.op.name());
        if (std::ranges::count(width.ops, step.op) == 0) {
          width.footprint = width.footprint + fusion::footprint_of(design);
        }
        const std::vector<Step> apart = search_.steps_apart(*use.call, use.planned.steps);
        width.work += use.weight *
                      search_.timer.checked_time(step, apart, *use.call).after(timing::Entry::none);
        width.ops.push_back(step.op);
      }
      shape.widths.push_back(std::move(width));
    });
  }

  /// The widths that give the least time, by an estimate of the columns that they would use.
  Grouping at_best_widths(const std::set<std::size_t>& members) const {
    struct Partial {
      std::vector<const Width*> widths;
      fusion::Footprint footprint = {};
      double work = 0;
    };
    const Device& device = search_.context.device;
    const fusion::Footprint room = fusion::room_on(device);
    // The least work for each number of streams into the array, which is what runs out.
    std::map<int, Partial> best = {{0, {}}};
    double reconfigurations = 0;
    for (const std::size_t member : members) {
      for (const auto& [previous, count] : shapes_[member].follows) {
        reconfigurations += members.contains(previous) ? 0 : count;
      }
      std::map<int, Partial> longer;
      for (const auto& [inputs, partial] : best) {
        for (const Width& width : shapes_[member].widths) {
          Partial next{partial.widths, partial.footprint + width.footprint,
                       partial.work + width.work};
          next.widths.push_back(&width);
          if (!next.footprint.is_within(room)) continue;
          const auto [known, is_new] = longer.try_emplace(next.footprint.inputs, next);
          if (next.work < known->second.work) known->second = next;
        }
      }
      best = std::move(longer);
    }
    const timing::ChipTable& chip =
        timing::chip_table(Options::from_environment().chip, device.architecture());
    Grouping chosen{members};
    for (const auto& [inputs, partial] : best) {
      const double each = chip.reconfigure_nanoseconds +
                          chip.reconfigure_column_nanoseconds * partial.footprint.columns();
      const double time = partial.work + reconfigurations * each;
      if (time < chosen.time) chosen = {members, partial.widths, time};
    }
    return chosen;
  }

  /// The passes lay the designs out in the order of their first steps, so this does too.
  bool fits(const Grouping& group) const {
    for (const TimedCall& call : search_.calls) {
      std::map<std::size_t, Operator> by_first_step;
      auto width = group.widths.begin();
      for (const std::size_t shape : group.shapes) {
        const std::vector<ShapeUse>& uses = shapes_[shape].uses;
        for (std::size_t i = 0; i < uses.size(); ++i) {
          if (uses[i].call == &call)
            by_first_step.emplace(uses[i].planned.steps[0], (*width)->ops[i]);
        }
        ++width;
      }
      std::vector<Operator> ops;
      for (const auto& [step, op] : by_first_step) {
        if (std::ranges::count(ops, op) == 0) ops.push_back(op);
      }
      if (ops.size() > 1 && !search_.context.packed(ops).refusal.empty()) return false;
    }
    return true;
  }

  bool join_best_pair(std::vector<Grouping>& groups) {
    struct Join {
      double gain;
      std::size_t first, second;
      Grouping group;
    };
    std::vector<Join> joins;
    for (std::size_t a = 0; a < groups.size(); ++a) {
      for (std::size_t b = a + 1; b < groups.size(); ++b) {
        std::set<std::size_t> members = groups[a].shapes;
        members.insert(groups[b].shapes.begin(), groups[b].shapes.end());
        Grouping both = at_best_widths(members);
        const double apart = groups[a].time + groups[b].time;
        if (both.time < apart * (1 - least_gain)) {
          joins.push_back({apart - both.time, a, b, std::move(both)});
        }
      }
    }
    std::ranges::stable_sort(joins, std::greater(), &Join::gain);
    for (const Join& join : joins) {
      search_.tell(fmt::format("packing {} shapes", join.group.shapes.size()));
      if (!fits(join.group)) continue;
      groups[join.first] = join.group;
      groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(join.second));
      return true;
    }
    return false;
  }

  VersionSearch& search_;
  std::vector<PackedShape> shapes_;
};

}  // namespace

void search_packings(VersionSearch& search, Profile& found) {
  if (search.is_out_of_time()) return;
  double least = search.time_with(found);
  for (const std::vector<Profile::Entry>& members : PackingSearch(search, found).run()) {
    Profile more = found;
    more.add_packing(members, {search.calls.front().recording.input_types()}, search.options.where);
    const double time = search.time_with(more);
    if (time >= least) continue;
    least = time;
    found = more;
  }
}

}  // namespace ironsand::tuning
