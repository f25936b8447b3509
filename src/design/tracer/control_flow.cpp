#include "ironsand/design/control_flow.hpp"

#include "design/tracer/tracer.hpp"

namespace ironsand {

range_::Iterator range_::begin() const {
  Iterator iterator;
  iterator.index_ =
      Trace::current("range_", stop_.where).begin_loop(start_, stop_, step_, {}).index;
  return iterator;
}

void range_::Iterator::operator++() {
  Trace::current("range_", Location::unknown()).end_loop(*index_);
  index_.reset();
}

void repeat(const Operand& count, const std::function<void()>& body) {
  for ([[maybe_unused]] const Value index : range_(count)) body();
}

std::vector<Value> fold_range(const Operand& start, const Operand& stop, const Operand& step,
                              const std::vector<Value>& initial, const FoldBody& body) {
  Trace& trace = Trace::current("fold_range", stop.where);
  const Trace::Loop loop = trace.begin_loop(start, stop, step, initial);
  std::vector<Operand> next;
  for (const Value& value : body(loop.index, loop.carried)) next.emplace_back(value, stop.where);
  trace.yield(next, stop.where);
  trace.end_loop(loop.index);
  return loop.results;
}

void if_(const Value& condition, const std::function<void()>& then,
         const std::function<void()>& otherwise, Location where) {
  Trace& trace = Trace::current("if_", where);
  const Trace::Branch branch = trace.begin_if(condition, where);
  then();
  trace.end_branch(branch);
  if (!otherwise) return;
  trace.begin_else(branch, where);
  otherwise();
  trace.end_branch(branch);
}

std::vector<Value> if_else(const Value& condition, const std::vector<DType>& dtypes,
                           const std::function<std::vector<Operand>()>& then,
                           const std::function<std::vector<Operand>()>& otherwise, Location where) {
  Trace& trace = Trace::current("if_else", where);
  const Trace::Branch branch = trace.begin_if(condition, where, dtypes);
  trace.yield(then(), where);
  trace.end_branch(branch);
  trace.begin_else(branch, where);
  trace.yield(otherwise(), where);
  trace.end_branch(branch);
  return branch.results;
}

void require_that(const Value& condition, std::string message, Location where) {
  Trace& trace = Trace::in_sequence("requiring a traced condition", where);
  const ir::ValueId id = trace.id_of(Operand(condition, where), DType::i1);
  trace.emit({ir::Require{id, std::move(message)}, where});
}

}  // namespace ironsand
