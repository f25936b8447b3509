#pragma once

// Loops over the rows of an image, for use inside a worker.

#include <functional>
#include <optional>

#include "ironsand/design/fifo.hpp"

namespace ironsand::algorithms {

struct RowFifos {
  FifoEnd in, out;
  /// Gives one more row for each output row.
  std::optional<FifoEnd> skip = {};
  /// Gives one object, which is held for the whole loop.
  std::optional<FifoEnd> weights = {};
};

/// The objects for one output row.
struct Row {
  Array in, out;
  std::optional<Array> skip, weights;
};

void row_at_a_time(const RowFifos& fifos, const Operand& rows,
                   const std::function<void(const Row&)>& body, Location where = {});

/// As the convolution kernels number them.
enum class Border { top, none, bottom };

/// At the image's edges, `row.in` stands in for the missing neighbour.
struct RowWindow {
  Array above;
  Row row;
  Array below;
  Border border;
};

/// For at least two rows. `body` is traced three times, once for each `Border`.
void sliding_3row(const RowFifos& fifos, const Operand& rows,
                  const std::function<void(const RowWindow&)>& body, Location where = {});

}  // namespace ironsand::algorithms
