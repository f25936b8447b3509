// The operators that stand for a fusion, and for one member of a packing.

#include <algorithm>
#include <deque>
#include <memory>

#include "core/fail.hpp"
#include "graph/fusion/fused.hpp"
#include "ops/overlap.hpp"

namespace ironsand::fusion {
namespace {

/// An operator whose design is already made, and whose members are declared as it is constructed.
class Prebuilt : public OperatorDefinition {
 public:
  explicit Prebuilt(Design built) : design_(std::move(built)) {}
  Design design() const override { return design_; }

 protected:
  void add_slot(const std::string& name, SlotUse use, const Type& type) {
    own_slots_.emplace_back(this, name, use,
                            std::vector<Extent>(type.shape.begin(), type.shape.end()),
                            SlotOptions{.dtype = type.dtype});
  }
  void add_value(const std::string& name) { own_values_.emplace_back(this, name); }
  void add_field(const std::string& name, const FieldValue& value) {
    own_fields_.emplace_back(this, name, false, FieldValue(), value, FieldOptions());
  }

 private:
  Design design_;
  std::deque<Slot> own_slots_;
  std::deque<PerCall> own_values_;
  std::deque<Field> own_fields_;
};

class Fused : public Prebuilt {
 public:
  Fused(std::shared_ptr<const Wiring> wiring, const Design& built)
      : Prebuilt(built), wiring_(std::move(wiring)) {
    struct Shared {
      std::string name;
      Type type;
      bool is_read = false, is_written = false;
    };
    std::vector<Shared> tensors(wiring_->tensors);
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < wiring_->members.size(); ++i) {
      const Operator& op = wiring_->members[i].op;
      texts.push_back(op.text());
      for (const Slot* slot : op.definition().slots()) {
        const int position = wiring_->arguments[i][slot->position()];
        if (position < 0) continue;
        Shared& tensor = tensors[position];
        if (tensor.name.empty()) {
          tensor = {fmt::format("{}{}_{}", op.name(), i, slot->name()), slot->device_type()};
        }
        tensor.is_read |= slot->is_read();
        tensor.is_written |= slot->is_written();
      }
    }
    add_field("steps", fmt::to_string(fmt::join(texts, " + ")));
    for (const auto& [name, type, is_read, is_written] : tensors) {
      add_slot(name, !is_written ? SlotUse::in : is_read ? SlotUse::in_out : SlotUse::out, type);
    }
    for (std::size_t i = 0; i < wiring_->values.size(); ++i) add_value(fmt::format("value{}", i));
  }

  /// A member may check its arguments before it launches.
  void dispatch(const HostCall& call, const Launch& launch) const override {
    if (wiring_->edges == 0) {
      for (std::size_t i = 0; i < wiring_->members.size(); ++i) {
        wiring_->members[i].op.definition().dispatch(HostCall(arguments_of(i, call, {})),
                                                     [](std::span<const Argument>) {});
      }
    }
    launch(call.arguments());
  }

  void reference(const HostCall& call) const override {
    std::map<int, Tensor> edges;
    for (std::size_t i = 0; i < wiring_->members.size(); ++i) {
      const OperatorDefinition& member = wiring_->members[i].op.definition();
      for (const Slot* slot : member.slots()) {
        const int position = wiring_->arguments[i][slot->position()];
        if (position < 0 && slot->is_written()) edges[position] = Tensor::zeros(slot->type());
      }
      const std::vector<Argument> arguments = arguments_of(i, call, edges);
      member.reference(HostCall(with_inputs_apart(member, HostCall(arguments))));
    }
  }

 private:
  std::vector<Argument> arguments_of(std::size_t member, const HostCall& call,
                                     const std::map<int, Tensor>& edges) const {
    std::vector<Argument> arguments;
    for (const int position : wiring_->arguments[member]) {
      arguments.push_back(position < 0 ? Argument(edges.at(position)) : call.arguments()[position]);
    }
    for (const Slot* slot : wiring_->members[member].op.definition().slots()) {
      auto& tensor = std::get<Tensor>(arguments[slot->position()]);
      tensor = tensor.reshape(slot->device_type().shape);
    }
    return arguments;
  }

  std::shared_ptr<const Wiring> wiring_;
};

/// It is its member in all but the design, and prints like it.
class Packed : public Prebuilt {
 public:
  Packed(Operator member, const Design& built) : Prebuilt(built), member_(std::move(member)) {
    for (const Field* field : own().fields()) {
      if (field->has_value() && field->options().settable) add_field(field->name(), field->value());
    }
    for (const Slot* slot : own().slots()) add_slot(slot->name(), slot->use(), slot->device_type());
    for (const PerCall* value : own().values()) add_value(value->name());
  }

  void reference(const HostCall& call) const override { own().reference(call); }
  std::optional<Tolerance> tolerance() const override { return own().tolerance(); }
  Type staged_type(const Slot& slot) const override { return own().staged_type(twin(slot)); }
  bool works_in_place(const Slot& input, const Slot& output) const override {
    return own().works_in_place(twin(input), twin(output));
  }
  void dispatch(const HostCall& call, const Launch& launch) const override {
    own().dispatch(call, launch);
  }

 private:
  const OperatorDefinition& own() const { return member_.definition(); }
  const Slot& twin(const Slot& slot) const { return *own().slots()[slot.position()]; }

  Operator member_;
};

Operator operator_of(const std::string& name, const Operator& first, const Design& design,
                     const OperatorClass::Factory& factory) {
  return Operator(OperatorClass(name, factory), {}, {}, first.definition().where())
      .resolved(design.device());
}

}  // namespace

Operator fused_operator(const Wiring& wiring, const Design& design) {
  return operator_of(std::string(name_of(wiring.kind)), wiring.members.front().op, design,
                     [shared = std::make_shared<const Wiring>(wiring), design] {
                       return std::make_unique<Fused>(shared, design);
                     });
}

Operator packed_operator(const Operator& member, const Design& design) {
  return operator_of(member.name(), member, design,
                     [member, design] { return std::make_unique<Packed>(member, design); });
}

}  // namespace ironsand::fusion
