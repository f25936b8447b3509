// Operators that a user declares in Python. Each hook of the definition calls one of `iron._hooks`.

#include <deque>

#include "core/fail.hpp"
#include "graph/tune/trial.hpp"
#include "ironsand/ops/elementwise.hpp"
#include "ironsand/ops/sequence.hpp"
#include "operators.hpp"
#include "ops/blocks.hpp"
#include "ops/names.hpp"

namespace ironsand::python {
namespace {

/// A number, a param's name, or (flag, if true, if false).
using PlainExtent = std::variant<std::int64_t, std::string>;
using DeclaredExtent =
    std::variant<std::int64_t, std::string, std::tuple<std::string, PlainExtent, PlainExtent>>;

struct UserDeclaration {
  struct Setting {
    std::string name;
    bool is_tunable;
    FieldValue preset;
    FieldOptions options;
  };
  /// Name, use, dimensions, dtype or its param, `when` and `like`. Then, if it can be coded, the
  /// flag that says so and the capacity.
  using Operand =
      std::tuple<std::string, int, std::vector<DeclaredExtent>, std::optional<DType>, std::string,
                 std::string, std::string, std::optional<std::tuple<std::string, PlainExtent>>>;

  /// Never released, since an operator may outlive the interpreter.
  nb::handle hooks;
  std::vector<Setting> fields;
  std::vector<Operand> operands;
  /// Name, and the param that it bounds.
  std::vector<std::pair<std::string, std::string>> values;
  LineRules rules;
};

/// Python sees the hook's own exception, and the tuner sees a setting to skip.
struct HookRefusal : nb::python_error, tuning::ForeignRefusal {
  HookRefusal(const nb::python_error& error, std::string text)
      : nb::python_error(error), tuning::ForeignRefusal{std::move(text)} {}
};

template <class... Args>
nb::object call_hook(nb::handle hooks, const char* name, const Args&... arguments) {
  try {
    return hooks.attr(name)(arguments...);
  } catch (const nb::python_error& error) {
    const nb::object reason = hooks.attr("refusal_in")(error.value());
    if (reason.is_none()) throw;
    throw HookRefusal(error, nb::cast<std::string>(reason));
  }
}

template <class Base>
class UserDefinition : public Base {
 public:
  template <class... Args>
  explicit UserDefinition(const UserDeclaration& declared, const Args&... arguments)
      : Base(arguments...), hooks_(declared.hooks) {
    for (const auto& [name, is_tunable, preset, options] : declared.fields) {
      if (Field* inherited = this->find_field(name)) {
        inherited->redeclare(preset, options.settable);
      } else {
        fields_.emplace_back(this, name, is_tunable, FieldValue(), preset, options);
      }
    }
    for (const auto& operand : declared.operands) declare(operand);
    for (const auto& [name, bounded] : declared.values) {
      bounded.empty() ? values_.emplace_back(this, name)
                      : values_.emplace_back(this, name, *field(bounded));
    }
  }

  void validate() override {
    const nb::gil_scoped_acquire acquired;
    take_fields(call_hook(hooks_, "derive", Description(*this, false)));
    Base::validate();
    hook("validate");
  }
  void resolve() override {
    const nb::gil_scoped_acquire acquired;
    take_fields(hook("resolve"));
    Base::resolve();
  }
  void compatible() const override {
    const nb::gil_scoped_acquire acquired;
    Base::compatible();
    hook("compatible");
  }
  std::vector<FieldValue> candidates(const Field& tunable) const override {
    const nb::gil_scoped_acquire acquired;
    const nb::object domain = hook("candidates", tunable.name());
    if (domain.is_none()) return Base::candidates(tunable);
    std::vector<FieldValue> values;
    for (const nb::handle value : domain) values.push_back(field_from(tunable.name(), value));
    return values;
  }
  void reference(const HostCall& call) const override {
    const nb::gil_scoped_acquire acquired;
    std::vector<Shape> shapes;
    for (const Slot* slot : this->slots()) shapes.push_back(shape_in_use(*this, *slot, call));
    hook("reference", std::vector(call.arguments().begin(), call.arguments().end()), shapes);
  }
  std::optional<Tolerance> tolerance() const override {
    const nb::gil_scoped_acquire acquired;
    return tolerance_from(hook("tolerance"));
  }

 protected:
  template <class... Args>
  nb::object hook(const char* name, const Args&... arguments) const {
    return call_hook(hooks_, name, Description(*this, true), arguments...);
  }

 private:
  Field* field(const std::string& name) const {
    Field* found = this->find_field(name);
    if (found == nullptr && !name.empty()) reject<TypeError>(caller(), "{} is not a param", name);
    return found;
  }

  Extent extent(std::int64_t length) const { return length; }
  Extent extent(const std::string& name) const { return *field(name); }
  Extent extent(const std::tuple<std::string, PlainExtent, PlainExtent>& choice) const {
    const auto& [flag, if_true, if_false] = choice;
    return {*field(flag), any_extent(if_true), any_extent(if_false)};
  }
  Extent any_extent(const auto& declared) const {
    return std::visit([&](const auto& held) { return this->extent(held); }, declared);
  }

