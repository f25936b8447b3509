// Operators between a matrix and a column with one number for each of its rows.

#include <cmath>
#include <limits>

#include "core/allocate.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// Each lane takes a run of rows. The matrix moves in blocks of one row. The column moves in pairs,
/// since a DMA moves whole words.
struct MatrixAndColumn : LaneOperator {
  Param<> rows{this, "rows", {.help = "The number of rows."}};
  Param<> cols{this, "cols", {.help = "The length of a row."}};
  Tunable<> block{
      this,
      "block",
      {.maximum = longest_block, .help = "How many elements of a row a core takes at a time."}};
  PerCall valid_rows{this, "valid_rows", rows};

  static constexpr std::int64_t longest_block = 4096, vector_length = 16;

  /// The ends of one worker, and its count of the columns that matter.
  struct Ends {
    FifoEnd matrix, column;
    WorkerSetting width;
  };
  /// Traces the work on two rows.
  virtual void work(const Ends& ends) const = 0;
  /// The bound on the columns, if it has one.
  virtual const PerCall* width_bound() const { return nullptr; }

  std::int64_t pairs() const { return ceil_div(rows, 2); }
  std::int64_t blocks() const { return ceil_div(cols, block); }
  static bool is_matrix(const Slot& slot) { return slot.extents().size() == 2; }

  void resolve() override {
    spread_over(pairs());
    // A block that divides saves padding, unless it is so short that each call does little.
    const std::int64_t width = round_up(cols, vector_length);
    const std::int64_t divisor = largest_divisor(width, longest_block, vector_length);
    block.default_to(divisor >= std::min(width, longest_block) / 16 ? divisor : longest_block);
  }

  void compatible() const override {
    LaneOperator::compatible();
    require_multiple(block, vector_length, "what its kernel takes at a time");
  }

  Type staged_type(const Slot& slot) const override {
    return is_matrix(slot) ? array_of<bf16>(2 * pairs(), blocks() * block)
                           : array_of<bf16>(2 * pairs());
  }

  Design design() const override {
    Program program(device());
    const Slot &x = *slots()[0], &y = *slots()[1];
    const std::int64_t used = std::min(lanes(), pairs());
    const bool width_varies = width_bound() != nullptr && width_bound()->varies();
    const auto fifo_of = [&](const Slot& slot, int lane) {
      return lane_fifo(slot.name(), lane, array_of<bf16>(is_matrix(slot) ? *block : 2));
    };
    std::vector<ObjectFifo> inputs, outputs;
    std::vector<WorkerSetting> widths;
    for (int i = 0; i < used; ++i) {
      const FifoEnd from = inputs.emplace_back(fifo_of(x, i)).cons();
      const FifoEnd to = outputs.emplace_back(fifo_of(y, i)).prod();
      const WorkerSetting& width = widths.emplace_back(width_varies, cols);
      program.worker([&] { work(is_matrix(x) ? Ends{from, to, width} : Ends{to, from, width}); },
                     worker_of(i));
    }
    return finish(program, [&](const TracedCall& call) {
      for (const WorkerSetting& width : widths) {
        if (width_varies) width.write(Amount(call, *width_bound()));
      }
      const Amount needed = Amount(call, valid_rows).pieces_of(2);
      deal_units(needed.at_most(used), used, [&](int i, const Amount&, const TaskGroup& group) {
        const Share share(needed, used, i);
        const auto run_of = [&](const Slot& slot) {
          const std::int64_t pair = staged_type(slot).elements() / pairs();
          return run_at(share.first * pair, share.count * pair);
        };
        inputs[i].prod().fill(call[x], {.pattern = run_of(x), .group = group});
        outputs[i].cons().drain(call[y], {run_of(y), true, group});
      });
    });
  }

  std::int64_t operations() const override { return rows * cols; }
};

enum class Reduced { sum, mean, max };

