#include "ironsand/design/compose.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "design/references.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

ir::RunSequence::Argument passed_window(const Trace& trace, const Window& window, Location where) {
  const ir::ValueId id = trace.id_of(window.tensor, where);
  const Type& whole = window.tensor.type();
  if (trace.info(id).buffer != ir::none || trace.info(id).root != id) {
    reject<TypeError>(where, "a sequence is passed a tensor of the call, or a window of one");
  }
  std::int64_t room = whole.elements() - std::max<std::int64_t>(window.offset, 0);
  for (const std::int64_t size : window.shape) room = size < 1 ? 0 : room / size;
  if (window.offset < 0 || window.shape.empty() || room < 1) {
    fail<IndexError>(Kind::out_of_bounds, where,
                     "a window of shape ({}) at element {} does not lie inside {}",
                     fmt::join(window.shape, ", "), window.offset, whole.text());
  }
  Type part = whole;
  part.shape = window.shape;
  return {id, window.offset * size_of(whole.dtype), std::move(part)};
}

}  // namespace

Configured configure(const std::string& device, const ConfigureOptions& options, Location where) {
  Trace::in_sequence("loading a configuration", where)
      .emit({ir::LoadDevice{device, options.always}, where});
  return Configured(device);
}

const Configured& Configured::run(const std::string& sequence,
                                  const std::vector<RunArgument>& arguments, Location where) const {
  Trace& trace = Trace::in_sequence("running a sequence", where);
  ir::RunSequence op{device_, sequence, {}};
  for (const RunArgument& argument : arguments) {
    if (const auto* number = std::get_if<Value>(&argument)) {
      const ir::ValueId id = trace.id_of(*number, where);
      op.arguments.push_back({id, 0, trace.info(id).type});
    } else if (const auto* tensor = std::get_if<Array>(&argument)) {
      op.arguments.push_back(passed_window(trace, {*tensor, 0, tensor->type().shape}, where));
    } else {
      op.arguments.push_back(passed_window(trace, std::get<Window>(argument), where));
    }
  }
  trace.emit({std::move(op), where});
  return *this;
}

Module compose(const std::vector<Module>& parts) {
  auto whole = std::make_shared<ir::Module>();
  for (const Module& part : parts) {
    whole->devices.insert(whole->devices.end(), part.ir().devices.begin(), part.ir().devices.end());
  }
  ir::check_references(*whole);
  ir::share_scratchpad(*whole);
  return Module(std::move(whole));
}

}  // namespace ironsand