  void declare(const UserDeclaration::Operand& operand) {
    const auto& [name, use, dims, fixed_dtype, dtype_param, when, like, coded] = operand;
    const SlotDType dtype = fixed_dtype ? SlotDType(*fixed_dtype) : SlotDType(*field(dtype_param));
    if (Slot* inherited = find_named(this->declared_slots(), name)) {
      return inherited->set_dtype(dtype);
    }
    std::vector<Extent> extents;
    extents.reserve(dims.size());
    for (const DeclaredExtent& dim : dims) extents.push_back(any_extent(dim));
    SlotOptions options{dtype, field(when), find_named(this->declared_slots(), like)};
    if (coded) options.coded = Coding{field(std::get<0>(*coded)), any_extent(std::get<1>(*coded))};
    slots_.emplace_back(this, name, static_cast<SlotUse>(use), extents, options);
  }

  void take_fields(const nb::object& changes) {
    for (const auto& [name, value] : fields_from(nb::cast<nb::dict>(changes))) {
      field(name)->assign(value);
    }
  }

  nb::handle hooks_;
  std::deque<Field> fields_;
  std::deque<Slot> slots_;
  std::deque<PerCall> values_;
};

/// `default_sequence` for one definition. It is valid only while that definition's design is
/// traced.
struct DefaultSequence {
  /// The ends, whether the operand is replicated, the elements of an object, and the rows of a
  /// turn.
  using Lanes = std::tuple<std::vector<FifoEnd>, bool, std::int64_t, std::optional<std::int64_t>>;

  void trace(const std::vector<std::variant<Array, Value>>& given,
             const std::vector<Lanes>& lanes) const {
    const Location where = caller();
    if (*definition == nullptr) reject<StateError>(where, "this operator's design is finished");
    std::vector<SequenceArgument> arguments;
    arguments.reserve(given.size());
    for (const auto& argument : given) arguments.emplace_back(argument, where);
    std::vector<OperandLanes> operands;
    operands.reserve(lanes.size());
    for (const auto& [ends, replicate, object, rows] : lanes) {
      operands.push_back({ends, replicate, object, rows});
    }
    default_sequence(**definition, TracedCall(arguments), operands, where);
  }

  std::shared_ptr<const OperatorDefinition*> definition;
};

struct UserDesign : UserDefinition<OperatorDefinition> {
  using UserDefinition::UserDefinition;

  Design design() const override {
    const nb::gil_scoped_acquire acquired;
    struct Scope {
      ~Scope() { *sequence.definition = nullptr; }
      DefaultSequence sequence;
    } const scope{{std::make_shared<const OperatorDefinition*>(this)}};
    return nb::cast<Design>(hook("design", nb::cast(scope.sequence, nb::rv_policy::copy)));
  }
};

template <class Family>
struct UserElementwise : UserDefinition<Family> {
  using UserDefinition<Family>::UserDefinition;

  void compute(const std::vector<Array>& lines) const override {
    const nb::gil_scoped_acquire acquired;
    this->hook("compute", lines);
  }
};

struct PlainRowwise : RowElementwise {
  using RowElementwise::RowElementwise;
  In x{this, "x", {rows, tile_size}};
  Out y{this, "y", {rows, tile_size}, {.like = &x}};
};

OperatorClass::Factory factory_for(const std::string& family, const UserDeclaration& declared) {
  const auto make = [&]<class Definition>(std::type_identity<Definition>, auto... arguments) {
    return OperatorClass::Factory(
        [declared, arguments...] { return std::make_unique<Definition>(declared, arguments...); });
  };
  using std::type_identity;
  if (family == "Operator") return make(type_identity<UserDesign>());
  if (family == "UnaryElementwise") {
    return make(type_identity<UserElementwise<UnaryElementwise>>(), declared.rules);
  }
  if (family == "BinaryElementwise") {
    return make(type_identity<UserElementwise<BinaryElementwise>>(), declared.rules);
  }
  if (family == "Rowwise")
    return make(type_identity<UserElementwise<PlainRowwise>>(), declared.rules);
  if (family == "RowBroadcast") return make(type_identity<UserElementwise<RowBroadcast>>());
  fail(Kind::unsupported, caller(), "a Python operator built straight on {} is not built", family);
}

}  // namespace

void bind_user_operators(nb::module_& module) {
  nb::class_<DefaultSequence>(module, "DefaultSequence").def("trace", &DefaultSequence::trace);
  module.def(
      "user_operator",
      [](const std::string& name, const std::string& family, nb::handle hooks,
         const std::vector<std::tuple<std::string, bool, nb::object, bool, bool>>& fields,
         const std::vector<UserDeclaration::Operand>& operands,
         const std::vector<std::pair<std::string, std::string>>& values, std::int64_t longest_line,
         const OperatorClass* base) {
        UserDeclaration declared{hooks.inc_ref(), {}, operands, values, {.longest = longest_line}};
        for (const auto& [field, is_tunable, preset, optional, settable] : fields) {
          declared.fields.push_back(
              {field, is_tunable, field_from(field, preset), {optional, settable}});
        }
        return OperatorClass(name, factory_for(family, declared), {},
                             base != nullptr ? std::optional(*base) : std::nullopt);
      },
      "name"_a, "family"_a, "hooks"_a, "fields"_a, "operands"_a, "values"_a, "longest_line"_a,
      "base"_a.none());
}

}  // namespace ironsand::python
