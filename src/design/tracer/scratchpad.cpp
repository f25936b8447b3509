#include "ironsand/design/scratchpad.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "design/tracer/registers.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {

int dialect::scratchpad_position(ir::Design& design, const std::string& name,
                                 std::optional<DType> dtype, Location where) {
  auto known = std::ranges::find(design.scratchpad, name, &ir::ScratchpadParameter::name);
  if (known == design.scratchpad.end())
    known = design.scratchpad.insert(known, {name, dtype.value_or(DType::i32), where});
  if (dtype && known->dtype != *dtype) {
    reject<TypeError>(where, "scratchpad parameter '{}' is {} here, and {} elsewhere", name,
                      name_of(*dtype), name_of(known->dtype));
  }
  known->is_offset |= !dtype;
  return static_cast<int>(known - design.scratchpad.begin());
}

Value ScratchpadParameter::read(Location where) const {
  Trace& trace = Trace::in_worker("reading a scratchpad parameter", where);
  const int position = dialect::scratchpad_position(trace.builder().design, name_, dtype_, where);
  const Value value = trace.new_value(dtype_, where);
  trace.emit({ir::ReadScratchpad{trace.id_of(value, where), position}, where});
  return value;
}

void ScratchpadParameter::declare(Location where) const {
  Trace& trace = Trace::current("declaring a scratchpad parameter", where);
  dialect::scratchpad_position(trace.builder().design, name_, dtype_, where);
}

void sync_scratchpad(Location where) {
  Trace::in_sequence("syncing the scratchpad", where).emit({ir::SyncScratchpad{}, where});
}

}  // namespace ironsand
