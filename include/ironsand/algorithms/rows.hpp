#pragma once

/// @file
/// Loops over the rows of an image, for use inside a worker. They acquire and release the fifos'
/// objects, so the body only computes.

#include <functional>
#include <optional>

#include "ironsand/design/fifo.hpp"

namespace ironsand::algorithms {

/// The ends of the fifos that a loop over rows uses. Each object is one row, except for the
/// weights.
struct RowFifos {
  /// The consumer that the input rows arrive at.
  FifoEnd in;
  /// The producer that the output rows leave by.
  FifoEnd out;
  /// A consumer that gives a second input row for each output row, as for a skip connection.
  std::optional<FifoEnd> skip = {};
  /// A consumer that gives one object, which is held for the whole loop.
  std::optional<FifoEnd> weights = {};
};

/// The objects that the worker holds while it computes one output row.
struct Row {
  /// The input row at the same height as the output row.
  Array in;
  /// The row that the body must write.
  Array out;
  /// The second input row, if `RowFifos::skip` was given.
  std::optional<Array> skip;
  /// The object that all rows share, if `RowFifos::weights` was given.
  std::optional<Array> weights;
};

/// Loops `rows` times on the device. Each pass acquires one object of each fifo of rows, runs
/// `body` and releases them. `body` is traced once.
void row_at_a_time(const RowFifos& fifos, const Operand& rows,
                   const std::function<void(const Row&)>& body, Location where = {});

/// Which edge of the image a row lies at. The values are the numbers that the convolution kernels
/// take.
enum class Border {
  top,     ///< The first row, which has nothing above it.
  none,    ///< A row with a neighbour on both sides.
  bottom,  ///< The last row, which has nothing below it.
};

/// An input row with its two neighbours, for a filter that is three rows high.
struct RowWindow {
  /// The previous input row. At the top of the image it is `row.in`.
  Array above;
  /// The middle input row, with the output row and the other objects.
  Row row;
  /// The next input row. At the bottom of the image it is `row.in`.
  Array below;
  /// Says whether one of the neighbours is missing.
  Border border;
};

/// Slides a window of three rows down an image of at least two rows, and runs `body` for each
/// output row. The input end needs a depth of at least 3. `body` is traced three times, once for
/// each `Border`.
void sliding_3row(const RowFifos& fifos, const Operand& rows,
                  const std::function<void(const RowWindow&)>& body, Location where = {});

}  // namespace ironsand::algorithms
