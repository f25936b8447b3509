#include "ironsand/algorithms/transform.hpp"

#include <string>

#include "core/fail.hpp"

namespace ironsand::algorithms {
namespace {

struct TransformForm {
  int inputs;
  bool is_parallel = false;
  bool in_place = false;
};

/// The fifos of one core.
struct TransformLane {
  std::vector<ObjectFifo> inputs;
  ObjectFifo output;
};

class TransformBuilder {
 public:
  TransformBuilder(const Operation& operation, const Type& tensor, const TransformOptions& options,
                   TransformForm form, Location where)
      : operation_(operation),
        options_(options),
        form_(form),
        where_(where),
        program_(current_device(), where),
        flat_{tensor.dtype, {tensor.elements()}} {
    if (tensor.is_scalar())
      reject<TypeError>(where, "expected an array type, not {}", tensor.text());
    if (options.channels != 1 && (options.channels != 2 || !form.is_parallel)) {
      reject(where, "num_channels must be 1 or 2, and 1 on a single core, but is {}",
             options.channels);
    }
    cores_ = form.is_parallel ? program_.device().columns() * options.channels : 1;
    check_tiles();
    check_operation();
  }

  Design build() {
    for (std::size_t i = 0; i < options_.parameters.size(); ++i) {
      if (const auto* type = std::get_if<Type>(&options_.parameters[i])) {
        shared_.emplace_back(*type, FifoOptions{.name = fmt::format("param{}", i)}, where_);
      }
    }
    for (int core = 0; core < cores_; ++core) lanes_.push_back(make_lane(core));
    for (const TransformLane& lane : lanes_) program_.worker([&] { trace_core(lane); }, {}, where_);
    std::vector<Type> tensors(form_.inputs + (form_.in_place ? 0 : 1), flat_);
    for (const ObjectFifo& fifo : shared_) tensors.push_back(fifo.type());
    program_.sequence(
        tensors, [&](const std::vector<SequenceArgument>& all) { trace_transfers(all); }, {},
        where_);
    return program_.finish();
  }

 private:
  void check_tiles() const {
    const std::int64_t elements = flat_.elements(), tile = options_.tile;
    if (tile < 1) reject(where_, "tile_size must be positive, but is {}", tile);
    if (elements == 0) reject(where_, "the tensor has no elements");
    if (elements % tile != 0) {
      reject(where_, "the number of elements ({}) must be a multiple of tile size ({})", elements,
             tile);
    }
    if (elements / tile % cores_ != 0) {
      reject(where_,
             "the number of elements ({}) must be a multiple of tile size times cores ({} x {})",
             elements, tile, cores_);
    }
  }

  void check_operation() const {
    const auto* kernel = std::get_if<Kernel>(&operation_.held);
    if (!kernel) {
      if (!options_.parameters.empty()) reject(where_, "only a kernel takes parameters");
      if (operation_.arity == form_.inputs) return;
      reject<TypeError>(where_, "the function takes {}, but there are {}",
                        counted(operation_.arity, "element"), counted(form_.inputs, "input"));
    }
    if (options_.channels > 1 && !options_.parameters.empty()) {
      reject(where_, "num_channels=2 leaves no channel for parameters");
    }
    const std::vector<Type>& declared = kernel->parameters();
    if (!declared.empty() && !declared[0].is_scalar() && declared[0].shape[0] != options_.tile) {
      reject(where_, "tile_size ({}) does not match the first argument of kernel '{}', which is {}",
             options_.tile, kernel->symbol(), declared[0].text());
    }
  }

  TransformLane make_lane(int core) const {
    std::string suffix = form_.is_parallel ? fmt::format("_{}", core / options_.channels) : "";
    if (options_.channels > 1) suffix += fmt::format("_{}", core % options_.channels);
    const auto fifo = [&](const std::string& name) {
      return ObjectFifo({flat_.dtype, {options_.tile}}, {.name = name + suffix}, where_);
    };
    TransformLane lane = {{}, fifo("out")};
    for (int i = 0; i < form_.inputs; ++i)
      lane.inputs.push_back(fifo(form_.in_place ? "in" : fmt::format("in{}", i)));
    return lane;
  }

  void trace_core(const TransformLane& lane) const {
    std::vector<FifoEnd> inputs, shared;
    for (const ObjectFifo& fifo : lane.inputs) inputs.push_back(fifo.cons({}, where_));
    std::vector<KernelOperand> extras;
    for (const Parameter& parameter : options_.parameters) {
      if (const auto* whole = std::get_if<std::int64_t>(&parameter)) {
        extras.emplace_back(Operand(*whole, where_));
      } else if (const auto* real = std::get_if<double>(&parameter)) {
        extras.emplace_back(Operand(*real, where_));
      } else {
        shared.push_back(shared_[shared.size()].cons({}, where_));
        extras.emplace_back(shared.back().acquire(where_));
      }
    }
    if (options_.pass_size) extras.emplace_back(Operand(options_.tile, where_));
    const FifoEnd output = lane.output.prod({}, where_);
    repeat({flat_.elements() / options_.tile / cores_, where_}, [&] {
      std::vector<Array> tiles;
      tiles.reserve(inputs.size());
      for (const FifoEnd& input : inputs) tiles.push_back(input.acquire(where_));
      trace_tile(tiles, output.acquire(where_), extras);
      for (const FifoEnd& input : inputs) input.release(1, where_);
      output.release(1, where_);
    });
    for (const FifoEnd& end : shared) end.release(1, where_);
  }

