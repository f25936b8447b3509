// This reads chains of descriptors, in a tile's DMA and in the tasks of a sequence. Each block of
// the text holds one descriptor with its locks, and names the block that comes next.

#include "design/dialect.hpp"
#include "mlir/read/body.hpp"
#include "mlir/read/declarations.hpp"

namespace ironsand::mlir::reading {
namespace {

using ChainBlock = dialect::Block<ir::Descriptor>;

/// Reads `offset = 0 len = 64 sizes = [...] strides = [...] pad [...]`, of which each may be left
/// out.
void read_named_pattern(BodyReader& reader, Cursor& at, ir::Descriptor& descriptor,
                        std::optional<ir::Extent>& length) {
  if (at.accept_key("offset")) descriptor.offset = reader.extent(at);
  if (at.accept_key("len")) length = reader.extent(at);
  const Cursor start = at;
  const auto sizes =
      at.accept_key("sizes") ? reader.extents(at.group("[")) : std::vector<ir::Extent>();
  const auto strides =
      at.accept_key("strides") ? reader.extents(at.group("[")) : std::vector<ir::Extent>();
  if (sizes.size() != strides.size())
    start.fail(Kind::invalid, "this has {} and {}", counted(std::ssize(sizes), "size"),
               counted(std::ssize(strides), "stride"));
  for (std::size_t i = 0; i < sizes.size(); ++i) descriptor.dims.push_back({sizes[i], strides[i]});
  if (at.accept("pad")) descriptor.padding = read_padding(at);
}

/// Reads the older `, 0, 64, [<size = ...>], [<const_pad_before = ...>]`.
void read_listed_pattern(Cursor& at, ir::Descriptor& descriptor,
                         std::optional<ir::Extent>& length) {
  for (int numbers = 0, lists = 0; at.accept(",");) {
    if (at.is("[") && lists++ == 0) {
      for (const Dim& dim : read_dims(at)) descriptor.dims.push_back({{dim.size}, {dim.stride}});
    } else if (at.is("[")) {
      descriptor.padding = read_padding(at);
    } else if (at.accept_key("pad_value")) {
      if (at.integer() != 0)
        at.fail(Kind::unsupported, "a pad value on a descriptor; give it to dma_start");
    } else if (numbers == 2) {
      at.fail_expecting("a list of dimensions");
    } else {
      (numbers++ == 0 ? descriptor.offset : length.emplace()) = {at.integer()};
    }
  }
}

ir::Descriptor read_descriptor(BodyReader& reader, Statement& op) {
  ir::Descriptor descriptor{.where = op.where};
  Cursor at = op.group("(");
  const Type memory = read_memory(reader, at, descriptor);
  const ir::Extent start = std::exchange(descriptor.offset, {});
  at.expect(":");
  at.any_type();
  std::optional<ir::Extent> length;
  if (at.is(",")) {
    read_listed_pattern(at, descriptor, length);
  } else {
    read_named_pattern(reader, at, descriptor, length);
  }
  at.finish();
  op.read_attributes();
  if (auto given = op.attribute("offset")) descriptor.offset = {given->typed_integer()};
  if (auto given = op.attribute("len")) length = {given->typed_integer()};
  if (auto given = op.attribute("packet")) descriptor.packet = read_packet(*given);
  if (auto given = op.attribute("iteration")) {
    const auto numbers = read_fields(*given, {"size", "stride", "current"});
    descriptor.iteration = {numbers[0], numbers[1], numbers[2]};
  }
  descriptor.number = op.small_attribute("bd_id");
  descriptor.burst_bytes = op.small_attribute("burst_length").value_or(0);
  descriptor.offset_parameter = reader.context.offset_parameter(op);
  // This only repeats what `next_bd` says.
  op.attribute("next_bd_id");
  const std::int64_t skipped =
      std::clamp<std::int64_t>(descriptor.offset.constant, 0, memory.elements());
  descriptor.length =
      length.value_or(ir::Extent{memory.elements() - (descriptor.dims.empty() ? skipped : 0)});
  descriptor.offset = reader.combine(BinaryOp::add, start, descriptor.offset, op);
  return descriptor;
}

class ChainReader {
 public:
  struct Start {
    Direction direction;
    int channel, first_block;
    ir::Chain settings;
    Location where;
  };

