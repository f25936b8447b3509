#include "graph/passes/context.hpp"

#include <algorithm>
#include <utility>

#include "graph/fusion/side_by_side.hpp"
#include "graph/refusal.hpp"

namespace ironsand::passes {

Step Context::retuned(Step step, const Fields& tunables) {
  const Operator start = step.op;
  const auto set = [&](Fields fields) {
    for (const auto& [name, value] : tunables) fields[name] = value;
    step.op = Operator(start.kind(), std::move(fields), start.varying(), start.definition().where())
                  .resolved(device);
  };
  if (tunables.empty()) {
    auto known = resolved_.find(&start.definition());
    if (known == resolved_.end())
      known = resolved_.try_emplace(&start.definition(), start, start.resolved(device)).first;
    step.op = known->second.second;
  } else if (!refusal_of([&] { set(start.given()); }).empty()) {
    Fields own = start.given();
    for (const std::string& name : step.open_tunables) own.erase(name);
    set(std::move(own));
  }
  return step;
}

const fusion::Member& Context::member_for(const Operator& op) {
  const std::string text = op.text();
  for (auto [known, end] = members_.equal_range(text); known != end; ++known) {
    if (known->second.op == op) return known->second;
  }
  return members_.emplace(text, fusion::Member{op, op.design()})->second;
}

Built Context::fused(const fusion::Wiring& wiring, bool must_fit) {
  std::string text;
  for (const fusion::Member& member : wiring.members) text += member.op.text();
  auto [known, end] = fusions_.equal_range(text);
  while (known != end && known->second.wiring != wiring) ++known;
  if (known == end) {
    Built built;
    built.refusal = refusal_of(
        [&] { built.ops = {fusion::fused_operator(wiring, fusion::fused_design(wiring))}; });
    known = fusions_.emplace(text, KnownFusion{wiring, std::move(built)});
  }
  Built& built = known->second.built;
  if (built.ops.empty()) return built;
  if (!must_fit) return {built.ops};
  if (!std::exchange(known->second.was_fitted, true)) {
    built.refusal = refusal_of([&] { fusion::require_fit(built.ops.front().design().ir()); });
  }
  return built.refusal.empty() ? built : Built{{}, built.refusal, true};
}

Built Context::packed(const std::vector<Operator>& members) {
  for (const auto& [ops, built] : packings_) {
    if (ops == members) return built;
  }
  Built built;
  built.refusal = refusal_of([&] {
    std::vector<fusion::Member> parts;
    parts.reserve(members.size());
    for (const Operator& op : members) parts.push_back(member_for(op));
    for (const auto& [whole, part] : fusion::packed_designs(parts)) {
      const Operator& member = members[built.ops.size()];
      built.wholes.push_back(fusion::packed_operator(member, whole));
      built.ops.push_back(fusion::packed_operator(member, part));
    }
  });
  return packings_.emplace_back(members, std::move(built)).second;
}

void Context::warn(Location where, std::string message) {
  if (std::ranges::count(warnings, message, &Diagnostic::message) > 0) return;
  warnings.push_back({.kind = Kind::invalid,
                      .where = where,
                      .message = std::move(message),
                      .severity = Severity::warning});
}

}  // namespace ironsand::passes
