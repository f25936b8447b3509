#include "ironsand/runtime/executable.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "design/design_bytes.hpp"
#include "design/module.hpp"
#include "os/fork.hpp"
#include "runtime/context.hpp"
#include "runtime/loaded_design.hpp"
#include "runtime/transaction.hpp"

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
        tensors(parameters.size()),
        numbers(parameters.size() + source.ir().scratchpad.size()) {}

  void load_own_design();
  void bind(std::span<const Argument> arguments, Location where);
  void bind_tensor(std::size_t position, const Tensor& tensor, Location where);
  CallResult run_in_context(std::span<const Argument> arguments, Location where);

  Design design;
  std::vector<Type> parameters;
  Options options;
  std::shared_ptr<SharedTiles::State> tiles;
  os::ForkSafeMutex own_mutex;
  bool has_warned_of_dtype = false;
  std::vector<Tensor> tensors;
  /// The words of the scratchpad follow those of the parameters.
  std::vector<Scalar> numbers;

  /// Unless it has a context.
  std::optional<LoadedDesign> loaded;
  /// Set if it came from files, or if its sequence loads other devices.
  std::shared_ptr<Context> context;
  std::string kernel;
  std::vector<std::uint32_t> instructions;
  /// False if the instructions do not say what they take.
  bool knows_parameters = true;
  /// A host passes only addresses to what it has loaded from files. So it may give any number of
  /// buffers, of any size, and each transfer is checked against its buffer.
  bool is_from_files = false;
};

void Executable::State::load_own_design() {
  if (ir::reconfigures(design.ir().sequence)) {
    context = std::make_shared<Context>(design, options);
  } else {
    loaded.emplace(design, LoadedDesign::Memory{.shared = tiles ? tiles->memory : nullptr},
                   options);
  }
}

void Executable::State::bind_tensor(std::size_t position, const Tensor& tensor, Location where) {
  const Type& type = parameters[position];
  tensors[position] = tensor;
  const bool fits = is_from_files || tensor.bytes() == type.bytes();
  if (fits && !is_misread(tensor.dtype(), type.dtype)) return;
  Diagnostic mismatch{
      Kind::signature,
      where,
      fmt::format("argument {} is {}, and the design expects {}", position + 1,
                  tensor.type().text(), type.text()),
      {{design.ir().sequence_where, "the sequence's parameters are declared here"}}};
  const bool is_short = tensor.elements() != type.elements() || tensor.bytes() < type.bytes();
  if ((is_short && !is_from_files) || options.strict) throw Error(std::move(mismatch));
  // A device takes elements of another type without a word, and reads their bytes as its own type.
  mismatch.severity = Severity::warning;
  if (!std::exchange(has_warned_of_dtype, true)) report(mismatch);
}

void Executable::State::bind(std::span<const Argument> arguments, Location where) {
  if (arguments.size() != parameters.size() && !is_from_files) {
    fail<TypeError>(Kind::signature, where, "the design takes {}, and this call has {}",
                    counted(std::ssize(parameters), "argument"), arguments.size());
  }
  for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
    const auto* tensor = std::get_if<Tensor>(&arguments[i]);
    if (tensor != nullptr && !parameters[i].is_scalar()) {
      bind_tensor(i, *tensor, where);
    } else {
      numbers[i] = number_for(parameters[i], arguments[i], i, where);
    }
  }
}

CallResult Executable::State::run_in_context(std::span<const Argument> arguments, Location where) {
  if (tiles) context->reload();
  std::vector<std::uint32_t> scratchpad;
  for (const Scalar word : std::span(numbers).subspan(parameters.size()))
    scratchpad.push_back(static_cast<std::uint32_t>(word.integer));
  return {context->run({kernel, instructions, arguments, scratchpad, where}).predicted_nanoseconds};
}

Executable::Executable(const Design& design, const Options& options)
    : state_(std::make_unique<State>(design, nullptr, options)) {
  state_->load_own_design();
}

Executable::Executable(const Design& design, const SharedTiles& tiles, const Options& options)
    : state_(std::make_unique<State>(design, tiles.state_, options)) {
  state_->load_own_design();
}

Executable::Executable(std::shared_ptr<Context> context, std::string kernel,
                       std::vector<std::uint32_t> instructions, Location where) {
  constexpr std::string_view name = "the instruction file";
  std::vector<transaction::Part> parts;
  if (!instructions.empty()) parts = transaction::split(instructions, name, where).parts;
  const bool is_one_sequence =
      parts.size() == 1 && parts[0].kind == transaction::Part::Kind::sequence;
  state_ =
      std::make_unique<State>(is_one_sequence ? parse_design(parts[0].text(), name, where)
                                              : context->artifact().kernel(kernel, where).design,
                              nullptr, Options::from_environment());
  state_->knows_parameters = is_one_sequence || instructions.empty();
  state_->is_from_files = true;
  state_->context = std::move(context);
  state_->kernel = std::move(kernel);
  state_->instructions = std::move(instructions);
}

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
  if (state.knows_parameters) state.bind(arguments, where);
  if (state.context) return state.run_in_context(arguments, where);
  return state.loaded->call(state.loaded->own_sequence(), {state.tensors, state.numbers});
}

void Executable::set_parameter(std::string_view name, double value, Location where) {
  const std::lock_guard guard(state_->tiles ? state_->tiles->mutex : state_->own_mutex);
  const std::vector<ir::ScratchpadParameter>& all = state_->design.ir().scratchpad;
  const auto own = std::ranges::find(all, name, &ir::ScratchpadParameter::name);
  if (own == all.end())
    reject<KeyError>(where, "the design has no scratchpad parameter '{}'", name);
  const Scalar number = convert({.real = value}, DType::f64, own->dtype);
  if (is_integer(own->dtype) && static_cast<double>(number.integer) != value)
    reject(where, "parameter '{}' is {}, which cannot hold {}", name, name_of(own->dtype), value);
  std::uint32_t word = 0;
  store_scalar(own->dtype, reinterpret_cast<std::byte*>(&word), number);
  state_->numbers[state_->parameters.size() + (own - all.begin())].integer =
      own->is_offset ? word : word << ir::ScratchpadParameter::cleared_bits;
}

void Executable::reload() {
  const std::lock_guard guard(state_->tiles ? state_->tiles->mutex : state_->own_mutex);
  state_->context ? state_->context->reload() : state_->loaded->reload();
}

bool Executable::is_current() const {
  return state_->context ? state_->context->is_current() : state_->loaded->is_current();
}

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