  ChainReader(BodyReader& reader, const Cursor& region, const Statement& owner) : reader_(reader) {
    std::vector<TextBlock> written = blocks_of(region);
    blocks_.resize(written.size());
    for (int i = 0; i < std::ssize(written); ++i) {
      if (!positions_.emplace(written[i].label, i).second)
        owner.refuse(Kind::invalid, "two blocks of this {} are called {:.60}", owner.name,
                     written[i].label);
    }
    for (int i = 0; i < std::ssize(written); ++i)
      read_block(i, written[i].statements, /*can_start=*/true);
  }

  std::vector<ir::Descriptor> chain(int first, const Statement& owner) const {
    owner.source().charge(owner.token(), 8 * std::ssize(blocks_));
    return dialect::chain_from(blocks_, first);
  }

  std::vector<Start> starts;

 private:
  int read_label(Cursor& at) const {
    const auto found = positions_.find(at.peek());
    if (!at.is(TokenKind::label) || found == positions_.end())
      at.fail_expecting("the label of a block of this region");
    at.skip();
    return found->second;
  }

  void read_block(int position, std::vector<Statement>& statements, bool can_start) {
    for (Statement& op : statements) {
      if (can_start && (op.name == "aie.dma_start" || op.name == "aie.dma")) {
        read_start(op);
      } else if (op.name == "aie.buffer" || op.name == "aie.lock") {
        read_declaration(reader_.context, op);
      } else if (!read_part(blocks_[position], op)) {
        if (!op.name.starts_with("arith.")) op.refuse_unknown();
        reader_.read(op);
      }
      op.finish();
    }
    const ChainBlock& block = blocks_[position];
    if (!block.descriptor && (block.acquire || block.release))
      statements.front().refuse(Kind::invalid, "this block uses a lock, and has no dma_bd");
  }

  bool read_part(ChainBlock& block, Statement& op) {
    if (op.name == "aie.dma_bd") {
      if (block.descriptor)
        op.refuse(Kind::invalid,
                  "a block holds one dma_bd; put each in its own, and join them with next_bd");
      block.descriptor = read_descriptor(reader_, op);
    } else if (op.name == "aie.use_lock") {
      const ir::UseLock use = read_use_lock(reader_, op);
      const bool releases = use.action == LockAction::release;
      std::optional<ir::LockUse>& slot = releases ? block.release : block.acquire;
      if (slot)
        op.refuse(Kind::invalid, "a descriptor has at most one {}",
                  releases ? "release" : "acquire");
      slot = {use.lock, use.amount, use.action == LockAction::acquire_exact};
      reader_.context.bare_locks.erase(use.lock);
      reader_.design.locks[use.lock].role = ir::Lock::Role::plain;
    } else if (op.name == "aie.dma_bd_packet") {
      Cursor at = op.group("(");
      block.packet.emplace().type = at.small();
      at.expect(",");
      block.packet->id = at.small();
      at.finish();
    } else if (op.name == "aie.next_bd") {
      block.next = read_label(op);
    } else {
      return op.name == "aie.end";
    }
    return true;
  }

