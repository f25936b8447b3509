// A design file is one line, "ironsand-design VERSION CHECKSUM", then the IR as JSON. Each node is
// an array of its fields in the order below, and a variant is [position, node]. To keep old files
// loading, only ever append a field, an enumerator or an alternative.

#include "ironsand/design/file.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "design/design_bytes.hpp"
#include "design/ir_checks.hpp"
#include "design/module.hpp"
#include "design/verify_ir.hpp"
#include "os/files.hpp"

namespace ironsand {
namespace {

using Json = nlohmann::json;

constexpr std::string_view archive_magic = "ironsand-design";
constexpr int archive_version = 1;
constexpr std::uintmax_t max_archive_bytes = 1 << 30;

#define IRONSAND_FIELDS(Node, ...) \
  auto fields(Node& n) { return std::tie(__VA_ARGS__); }

IRONSAND_FIELDS(Type, n.dtype, n.shape)
IRONSAND_FIELDS(Dim, n.size, n.stride)
IRONSAND_FIELDS(Pad, n.before, n.after)
IRONSAND_FIELDS(Packet, n.id, n.type)
IRONSAND_FIELDS(Iteration, n.size, n.stride, n.current)
IRONSAND_FIELDS(KernelSource, n.file, n.text, n.object_file, n.include_dirs, n.flags,
                n.symbol_prefix)
IRONSAND_FIELDS(FifoOptions, n.name, n.depth, n.padding, n.pad_value, n.repeat_count,
                n.initial_values, n.consumer_type, n.exact_depths, n.via_dma, n.synchronized,
                n.stream_ends, n.stream_port)
IRONSAND_FIELDS(ir::Extent, n.constant, n.value)
IRONSAND_FIELDS(ir::Level, n.size, n.stride)
IRONSAND_FIELDS(ir::Channel, n.tile, n.direction, n.index)
IRONSAND_FIELDS(ir::LockUse, n.lock, n.amount, n.exact)
IRONSAND_FIELDS(ir::Descriptor, n.buffer, n.host, n.offset, n.length, n.dims, n.padding,
                n.iteration, n.packet, n.acquire, n.release, n.next, n.where, n.number,
                n.burst_bytes, n.offset_parameter)
IRONSAND_FIELDS(ir::Chain, n.descriptors, n.runs, n.pad_word)
IRONSAND_FIELDS(ir::TaskTarget, n.end, n.name, n.channel)
IRONSAND_FIELDS(ir::Constant, n.result, n.value)
IRONSAND_FIELDS(ir::Binary, n.result, n.op, n.left, n.right)
IRONSAND_FIELDS(ir::Cast, n.result, n.source)
IRONSAND_FIELDS(ir::Select, n.result, n.condition, n.if_true, n.if_false)
IRONSAND_FIELDS(ir::BufferRef, n.result, n.buffer)
IRONSAND_FIELDS(ir::View, n.result, n.source, n.offsets)
IRONSAND_FIELDS(ir::Load, n.result, n.array, n.indices)
IRONSAND_FIELDS(ir::Store, n.value, n.array, n.indices)
IRONSAND_FIELDS(ir::Copy, n.source, n.target)
IRONSAND_FIELDS(ir::Call, n.kernel, n.arguments)
IRONSAND_FIELDS(ir::For, n.index, n.start, n.stop, n.step, n.initial, n.carried, n.yielded,
                n.results, n.body, n.endless, n.proceeds)
IRONSAND_FIELDS(ir::If, n.condition, n.then, n.otherwise, n.results, n.then_yielded, n.else_yielded)
IRONSAND_FIELDS(ir::Acquire, n.end, n.results)
IRONSAND_FIELDS(ir::Release, n.end, n.count)
IRONSAND_FIELDS(ir::UseLock, n.lock, n.action, n.amount)
IRONSAND_FIELDS(ir::WriteParameter, n.buffer, n.index, n.value)
IRONSAND_FIELDS(ir::SetLock, n.lock, n.value)
IRONSAND_FIELDS(ir::ConfigureTask, n.result, n.target, n.chain, n.issue_token, n.is_memcpy)
IRONSAND_FIELDS(ir::StartTask, n.task)
IRONSAND_FIELDS(ir::AwaitTask, n.task)
IRONSAND_FIELDS(ir::FreeTask, n.task)
IRONSAND_FIELDS(ir::AwaitToken, n.target)
IRONSAND_FIELDS(ir::Unary, n.result, n.op, n.source)
IRONSAND_FIELDS(ir::Reinterpret, n.result, n.source, n.byte_offset)
IRONSAND_FIELDS(ir::RegisterAddress, n.column, n.row, n.offset, n.buffer)
IRONSAND_FIELDS(ir::WriteRegister, n.at, n.value, n.mask)
IRONSAND_FIELDS(ir::WriteBlock, n.at, n.words)
IRONSAND_FIELDS(ir::PatchAddress, n.at, n.argument, n.offset)
IRONSAND_FIELDS(ir::PushQueue, n.column, n.row, n.direction, n.channel, n.descriptor, n.repeats,
                n.issue_token)
IRONSAND_FIELDS(ir::LoadDevice, n.name, n.always)
IRONSAND_FIELDS(ir::ReadScratchpad, n.result, n.parameter)
auto fields(ir::SyncScratchpad& /*n*/) { return std::tie(); }
IRONSAND_FIELDS(ir::CreateScratchpad, n.bytes)
IRONSAND_FIELDS(ir::UpdateFromScratchpad, n.at, n.word, n.function, n.operand)
IRONSAND_FIELDS(ir::RunSequence::Argument, n.value, n.byte_offset, n.type)
IRONSAND_FIELDS(ir::RunSequence, n.device, n.sequence, n.arguments)
IRONSAND_FIELDS(ir::Require, n.condition, n.message)
IRONSAND_FIELDS(ir::ControlPacket, n.at, n.operation, n.stream, n.length, n.words)
IRONSAND_FIELDS(ir::Print, n.texts, n.values, n.asserted)
IRONSAND_FIELDS(ir::Op, n.what, n.where)
IRONSAND_FIELDS(ir::ValueInfo, n.type, n.strides, n.buffer, n.end, n.root, n.constant)
IRONSAND_FIELDS(ir::Body, n.values, n.parameter_count, n.block, n.starts_with_sync)
IRONSAND_FIELDS(ir::Tile, n.kind, n.column, n.row, n.where, n.allocation, n.controller)
IRONSAND_FIELDS(ir::Buffer, n.name, n.tile, n.type, n.where, n.initial_value, n.is_parameter,
                n.address, n.bank)
IRONSAND_FIELDS(ir::Lock, n.name, n.tile, n.where, n.initial_value, n.id, n.role)
IRONSAND_FIELDS(ir::FifoEnd, n.fifo, n.is_producer, n.tile, n.depth, n.dims, n.channel, n.link,
                n.where)
IRONSAND_FIELDS(ir::Fifo, n.type, n.options, n.delegate, n.iteration_count, n.ends, n.where,
                n.raw_pad_word)
IRONSAND_FIELDS(ir::Link, n.sources, n.targets, n.offsets, n.tile, n.where)
IRONSAND_FIELDS(ir::Core, n.name, n.tile, n.stack_bytes, n.body, n.where)
IRONSAND_FIELDS(ir::Port, n.tile, n.kind, n.channel)
IRONSAND_FIELDS(ir::Flow, n.source, n.targets, n.where, n.packet_id, n.keep_header, n.has_priority)
IRONSAND_FIELDS(ir::SwitchPort, n.tile, n.bundle, n.channel)
IRONSAND_FIELDS(ir::ControlFlow, n.source, n.targets, n.where, n.packet_id, n.keep_header,
                n.has_priority)
IRONSAND_FIELDS(ir::Switch::Port, n.bundle, n.channel)
IRONSAND_FIELDS(ir::Switch::Connection, n.source, n.target, n.where)
IRONSAND_FIELDS(ir::Switch::Choice, n.arbiter, n.selection)
IRONSAND_FIELDS(ir::Switch::Rule, n.source, n.mask, n.value, n.choice, n.where)
IRONSAND_FIELDS(ir::Switch::Output, n.target, n.choices, n.keep_header, n.where)
IRONSAND_FIELDS(ir::Switch, n.tile, n.is_multiplexer, n.where, n.connections, n.rules, n.outputs)
IRONSAND_FIELDS(ir::ScratchpadParameter, n.name, n.dtype, n.where, n.is_offset)
IRONSAND_FIELDS(ir::Sequence, n.name, n.body, n.where)
IRONSAND_FIELDS(ir::Configuration, n.design, n.sequences)
IRONSAND_FIELDS(ir::Dma, n.channel, n.chain, n.where)
IRONSAND_FIELDS(ir::ShimPort, n.name, n.channel, n.where)
IRONSAND_FIELDS(ir::Cascade, n.source, n.target, n.where)
IRONSAND_FIELDS(WatchedPort, n.bundle, n.channel, n.direction)
IRONSAND_FIELDS(TraceEvent, n.name, n.port)
IRONSAND_FIELDS(ir::TraceUnit, n.tile, n.module, n.events)
IRONSAND_FIELDS(ir::TraceRequest, n.bytes, n.egress_column, n.reuse_output_buffer, n.units)
IRONSAND_FIELDS(ir::Design, n.device, n.name, n.where, n.cores_per_column, n.tiles, n.buffers,
                n.locks, n.kernels, n.cores, n.cascades, n.fifos, n.ends, n.links, n.flows, n.dmas,
                n.shim_ports, n.sequence, n.sequence_where, n.trace, n.control_flows, n.switches,
                n.scratchpad, n.module)
#undef IRONSAND_FIELDS

/// Copies each node to the JSON if `saves`, else from it. One walk serves both, so they cannot
/// differ.
struct Archiver {
  bool saves;
  /// How many blocks are open.
  mutable int depth = 0;
  mutable bool is_in_module = false;