  void trace_tile(const std::vector<Array>& inputs, const Array& output,
                  const std::vector<KernelOperand>& extras) const {
    if (const auto* kernel = std::get_if<Kernel>(&operation_.held)) {
      std::vector<KernelOperand> arguments(inputs.begin(), inputs.end());
      arguments.emplace_back(output);
      arguments.insert(arguments.end(), extras.begin(), extras.end());
      return (*kernel)(arguments, where_);
    }
    for (const Value index : range_({options_.tile, where_})) {
      const Operand i(index, where_);
      std::vector<Value> elements;
      elements.reserve(inputs.size());
      for (const Array& input : inputs) elements.push_back(input[i]);
      Operand result = std::get<ElementFunction>(operation_.held)(elements);
      result.where = where_;
      output[i] = result;
    }
  }

  void trace_transfers(const std::vector<SequenceArgument>& tensors) const {
    const std::int64_t slice = flat_.elements() / cores_;
    const int output = form_.in_place ? 0 : form_.inputs;
    for (int core = 0; core < cores_; ++core) {
      for (int i = 0; i < form_.inputs; ++i) {
        lanes_[core]
            .inputs[i]
            .prod({}, where_)
            .fill(tensors[i], {.pattern = AccessPattern::run(core * slice, slice)}, where_);
      }
    }
    for (std::size_t i = 0; i < shared_.size(); ++i) {
      const AccessPattern whole = AccessPattern::run(0, shared_[i].type().elements());
      shared_[i].prod({}, where_).fill(tensors[output + 1 + i], {.pattern = whole}, where_);
    }
    for (int core = 0; core < cores_; ++core) {
      lanes_[core]
          .output.cons({}, where_)
          .drain(tensors[output],
                 {.pattern = AccessPattern::run(core * slice, slice), .wait = true}, where_);
    }
  }

  const Operation& operation_;
  const TransformOptions& options_;
  TransformForm form_;
  Location where_;
  Program program_;
  Type flat_;
  int cores_;
  std::vector<TransformLane> lanes_;
  /// One for each array parameter, broadcast to every core.
  std::vector<ObjectFifo> shared_;
};

}  // namespace

Design transform(const Operation& operation, const Type& tensor, const TransformOptions& options,
                 Location where) {
  return TransformBuilder(operation, tensor, options, {1}, where).build();
}

Design transform_binary(const Operation& operation, const Type& tensor,
                        const TransformOptions& options, Location where) {
  return TransformBuilder(operation, tensor, options, {2}, where).build();
}

Design transform_parallel(const Operation& operation, const Type& tensor,
                          const TransformOptions& options, Location where) {
  return TransformBuilder(operation, tensor, options, {.inputs = 1, .is_parallel = true}, where)
      .build();
}

Design transform_parallel_binary(const Operation& operation, const Type& tensor,
                                 const TransformOptions& options, Location where) {
  return TransformBuilder(operation, tensor, options, {.inputs = 2, .is_parallel = true}, where)
      .build();
}

Design for_each(const Operation& operation, const Type& tensor, const TransformOptions& options,
                Location where) {
  return TransformBuilder(operation, tensor, options, {.inputs = 1, .in_place = true}, where)
      .build();
}

Design reduce(const Kernel& kernel, const Type& input, const Type& output, Location where) {
  for (const Type& type : {input, output}) {
    if (type.is_scalar()) reject<TypeError>(where, "expected an array type, not {}", type.text());
  }
  const ObjectFifo in(input, {.name = "in"}, where), out(output, {.name = "out"}, where);
  Program program(current_device(), where);
  const auto core = [&, source = in.cons({}, where), target = out.prod({}, where)] {
    const Array result = target.acquire(where);
    kernel({source.acquire(where), result, Operand(input.elements(), where)}, where);
    source.release(1, where);
    target.release(1, where);
  };
  const auto transfers = [&](const Array& from, const Array& to) {
    in.prod({}, where).fill(from, {.pattern = AccessPattern::run(0, input.elements())}, where);
    out.cons({}, where).drain(
        to, {.pattern = AccessPattern::run(0, output.elements()), .wait = true}, where);
  };
  program.worker(core, {}, where);
  program.sequence({input, output}, transfers, {}, where);
  return program.finish();
}

}  // namespace ironsand::algorithms
