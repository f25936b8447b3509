#pragma once

// Small designs, and ways to run them, that many tests share.

#include <functional>
#include <vector>

#include "ironsand/runtime/executable.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {

inline Type ints(std::int64_t count) { return array_of<std::int32_t>(count); }

inline std::vector<std::int32_t> values_of(const Tensor& tensor) {
  const auto values = tensor.values<std::int32_t>();
  return {values.begin(), values.end()};
}

/// `f(0), f(1), ...`
inline std::vector<std::int32_t> tabulate(int count, const std::function<std::int32_t(int)>& f) {
  std::vector<std::int32_t> values(count);
  for (int i = 0; i < count; ++i) values[i] = f(i);
  return values;
}

/// Adds a worker that runs `body(input, output)` on each object.
inline Tile add_stage(Program& program, const FifoEnd& from, const FifoEnd& to,
                      const std::function<void(const Array&, const Array&)>& body,
                      const WorkerOptions& options = {}) {
  return program.worker(
      [&] {
        const Array input = from.acquire();
        body(input, to.acquire());
        from.release();
        to.release();
      },
      options);
}

inline void add_one(const Array& input, const Array& output) {
  for (const Value i : range_(input.type().elements())) output[i] = input[i] + 1;
}

/// Ends a program with a sequence that fills `in` with one tensor and drains `out` into another.
inline Design pipe(Program& program, const ObjectFifo& in, const ObjectFifo& out, const Type& input,
                   const Type& output) {
  program.sequence({input, output}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

/// One worker between the host and the host, with objects as large as the tensors.
inline Design one_stage(const Type& input, const Type& output,
                        const std::function<void(const Array&, const Array&)>& body) {
  Program program(Device::npu2());
  const ObjectFifo in(input, {.name = "in"}), out(output, {.name = "out"});
  add_stage(program, in.cons(), out.prod(), body, {.name = "stage"});
  return pipe(program, in, out, input, output);
}

/// Calls a design of two tensors once, with 0, 1, 2, ... or `input`, and returns the second.
inline Tensor run_once(const Design& design, const Options& options = {}, Tensor input = {}) {
  if (!input) input = Tensor::arange(design.parameters()[0]);
  Tensor output = Tensor::zeros(design.parameters()[1]);
  Executable(design, options)(input, output);
  return output;
}

}  // namespace ironsand::testing