  /// An empty list is stored as null.
  void require_list(const Json& json) const {
    if (!saves && !json.is_array() && !json.is_null())
      reject(Location::unknown(), "a {} stands where a list should", json.type_name());
  }

  template <class Leaf>
  static Leaf leaf_of(const Json& json) {
    if constexpr (std::is_enum_v<Leaf>) {
      return static_cast<Leaf>(leaf_of<std::underlying_type_t<Leaf>>(json));
    } else if constexpr (std::is_same_v<Leaf, bool>) {
      if (json.is_boolean()) return json.get<bool>();
    } else if constexpr (std::is_integral_v<Leaf>) {
      if (json.is_number_unsigned()
              ? std::in_range<Leaf>(json.get<std::uint64_t>())
              : json.is_number_integer() && std::in_range<Leaf>(json.get<std::int64_t>())) {
        return json.get<Leaf>();
      }
    } else if (json.is_string()) {
      return json.get<std::string>();
    }
    reject(Location::unknown(), "a {} does not fit its field", json.type_name());
  }

  template <class... Fields>
  void in_order(Json& json, Fields&... values) const {
    require_list(json);
    [[maybe_unused]] std::size_t position = 0;
    ((saves || position < json.size() ? exchange(json[position++], values) : void()), ...);
  }