  void read_start(Statement& op) {
    Cursor at = op.group("(");
    Start start{read_direction(at), 0, static_cast<int>(blocks_.size()), {}, op.where};
    at.expect(",");
    start.channel = at.small();
    std::int64_t repeats = 0;
    if (op.name == "aie.dma_start") {
      at.expect(",");
      start.first_block = read_label(at);
      at.expect(",");
      read_label(at);
      if (at.accept(",") && at.accept_key("repeat_count")) repeats = at.small();
    }
    at.finish();
    op.read_attributes();
    if (const auto given = op.small_attribute("repeat_count")) repeats = *given;
    start.settings.runs = {repeats + 1};
    if (auto given = op.attribute("pad_value")) start.settings.pad_word = given->typed_word();
    if (op.name == "aie.dma") read_listed_blocks(op, start.first_block);
    reader_.names.bind_results(op, {Meaning()});
    starts.push_back(std::move(start));
  }

  /// `aie.dma` lists its descriptors, each in a region of its own.
  void read_listed_blocks(Statement& op, int first) {
    op.attribute("sym_name");
    op.group("[").each([&](Cursor& at) {
      const auto position = static_cast<int>(blocks_.size());
      blocks_.push_back({.next = position + 1});
      const Names::Scope scope(reader_.names);
      TextBlock block = block_of(at.group("{"));
      read_block(position, block.statements, /*can_start=*/false);
    });
    if (std::ssize(blocks_) == first)
      op.refuse(Kind::invalid, "a chain needs at least one descriptor");
    blocks_.back().next = op.flag("loop", true) ? std::optional(first) : std::nullopt;
  }

  BodyReader& reader_;
  std::vector<ChainBlock> blocks_;
  std::unordered_map<std::string_view, int> positions_;
};

}  // namespace

Type read_memory(BodyReader& reader, Cursor& at, ir::Descriptor& descriptor) {
  const Cursor start = at;
  const Meaning meaning = reader.names.read(at);
  if (const auto* buffer = std::get_if<BufferName>(&meaning)) {
    descriptor.buffer = buffer->id;
    return reader.design.buffers[buffer->id].type;
  }
  if (const auto* part = std::get_if<HostPart>(&meaning)) {
    descriptor.host = part->parameter;
    descriptor.offset = {part->first_element};
    return part->type;
  }
  if (std::holds_alternative<HostView>(meaning))
    start.fail(Kind::unsupported, "a memref.view of host memory anywhere but in aiex.run");
  const auto* value = std::get_if<ValueName>(&meaning);
  if (value == nullptr || reader.info(value->id).type.is_scalar())
    start.fail_expecting("a buffer or a host array");
  descriptor.host = value->id;
  return reader.info(value->id).type;
}

void read_dmas(Context& context, ir::TileId tile, Statement& op) {
  const Names::Scope scope(context.names);
  BodyReader reader(context, ir::none, op.where);
  const ChainReader chains(reader, op.group("{"), op);
  for (const ChainReader::Start& start : chains.starts) {
    ir::Dma dma{{tile, start.direction, start.channel}, start.settings, start.where};
    dma.chain.descriptors = chains.chain(start.first_block, op);
    if (!dma.chain.descriptors.empty()) context.design.dmas.push_back(std::move(dma));
  }
}

std::vector<ir::Descriptor> read_task_chain(BodyReader& reader, const Cursor& region,
                                            const Statement& owner) {
  constexpr std::size_t rank = 4;
  const Names::Scope scope(reader.names);
  const ChainReader chains(reader, region, owner);
  std::vector<ir::Descriptor> chain = chains.chain(0, owner);
  if (!chains.starts.empty())
    owner.refuse(Kind::invalid, "a task holds descriptors, and starts no channel itself");
  if (chain.empty()) owner.refuse(Kind::invalid, "a chain needs at least one descriptor");
  for (ir::Descriptor& descriptor : chain) {
    std::vector<ir::Level>& dims = descriptor.dims;
    if (dims.size() > rank)
      owner.refuse(Kind::descriptor, "a transfer has at most {} dimensions, and this has {}", rank,
                   dims.size());
    if (!dims.empty()) dims.insert(dims.begin(), rank - dims.size(), {{1}, {0}});
  }
  return chain;
}

}  // namespace ironsand::mlir::reading