/// How far a float32 sum of each row, rounded once, may be from the true one. If `is_bounded`, that
/// is the most for any start of the row.
Tensor margins_of_sums(const Tensor& x, std::int64_t length, bool is_mean, bool is_bounded) {
  Tensor margins = Tensor::zeros(array_of<double>(x.elements() / length));
  const bf16* next = x.values<const bf16>().data();
  for (double& margin : margins.values<double>()) {
    double sum = 0, sizes = 0;
    for (std::int64_t count = 1; count <= length; ++count, ++next) {
      sum += *next;
      sizes += std::abs(double{*next});
      if (!is_bounded && count < length) continue;
      const double own = std::abs(sum) * 0x1p-7 + sizes * 0x1p-16 + 0x1p-120;
      margin = std::max(margin, own / static_cast<double>(is_mean ? count : 1));
    }
  }
  return margins;
}

template <Reduced kind>
struct Reduction : MatrixAndColumn {
  In x{this, "x", {rows, cols}};
  Out y{this, "y", {rows}};
  PerCall valid_cols{this, "valid_cols", cols};

  const PerCall* width_bound() const override { return &valid_cols; }

  void work(const Ends& ends) const override {
    const Buffer partial(array_of<float>(vector_length));
    const Array results = ends.column.acquire();
    ends.matrix.acquire();
    const Amount width = ends.width.read();
    for_each_index(2, [&](const Amount& row) {
      builtin::call_kernel("clear", {partial});
      for_each_index(blocks(), [&](const Amount& i) {
        builtin::call_kernel(kind == Reduced::max ? "max_block" : "add_block",
                             {ends.matrix.acquire(), partial, width - i * *block});
        ends.matrix.release();
      });
      if (kind == Reduced::max) return builtin::call_kernel("store_max", {partial, results, row});
      const Amount divisor = kind == Reduced::mean ? width : Amount(1);
      builtin::call_kernel("store_sum", {partial, results, row, divisor});
    });
    ends.column.release();
  }

  void reference(const HostCall& call) const override {
    const std::int64_t width = call[valid_cols];
    for (std::int64_t row = 0; row < call[valid_rows]; ++row) {
      check_interrupt();
      double sum = 0, greatest = -std::numeric_limits<double>::infinity();
      for (const double value : call[x].template values<const bf16>().subspan(row * cols, width)) {
        sum += value;
        if (value > greatest || std::isnan(value)) greatest = value;
      }
      const double divisor = kind == Reduced::mean ? static_cast<double>(width) : 1;
      call[y].set(row, kind == Reduced::max ? greatest : sum / divisor);
    }
  }

  std::optional<Tolerance> tolerance() const override {
    if (kind == Reduced::max) return Tolerance::exact();
    return Tolerance::bounded([length = *cols, varies = valid_cols.varies()](const auto& inputs) {
      return margins_of_sums(inputs.at(0), length, kind == Reduced::mean, varies);
    });
  }
};

/// A DMA cannot repeat half a word, and would take a transfer for each whole one.
struct Broadcast : MatrixAndColumn {
  In x{this, "x", {rows}};
  Out y{this, "y", {rows, cols}};

  void work(const Ends& ends) const override {
    const Array values = ends.column.acquire();
    for (const Value row : range_(2)) {
      const Value value = values[row];
      repeat(blocks(), [&] {
        const Array out = ends.matrix.acquire();
        for (const Value i : range_(*block)) out[i] = value;
        ends.matrix.release();
      });
    }
    ends.column.release();
  }

  void reference(const HostCall& call) const override {
    for (std::int64_t row = 0; row < call[valid_rows]; ++row) {
      std::ranges::fill(call[y].values<bf16>().subspan(row * cols, cols),
                        call[x].values<const bf16>()[row]);
    }
  }
  std::optional<Tolerance> tolerance() const override { return Tolerance::exact(); }
  std::int64_t operations() const override { return 0; }
};

const AtLoad reductions([] {
  add_operator<Reduction<Reduced::sum>>("Sum", "The sum of each row of x");
  add_operator<Reduction<Reduced::mean>>("Mean", "The mean of each row of x");
  add_operator<Reduction<Reduced::max>>("Max", "The greatest value of each row of x");
  add_operator<Broadcast>("Broadcast", "Each value of x, repeated along a row");
});

}  // namespace
}  // namespace ironsand
