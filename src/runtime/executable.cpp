#include "ironsand/runtime/executable.hpp"

#include <algorithm>
#include <mutex>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "machine/check/deadlock.hpp"
#include "machine/machine.hpp"
#include "os/fork.hpp"
#include "runtime/depth_search.hpp"
#include "runtime/observer.hpp"
#include "timing/predictor.hpp"

namespace ironsand {

struct SharedTiles::State {
  std::shared_ptr<std::byte> memory = allocate_tile_memory(Image::max_memory_bytes);
  os::ForkSafeMutex mutex;
};

SharedTiles::SharedTiles() : state_(std::make_shared<State>()) {}

struct Executable::State {
  State(const Design& source, std::shared_ptr<SharedTiles::State> shared, const Options& chosen)
      : design(source),
        parameters(source.parameters()),
        options(chosen),
        tiles(std::move(shared)),
        image(compile(source.ir())),
        memory(tiles ? tiles->memory : allocate_tile_memory(image->memory_bytes)),
        machine(image, memory, options, !tiles),
        predictor(image, machine, options),
        tensors(parameters.size()),
        numbers(parameters.size()) {
    machine.report_warnings();
  }

  void bind(std::span<const Argument> arguments, Location where);
  void bind_tensor(std::size_t position, const Tensor& tensor, Location where);
  /// `observed` is null unless someone is observing.
  CallResult run(ObservedCall* observed);
  /// Runs a sanitized copy of the design instead, if an observer asks for that.
  CallResult run_as_asked(ObservedCall& call);

