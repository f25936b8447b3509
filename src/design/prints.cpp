#include "design/prints.hpp"

#include <ranges>

#include "design/operands.hpp"

namespace ironsand::ir {
namespace {

bool is_print(const Op& op) { return op.as<Print>() != nullptr; }

bool only_computes(const Op& op) {
  return op.as<Constant>() || op.as<Binary>() || op.as<Unary>() || op.as<Cast>() ||
         op.as<Select>() || op.as<BufferRef>() || op.as<View>() || op.as<Reinterpret>() ||
         op.as<Load>();
}

class PrintFinder {
 public:
  explicit PrintFinder(const Body& body)
      : body_(body), uses_(body.values.size()), uses_for_prints_(body.values.size()) {
    walk(body.block, [&](const Op& op) {
      for (const ValueId id : operands_of(op)) ++uses_[id];
    });
  }

  /// Goes backwards, since a value's uses come after it. True if the block holds nothing else.
  bool search(const Block& block) {
    bool is_all = true;
    for (const Op& op : std::views::reverse(block)) {
      if (!is_for_prints(op)) {
        is_all = false;
        continue;
      }
      found.insert(&op);
      for (const ValueId id : operands_of(op)) ++uses_for_prints_[id];
    }
    return is_all;
  }

  std::unordered_set<const Op*> found;

 private:
  bool is_for_prints(const Op& op) {
    const std::size_t before = found.size();
    if (const auto* loop = op.as<For>()) {
      return search(loop->body) && found.size() > before && loop->results.empty() &&
             loop->proceeds == none && !is_endless(*loop, body_);
    }
    if (const auto* branch = op.as<If>()) {
      const bool otherwise = search(branch->otherwise);
      return search(branch->then) && otherwise && found.size() > before && branch->results.empty();
    }
    if (!only_computes(op)) return is_print(op);
    const ValueId result = results_of(op).front();
    return uses_[result] > 0 && uses_for_prints_[result] == uses_[result];
  }

  const Body& body_;
  std::vector<int> uses_, uses_for_prints_;
};

}  // namespace

std::unordered_set<const Op*> ops_for_prints(const Body& body) {
  bool prints = false;
  walk(body.block, [&](const Op& op) { prints |= is_print(op); });
  if (!prints) return {};
  PrintFinder finder(body);
  finder.search(body.block);
  return std::move(finder.found);
}

}  // namespace ironsand::ir
