#include <cmath>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/glue.hpp"
#include "ops/builtin.hpp"
#include "ops/lanes.hpp"

namespace ironsand {
namespace {

/// A slice is some rows of one head's state, and a core takes one slice at a time through all the
/// rows of the input. Its first stream brings the slice. Its second brings the rest in blocks of
/// rows, each of which four transfers put together.
struct SelectiveScan : OperatorDefinition {
  Param<> rows{this, "rows", {.help = "The number of time steps."}};
  Param<> heads{this, "heads", {.help = "The number of heads, each with a state of its own."}};
  Param<> head_dim{
      this, "head_dim", {.help = "The elements of x and of y for each head. It is even."}};
  Param<> state_size{this,
                     "state_size",
                     {.maximum = slice_elements / 2,
                      .help = "The length of B, of C and of a row of the state. It is even."}};
  Param<> groups{
      this, "groups", 1, {.help = "How many B and C a row has. Consecutive heads share them."}};
  Param<> inner{
      this,
      "inner",
      {.optional = true, .help = "The length of a row of y, which follows from the others."}};
  Param<> width{
      this,
      "width",
      {.optional = true, .help = "The length of a row of xbc, which follows from the others."}};
  Tunable<> columns{
      this,
      "columns",
      {.help = "How many cores share the state. It divides the heads, or their slices."}};

  In xbc{this, "xbc", {rows, width}};
  In dt{this, "dt", {rows, heads}};
  In head{this, "head", {heads, 3}, {.dtype = DType::f32}};
  In state{this, "state", {heads, head_dim, state_size}, {.dtype = DType::f32}};
  Out y{this, "y", {rows, inner}};
  Out final_state{
      this, "final", {heads, head_dim, state_size}, {.dtype = DType::f32, .like = &state}};
  PerCall valid{this, "valid", rows};

  static constexpr std::int64_t slice_elements = 4096, block_elements = 6144;

  std::int64_t slice_rows() const {
    return largest_divisor(head_dim, std::min<std::int64_t>(slice_elements / state_size, 128), 2);
  }
  std::int64_t slices() const { return inner / slice_rows(); }
  /// A transfer moves whole words, so dt comes for two heads.
  std::int64_t row_elements() const { return 2 * state_size + slice_rows() + 2; }
  std::int64_t block_rows() const {
    return largest_divisor(rows, block_elements / (row_elements() + slice_rows()));
  }

  void infer(const Slot& slot, const Shape& shape) override {
    // An optional param would be left out of a single row's shape.
    if (&slot == &xbc && !shape.empty()) width.default_to(shape.back());
    if (&slot == &y && !shape.empty()) inner.default_to(shape.back());
    slot.infer_from(shape);
  }
  void validate() override {
    require_multiple(heads, groups, "groups");
    for (const Field* length : {&head_dim, &state_size}) require_multiple(*length, 2);
    inner.default_to(heads * head_dim);
    width.default_to(inner + 2 * groups * state_size);
    if (inner != heads * head_dim) refuse("a row of y must be heads * head_dim long");
    if (width != inner + 2 * groups * state_size) {
      refuse("a row of xbc must be heads * head_dim + 2 * groups * state_size long");
    }
  }
  void resolve() override { columns.default_to(largest_divisor(slices(), device().columns())); }
  void compatible() const override {
    LaneOperator::require_columns(*this, columns);
    if (slices() % columns != 0) {
      refuse(fmt::format("columns must divide the {} of the state", counted(slices(), "slice")));
    }
  }
  Type staged_type(const Slot& slot) const override {
    return &slot == &dt ? array_of<bf16>(*rows, round_up(heads, 2)) : slot.type();
  }
  /// A core holds all of a slice before it sends any of it back.
  bool works_in_place(const Slot& input, const Slot& output) const override {
    return &input == &state && &output == &final_state;
  }

  struct Lane {
    ObjectFifo state, block, y, final_state;
    WorkerSetting rows;
  };

  void work(const Lane& lane, int index) const {
    const FifoEnd first = lane.state.cons(), in = lane.block.cons();
    const FifoEnd out = lane.y.prod(), last = lane.final_state.prod();
    for_each_index(slices() / columns, [&](const Amount& round) {
      const Array given = first.acquire(), held = last.acquire();
      builtin::call_kernel("copy", {given, held, 0, 0});
      first.release();
      const Amount count = lane.rows.read();
      const Amount parity = (round * *columns + index) / (head_dim / slice_rows()) % 2;
      for_each_index(count.pieces_of(block_rows()), [&](const Amount& i) {
        const Amount left = (count - i * block_rows()).at_most(block_rows());
        builtin::call_kernel("scan_rows",
                             {in.acquire(), held, out.acquire(), *state_size, left, parity});
        in.release();
        out.release();
      });
      last.release();
    });
  }