  Design design;
  std::vector<Type> parameters;
  Options options;
  std::shared_ptr<SharedTiles::State> tiles;
  std::shared_ptr<const Image> image;
  std::shared_ptr<std::byte> memory;
  Machine machine;
  timing::Predictor predictor;
  os::ForkSafeMutex own_mutex;
  bool is_loaded = false;
  bool has_run = false;
  bool has_warned_of_dtype = false;
  std::vector<Tensor> tensors;
  std::vector<Scalar> numbers;
  std::unique_ptr<State> sanitized;
  std::uint64_t sanitized_for = 0;
};

void Executable::State::bind_tensor(std::size_t position, const Tensor& tensor, Location where) {
  const Type& type = parameters[position];
  tensors[position] = tensor;
  if (tensor.bytes() == type.bytes() && !is_misread(tensor.dtype(), type.dtype)) return;
  Diagnostic mismatch{
      Kind::signature,
      where,
      fmt::format("argument {} is {}, and the design expects {}", position + 1,
                  tensor.type().text(), type.text()),
      {{design.ir().sequence_where, "the sequence's parameters are declared here"}}};
  if (tensor.elements() != type.elements() || tensor.bytes() < type.bytes() || options.strict)
    throw Error(std::move(mismatch));
  // A device takes elements of another type without a word, and reads their bytes as its own type.
  mismatch.severity = Severity::warning;
  if (!std::exchange(has_warned_of_dtype, true)) report(mismatch);
}

void Executable::State::bind(std::span<const Argument> arguments, Location where) {
  if (arguments.size() != parameters.size()) {
    fail<TypeError>(Kind::signature, where, "the design takes {}, and this call has {}",
                    counted(std::ssize(parameters), "argument"), arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const DType dtype = parameters[i].dtype;
    const auto* tensor = std::get_if<Tensor>(&arguments[i]);
    const auto* integer = std::get_if<std::int64_t>(&arguments[i]);
    if (parameters[i].is_scalar() == (tensor != nullptr) ||
        (tensor == nullptr && integer == nullptr && !is_float(dtype))) {
      fail<TypeError>(Kind::signature, where, "argument {} must be {}", i + 1,
                      parameters[i].text());
    }
    if (tensor != nullptr) {
      bind_tensor(i, *tensor, where);
    } else if (integer == nullptr) {
      numbers[i] = convert({.real = std::get<double>(arguments[i])}, DType::f64, dtype);
    } else if (is_integer(dtype) && wrap_to(dtype, *integer) != *integer) {
      fail(Kind::signature, where, "argument {} is {}, which {} cannot hold", i + 1, *integer,
           name_of(dtype));
    } else {
      numbers[i] = convert({.integer = *integer}, DType::i64, dtype);
    }
  }
}

CallResult Executable::State::run(ObservedCall* observed) {
  if (!is_loaded && !tiles) {
    if (has_run) std::fill_n(memory.get(), image->memory_bytes, std::byte{0});
    machine.load();
  }
  is_loaded = false;
  has_run = true;
  try {
    machine.record_marks(observed != nullptr);
    machine.set_listener(observed != nullptr ? observed->begin(image, options) : nullptr);
    tiles ? machine.load_and_call(tensors, numbers) : machine.call(tensors, numbers);
    auto recorded = predictor.predict(machine.record());
    if (observed != nullptr) {
      observed->was_replayed = machine.was_replayed();
      observed->set_timed({image, recorded});
    }
    is_loaded = true;
    machine.report_warnings();
    return {Prediction(std::move(recorded))};
  } catch (const machine::Deadlock& deadlock) {
    machine.report_warnings();
    Diagnostic error = deadlock.diagnostic();
    if (const auto cure =
            find_curing_depth(design.ir(), deadlock.full_ends, tensors, numbers, options)) {
      error.notes.push_back(*cure);
    }
    if (observed != nullptr) {
      observed->set_timed({.image = image,
                           .record = predictor.predict_deadlock(machine.record()),
                           .deadlock = error,
                           .waits = deadlock.chain});
    }
    throw Error(std::move(error));
  } catch (const Error&) {
    machine.report_warnings();
    throw;
  }
}

CallResult Executable::State::run_as_asked(ObservedCall& call) {
  if (std::exchange(sanitized_for, call.sanitized_for) != call.sanitized_for) sanitized.reset();
  if (sanitized_for == 0 || options.sanitize) return run(&call);
  if (!sanitized) {
    Options chosen = options;
    chosen.sanitize = true;
    sanitized = std::make_unique<State>(design, tiles, chosen);
  }
  call.is_fresh = tiles || !sanitized->is_loaded;
  sanitized->tensors = tensors;
  sanitized->numbers = numbers;
  return sanitized->run(&call);
}

Executable::Executable(const Design& design, const Options& options)
    : state_(std::make_unique<State>(design, nullptr, options)) {}

Executable::Executable(const Design& design, const SharedTiles& tiles, const Options& options)
    : state_(std::make_unique<State>(design, tiles.state_, options)) {}

Executable::~Executable() = default;
Executable::Executable(Executable&&) noexcept = default;
Executable& Executable::operator=(Executable&&) noexcept = default;

CallResult Executable::call(std::span<const Argument> arguments, Location where) {
  State& state = *state_;
  const std::lock_guard guard(state.tiles ? state.tiles->mutex : state.own_mutex);
  struct Unbind {
    ~Unbind() { std::ranges::fill(tensors, Tensor()); }
    std::vector<Tensor>& tensors;
  } const unbind{state.tensors};
  state.bind(arguments, where);
  if (!CallScope::is_anyone_observing()) return state.run(nullptr);
  const bool is_fresh = state.tiles || !state.is_loaded;
  ObservedCall call{state.design, state.image->design, &state,
                    is_fresh,     state.tensors,       state.numbers};
  CallResult result;
  run_observed(call, [&] { result = state.run_as_asked(call); });
  return result;
}

void Executable::reload() {
  const std::lock_guard guard(state_->tiles ? state_->tiles->mutex : state_->own_mutex);
  state_->is_loaded = false;
  if (state_->sanitized) state_->sanitized->is_loaded = false;
}

bool Executable::is_current() const { return state_->machine.is_current(); }

const Design& Executable::design() const { return state_->design; }

void check_loadable(const Design& design) {
  const Device attached = attached_device();
  const Device wanted = design.device();
  if (wanted.architecture() == attached.architecture() && wanted.columns() <= attached.columns())
    return;
  const Location where = design.ir().where;
  throw StateError(
      {Kind::invalid,
       where,
       fmt::format("a design for {} is not loadable on runtime device {}", wanted.name(),
                   attached.name()),
       {{where, fmt::format("attach it with IRONSAND_DEVICE={0}, or ironsand run --device {0}",
                            wanted.name())}}});
}

void check_fits(const Design& design) {
  const auto image = compile(design.ir());
  for (Diagnostic warning : image->warnings) {
    if (Options::from_environment().strict) throw Error(std::move(warning));
    warning.severity = Severity::warning;
    report(warning);
  }
}

}  // namespace ironsand
