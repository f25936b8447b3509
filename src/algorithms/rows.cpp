#include "ironsand/algorithms/rows.hpp"

#include "core/fail.hpp"
#include "ironsand/design/control_flow.hpp"

namespace ironsand::algorithms {
namespace {

std::optional<Array> acquire_if(const std::optional<FifoEnd>& end, Location where) {
  return end ? std::optional(end->acquire(where)) : std::nullopt;
}

void release_if(const std::optional<FifoEnd>& end, Location where) {
  if (end) end->release(1, where);
}

}  // namespace

void row_at_a_time(const RowFifos& fifos, const Operand& rows,
                   const std::function<void(const Row&)>& body, Location where) {
  const std::optional<Array> weights = acquire_if(fifos.weights, where);
  repeat(rows, [&] {
    body({fifos.in.acquire(where), fifos.out.acquire(where), acquire_if(fifos.skip, where),
          weights});
    fifos.in.release(1, where);
    fifos.out.release(1, where);
    release_if(fifos.skip, where);
  });
  release_if(fifos.weights, where);
}

void sliding_3row(const RowFifos& fifos, const Operand& rows,
                  const std::function<void(const RowWindow&)>& body, Location where) {
  const auto* known = std::get_if<std::int64_t>(&rows.held);
  if (known && *known < 2) reject(where, "a sliding window needs at least 2 rows, not {}", *known);
  const std::optional<Array> weights = acquire_if(fifos.weights, where);
  const auto step = [&](Border border, int held, int released) {
    const Objects in = fifos.in.acquire(held, where);
    const Row row = {in[border == Border::top ? 0 : 1], fifos.out.acquire(where),
                     acquire_if(fifos.skip, where), weights};
    body({in.front(), row, in.back(), border});
    if (released > 0) fifos.in.release(released, where);
    fifos.out.release(1, where);
    release_if(fifos.skip, where);
  };
  step(Border::top, 2, 0);
  repeat(known ? Operand(*known - 2, where) : Operand(rows - Operand(2, where), where),
         [&] { step(Border::none, 3, 1); });
  step(Border::bottom, 2, 2);
  release_if(fifos.weights, where);
}

}  // namespace ironsand::algorithms