  void queue_block(const TracedCall& call, const Lane& lane, const Amount& slice, const Amount& top,
                   const TaskGroup& group) const {
    const std::int64_t height = block_rows(), length = slice_rows(), steps = round_up(heads, 2);
    const Amount own = slice / (head_dim / length), start = top * *width;
    const auto send = [&](const Slot& slot, const TransferPattern& pattern) {
      lane.block.prod().fill(call[slot], {.pattern = pattern, .group = group});
    };
    send(xbc, {start + *inner + own / (heads / groups) * *state_size,
               {{height, *width}, {2, groups * state_size}, {*state_size, 1}}});
    send(xbc, {start + slice * length, {{height, *width}, {length, 1}}});
    send(dt, {top * steps + own / 2 * 2, {{height, steps}, {2, 1}}});
    send(head, run_at(own * 3, 3));
    const TransferPattern results(top * *inner + slice * length, {{height, *inner}, {length, 1}});
    lane.y.cons().drain(call[y], {.pattern = results, .wait = true, .group = group});
  }

  Design design() const override {
    Program program(device());
    const std::int64_t size = slice_rows() * state_size;
    // The head's three float32 follow the rows.
    const Type block = array_of<bf16>(block_rows() * row_elements() + 6);
    std::vector<Lane> all;
    for (int i = 0; i < columns; ++i) {
      all.push_back({lane_fifo("state", i, array_of<float>(size), 1),
                     lane_fifo("xbc", i, block),
                     lane_fifo("y", i, array_of<bf16>(block_rows() * slice_rows())),
                     lane_fifo("final", i, array_of<float>(size), 1),
                     {valid.varies(), rows}});
      program.worker([&] { work(all[i], i); }, {.name = fmt::format("SelectiveScan_{}", i),
                                                .tile = Tile(i, Device::first_core_row)});
    }
    return finish(program, [&](const TracedCall& call) {
      const Amount count(call, valid);
      for (const Lane& lane : all) lane.rows.write(count);
      for_each_index(slices() / columns, [&](const Amount& round) {
        const TaskGroup states;
        for (int i = 0; i < columns; ++i) {
          const TransferPattern slice = run_at((round * *columns + i) * size, size);
          all[i].state.prod().fill(call[state], {.pattern = slice, .group = states});
          all[i].final_state.cons().drain(call[final_state], {slice, true, states});
        }
        for_each_index(count.pieces_of(block_rows()), [&](const Amount& step) {
          const TaskGroup blocks;
          for (int i = 0; i < columns; ++i) {
            queue_block(call, all[i], round * *columns + i, step * block_rows(), blocks);
          }
          blocks.finish();
        });
        states.finish();
      });
    });
  }

  void reference(const HostCall& call) const override {
    const Tensor wide = call[state].cast(DType::f64);
    const auto states = wide.values<double>();
    const auto settings = call[head].values<const float>();
    const auto steps = call[dt].values<const bf16>();
    const auto out = call[y].values<bf16>();
    const std::int64_t size = state_size, length = head_dim, count = heads;
    for (std::int64_t row = 0; row < call[valid]; ++row) {
      check_interrupt();
      const auto given = call[xbc].values<const bf16>().subspan(row * width);
      for (std::int64_t h = 0; h < count; ++h) {
        const bf16* b = &given[inner + h / (count / groups) * size];
        const bf16* c = b + groups * size;
        const double raw = double{steps[row * count + h]} + settings[3 * h];
        const double step = raw > 40 ? raw : std::log1p(std::exp(raw));
        const double decay = std::exp(step * settings[3 * h + 1]);
        for (std::int64_t i = h * length; i < (h + 1) * length; ++i) {
          const double value = given[i];
          double sum = settings[3 * h + 2] * value;
          for (std::int64_t n = 0; n < size; ++n) {
            double& kept = states[i * size + n];
            kept = decay * kept + step * value * double{b[n]};
            sum += kept * double{c[n]};
          }
          out[row * inner + i] = bf16(static_cast<float>(sum));
        }
      }
    }
    std::copy_n(wide.cast(DType::f32).data(), call[final_state].bytes(), call[final_state].data());
  }

  std::optional<Tolerance> tolerance() const override {
    Tolerance allowed = Tolerance::relative(8e-3);
    allowed.range_frac = 1e-3;
    return allowed;
  }
  std::int64_t operations() const override { return 5 * rows * inner * state_size; }
};

const AtLoad selective_scan_operator([] {
  add_operator<SelectiveScan>("SelectiveScan",
                              "Mamba2's recurrence: S = exp(d A) S + d outer(x, B) and y = S C + D "
                              "x, where d = softplus(dt + bias)");
});

}  // namespace
}  // namespace ironsand
