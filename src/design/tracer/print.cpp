#include "ironsand/design/print.hpp"

#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

ir::Print print_of(const Trace& trace, const std::vector<Printable>& parts, Location where) {
  ir::Print op{{""}, {}};
  for (const Printable& part : parts) {
    if (&part != &parts.front()) op.texts.back() += ' ';
    if (const auto* text = std::get_if<std::string>(&part)) {
      op.texts.back() += *text;
      continue;
    }
    const auto* array = std::get_if<Array>(&part);
    if (array != nullptr && !trace.worker())
      reject(where, "the sequence cannot read memory, so it can print only numbers");
    op.values.push_back(array != nullptr ? trace.id_of(*array, where)
                                         : trace.id_of(std::get<Value>(part), where));
    op.texts.emplace_back();
  }
  return op;
}

}  // namespace

void print_(const std::vector<Printable>& parts, Location where) {
  Trace& trace = Trace::current("print_", where);
  trace.emit({print_of(trace, parts, where), where});
}

void assert_(const Operand& condition, const std::vector<Printable>& parts, Location where) {
  Trace& trace = Trace::current("assert_", where);
  ir::Print op = print_of(trace, parts, where);
  if (const auto* value = std::get_if<Value>(&condition.held)) {
    // A comparison with NaN is false, so this counts NaN as false too.
    const bool is_bit = value->dtype() == DType::i1;
    op.asserted = trace.id_of(is_bit ? *value : condition != Operand(0, where), where);
  } else {
    const auto* integer = std::get_if<std::int64_t>(&condition.held);
    const bool holds = integer != nullptr ? *integer != 0 : std::get<double>(condition.held) != 0;
    op.asserted = trace.id_of(Operand(holds ? 1 : 0, where), DType::i1);
  }
  trace.emit({std::move(op), where});
}

}  // namespace ironsand