  template <class Node>
  void exchange(Json& json, Node& node) const {
    if constexpr (std::is_arithmetic_v<Node> || std::is_enum_v<Node> ||
                  std::is_same_v<Node, std::string>) {
      if (saves)
        json = node;
      else
        node = leaf_of<Node>(json);
    } else {
      std::apply([&](auto&... values) { in_order(json, values...); }, fields(node));
    }
  }

  template <class Item>
  void exchange(Json& json, std::vector<Item>& items) const {
    require_list(json);
    constexpr int nests = std::is_same_v<Item, ir::Op> ? 1 : 0;
    depth += nests;
    if (depth > ir::max_nesting + 1)
      reject(Location::unknown(), "loops and branches are nested more than {} deep",
             ir::max_nesting);
    for (std::size_t i = 0; i < (saves ? items.size() : json.size()); ++i) {
      if constexpr (std::is_same_v<Item, Kernel>) {
        if (!saves) items.emplace_back("unnamed", std::vector<Type>());
      } else if constexpr (std::is_same_v<Item, ir::Configuration>) {
        if (!saves) items.push_back({{Device::npu2(), "", Location::unknown()}});
      } else if (!saves) {
        items.emplace_back();
      }
      exchange(json[i], items[i]);
    }
    depth -= nests;
  }

  template <class Item>
  void exchange(Json& json, std::optional<Item>& item) const {
    if (!saves && !json.is_null()) item.emplace();
    if (item) exchange(json, *item);
  }

  template <class... Items>
  void exchange(Json& json, std::variant<Items...>& item) const {
    std::size_t position = item.index();
    require_list(json);
    exchange(json[0], position);
    if (position >= sizeof...(Items))
      reject(Location::unknown(), "there is no operation {}", position);
    std::size_t candidate = 0;
    if (!saves) ((candidate++ == position ? void(item = Items{}) : void()), ...);
    std::visit([&](auto& node) { exchange(json[1], node); }, item);
  }

  void exchange(Json& json, std::shared_ptr<const ir::Module>& module) const {
    if (saves ? !module : json.is_null()) return;
    if (std::exchange(is_in_module, true))
      reject(Location::unknown(), "a device of a module has a module of its own");
    auto own = saves ? std::make_shared<ir::Module>(*module) : std::make_shared<ir::Module>();
    exchange(json, own->devices);
    module = std::move(own);
    is_in_module = false;
  }

  void exchange(Json& json, Scalar& scalar) const {
    auto bits = std::bit_cast<std::int64_t>(scalar);
    exchange(json, bits);
    scalar = std::bit_cast<Scalar>(bits);
  }

