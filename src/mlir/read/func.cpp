// This reads calls. A function that is only declared is a kernel, and one with a body is read again
// at each call, in place.

#include "mlir/read/body.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

/// MLIR passes a view to C as an address. This finds the view whose offsets that address adds up.
ir::ValueId view_at(BodyReader& reader, const Statement& op, const Address& address,
                    const Type* declared) {
  if (address.terms.empty()) return address.array;
  const Shape strides = reader.info(address.array).strides;
  const std::int64_t element = size_of(reader.dtype_of(address.array));
  ValueIds path = {reader.first_mention(address.array)};
  for (const ir::ValueId term : address.terms) {
    const ir::Binary* product = reader.binary_that_made(term);
    const auto step = product != nullptr && product->op == BinaryOp::multiply
                          ? reader.info(product->right).constant
                          : std::nullopt;
    path.push_back(step && step->integer == strides[(path.size() - 1) % strides.size()] * element
                       ? product->left
                       : ir::none);
    reader.absorb(term);
  }
  const auto found = reader.views.find(path);
  if (found == reader.views.end())
    op.refuse(Kind::unsupported, "passing an address that is not that of a subview");
  op.source().charge(op.token(), declared != nullptr ? std::ssize(found->second) : 0);
  for (auto view = found->second.rbegin(); declared != nullptr && view != found->second.rend();
       ++view) {
    if (reader.info(*view).type.elements() == declared->elements()) return *view;
  }
  return found->second.back();
}

ir::KernelId kernel_for(BodyReader& reader, const Statement& op, const std::string& symbol,
                        Function& function, const std::vector<Type>& parameters) {
  std::vector<Kernel>& kernels = reader.design.kernels;
  const Kernel kernel =
      function.given
          ? *function.given
          : Kernel(symbol, parameters,
                   {.object_file = function.object.empty() ? reader.object : function.object},
                   function.where);
  if (std::exchange(function.is_provisional, false)) kernels[function.kernels.front()] = kernel;
  op.source().charge(op.token(), std::ssize(function.kernels));
  for (const ir::KernelId id : function.kernels) {
    if (kernels[id] == kernel) return id;
  }
  kernels.push_back(kernel);
  return function.kernels.emplace_back(std::ssize(kernels) - 1);
}

void call_kernel(BodyReader& reader, Statement& op, const std::string& symbol, Function& function,
                 const std::vector<Meaning>& arguments) {
  if (!reader.is_core()) op.refuse(Kind::invalid, "only a core can call a kernel");
  if (function.has_results)
    op.refuse(Kind::unsupported, "a kernel that returns a value, as '{:.60}' does", symbol);
  ir::Call call{ir::none, {}};
  std::vector<Type> parameters;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const WrittenType& written = function.parameters[i].type;
    const Type* declared =
        function.given ? &function.given->parameters()[i]
        : written.sort == WrittenType::Sort::number || written.sort == WrittenType::Sort::array
            ? &written.type
            : nullptr;
    const auto* address = std::get_if<Address>(&arguments[i]);
    ir::ValueId value = address != nullptr ? view_at(reader, op, *address, declared)
                                           : reader.value_of(arguments[i], op);
    // A kernel takes an array for a flat one of the same elements, without a reshape.
    const auto whole = reader.reshaped_from.find(value);
    if (whole != reader.reshaped_from.end() && reader.info(whole->second).root == whole->second &&
        declared != nullptr && declared->shape.size() == 1) {
      reader.absorb(value);
      value = whole->second;
    }
    const ir::ValueInfo& given = reader.info(value);
    const Type& type = parameters.emplace_back(declared != nullptr ? *declared : given.type);
    if (type.dtype != given.type.dtype || type.is_scalar() != given.type.is_scalar() ||
        type.elements() != given.type.elements())
      op.refuse(Kind::signature,
                "argument {} of kernel '{:.60}' is declared {}, and this call passes {}", i + 1,
                symbol, type_text(type), type_text(given.type));
    if (!given.is_contiguous())
      op.refuse(Kind::signature, "argument {} of kernel '{:.60}' is a view with gaps", i + 1,
                symbol);
    call.arguments.push_back(value);
  }
  call.kernel = kernel_for(reader, op, symbol, function, parameters);
  reader.emit(std::move(call));
  reader.bind(op, {});
}

}  // namespace

std::vector<Meaning> read_arguments(BodyReader& reader, Statement& op, const Function& function) {
  std::vector<Meaning> arguments;
  op.group("(").each([&](Cursor& at) { arguments.push_back(reader.names.read(at)); });
  if (arguments.size() != function.parameters.size())
    op.refuse(Kind::signature, "what this calls takes {}, and is given {}",
              counted(std::ssize(function.parameters), "argument"), arguments.size());
  return arguments;
}

void bind_arguments(BodyReader& reader, const Statement& op, const Function& function,
                    const std::vector<Meaning>& arguments) {
  op.source().charge(op.token(), function.body->rest().last - function.body->rest().first);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    reader.names.bind(function.parameters[i].name, {arguments[i]}, function.parameters[i].start);
}

void read_func(BodyReader& reader, Statement& op) {
  if (op.name != "func.call" && op.name != "call") op.refuse_unknown();
  const std::string symbol = Cursor(op).symbol();
  Function& function = Context::find(reader.context.functions, op, "function");
  const std::vector<Meaning> arguments = read_arguments(reader, op, function);
  op.read_attributes();
  op.skip_types();
  op.expect("->");
  op.types();
  if (!function.body) return call_kernel(reader, op, symbol, function, arguments);
  std::vector<Meaning> results;
  reader.inlined(op, true, [&] {
    bind_arguments(reader, op, function, arguments);
    results = read_blocks(reader, *function.body, op);
  });
  reader.names.bind_results(op, std::move(results));
}

}  // namespace ironsand::mlir::reading