  void exchange(Json& json, Location& where) const {
    std::string file = where.file;
    in_order(json, file, where.line);
    where = Location::at(file, where.line);
  }

  void exchange(Json& json, Device& device) const {
    std::string name = device.name();
    exchange(json, name);
    device = Device::named(name, Location::unknown());
  }

  void exchange(Json& json, Tensor& tensor) const {
    if (saves ? !tensor : json.is_null()) return;
    Type type = tensor.type();
    const auto* data = reinterpret_cast<const std::uint8_t*>(tensor.data());
    std::vector<std::uint8_t> bytes(data, data + tensor.bytes());
    in_order(json, type, bytes);
    if (saves) return;
    if (static_cast<std::size_t>(type.dtype) >= detail::dtype_rows.size() ||
        type.bytes() != std::ssize(bytes))
      reject(Location::unknown(), "a tensor's bytes do not match its type");
    tensor = Tensor::of(bytes).view(0, type, Location::unknown());
  }

  void exchange(Json& json, Kernel& kernel) const {
    std::string symbol = kernel.symbol();
    std::vector<Type> parameters = kernel.parameters();
    KernelSource source = kernel.source();
    Location where = kernel.where();
    if (std::filesystem::exists(source.file)) source.file = std::filesystem::absolute(source.file);
    in_order(json, symbol, parameters, source, where);
    kernel = Kernel(symbol, parameters, source, where);
  }
};

/// FNV-1a. It catches damage that would leave a well-formed design with another meaning.
std::string checksum_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string archive_text(const Design& design) {
  ir::Design copy = design.ir();
  Json json;
  Archiver{true}.exchange(json, copy);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string design_digest(const Design& design) { return checksum_of(archive_text(design)); }

std::string design_bytes(const Design& design) {
  const std::string text = archive_text(design);
  return fmt::format("{} {} {}\n{}", archive_magic, archive_version, checksum_of(text), text);
}

bool is_design_file(std::string_view bytes) { return bytes.starts_with(archive_magic); }

Design parse_design(std::string_view bytes, std::string_view name, Location where) {
  const std::size_t line_end = std::min(bytes.find('\n'), bytes.size());
  std::istringstream line{std::string(bytes.substr(0, std::min<std::size_t>(line_end, 128)))};
  std::string magic, checksum;
  int version = 0;
  line >> magic >> version >> checksum;
  if (magic != archive_magic) refuse_foreign_file(name, where);
  if (version > archive_version)
    reject(where, "{} has format {}, from a newer Ironsand", name, version);
  std::string_view text = bytes.substr(std::min(bytes.find('[', line_end), bytes.size()));
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  Json json = checksum_of(text) == checksum ? Json::parse(text, nullptr, false) : Json();
  if (!json.is_array()) reject(where, "{} is damaged; compile the design again", name);
  auto design = std::make_shared<ir::Design>(ir::Design{Device::npu2(), "", where});
  try {
    Archiver{false}.exchange(json, *design);
    ir::verify_ir(*design);
    if (design->module) ir::verify_module(*design->module);
  } catch (const Error& cause) {
    throw Error({Kind::invalid,
                 where,
                 fmt::format("{} is damaged; compile the design again", name),
                 {{cause.diagnostic().where, cause.diagnostic().message}}});
  }
  return Design(std::move(design));
}

void refuse_foreign_file(std::string_view name, Location where) {
  fail(Kind::unsupported, where,
       "{} is not a design that Ironsand compiled; files built for a device cannot run here", name);
}

std::string read_built_file(const std::filesystem::path& path, Location where) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) reject(where, "cannot read {}: {}", path.string(), error.message());
  if (size > max_archive_bytes) refuse_foreign_file(path.string(), where);
  std::optional<std::string> bytes = os::read_file(path);
  if (!bytes) reject(where, "cannot read {}", path.string());
  return std::move(*bytes);
}

void save_design(const Design& design, const std::filesystem::path& path, Location where) {
  write_file(path, [&](std::ostream& file) { file << design_bytes(design); }, where);
}

Design load_design(const std::filesystem::path& path, Location where) {
  const std::string bytes = read_built_file(path, where);
  // The files of a build hold a design file too, after a header of their own.
  const std::size_t start = bytes.find(fmt::format("{} ", archive_magic));
  if (start == std::string::npos) refuse_foreign_file(path.string(), where);
  const std::string_view rest = std::string_view(bytes).substr(start);
  return parse_design(rest.substr(0, rest.find('\n', rest.find('\n') + 1)), path.string(), where);
}

}  // namespace ironsand
