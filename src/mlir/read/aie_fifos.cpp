// This reads object fifos and their links.

#include "mlir/read/declarations.hpp"

namespace ironsand::mlir::reading {
namespace {

void read_end(Context& context, Cursor& at, ir::Fifo& fifo) {
  const bool is_producer = fifo.ends.empty();
  ir::FifoEnd end{.fifo = static_cast<ir::FifoId>(context.design.fifos.size()),
                  .is_producer = is_producer,
                  .tile = context.names.tile(at),
                  .where = fifo.where};
  if (at.accept(is_producer ? "dimensionsToStream" : "dimensionsFromStream") ||
      at.accept(is_producer ? "toStream" : "fromStream"))
    end.dims = read_dims(at);
  if (is_producer) fifo.options.to_stream = end.dims;
  fifo.ends.push_back(static_cast<ir::EndId>(context.design.ends.size()));
  context.design.ends.push_back(std::move(end));
}

void read_depths(Context& context, Cursor& at, ir::Fifo& fifo) {
  const Cursor start = at;
  std::vector<int> depths;
  fifo.options.exact_depths = at.is("[");
  if (fifo.options.exact_depths) {
    at.group("[").each([&](Cursor& item) { depths.push_back(item.typed_small()); });
  } else {
    depths.assign(fifo.ends.size(), at.typed_small());
  }
  if (depths.size() != fifo.ends.size())
    start.fail(Kind::invalid, "this fifo has {}, and needs a depth for each",
               counted(std::ssize(fifo.ends), "end"));
  for (std::size_t i = 0; i < depths.size(); ++i)
    context.design.ends[fifo.ends[i]].depth = depths[i];
  fifo.options.depth = depths.front();
}

Type read_object_type(Cursor& at) {
  auto alias = at.accept_alias();
  Cursor& written = alias ? *alias : at;
  written.expect("!aie.objectfifo");
  written.expect("<");
  Type type = written.array_type();
  written.expect(">");
  return type;
}

void read_fifo_attributes(Context& context, Statement& op, ir::Fifo& fifo) {
  FifoOptions& options = fifo.options;
  if (op.flag("plio")) op.refuse(Kind::unsupported, "plio, which an NPU does not have");
  options.via_dma = op.flag("via_DMA");
  options.synchronized = !op.flag("disable_synchronization");
  options.repeat_count = op.small_attribute("repeat_count");
  fifo.iteration_count = op.small_attribute("iter_count");
  if (auto given = op.attribute("padDimensions")) options.padding = read_padding(*given);
  if (auto given = op.attribute("padValue")) fifo.raw_pad_word = given->typed_word();
  if (const auto which = op.small_attribute("aie_stream")) {
    if (*which < 0 || *which > 2)
      op.refuse(Kind::invalid, "aie_stream is 0, 1 or 2, not {}", *which);
    options.stream_ends = static_cast<StreamEnds>(*which + 1);
  }
  options.stream_port = op.small_attribute("aie_stream_port").value_or(0);
  context.design.ends[fifo.producer()].channel = op.small_attribute("prod_dma_channel");
  if (auto given = op.attribute("cons_dma_channels")) {
    const std::vector<int> channels = read_dense_array(*given);
    if (channels.size() != fifo.ends.size() - 1)
      op.refuse(Kind::invalid, "cons_dma_channels needs a channel for each consumer");
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (channels[i] >= 0) context.design.ends[fifo.ends[i + 1]].channel = channels[i];
    }
  }
}

std::vector<ir::FifoId> read_fifo_list(Context& context, Statement& op) {
  std::vector<ir::FifoId> fifos;
  op.group("[").each(
      [&](Cursor& at) { fifos.push_back(Context::find(context.fifos, at, "fifo")); });
  return fifos;
}

}  // namespace

void read_fifo(Context& context, Statement& op) {
  ir::Fifo fifo{{}, {.name = op.symbol()}, ir::none, {}, {}, op.where};
  Cursor at = op.group("(");
  read_end(context, at, fifo);
  at.expect(",");
  at.group("{").each([&](Cursor& item) { read_end(context, item, fifo); });
  at.expect(",");
  read_depths(context, at, fifo);
  at.finish();
  op.read_attributes();
  read_fifo_attributes(context, op, fifo);
  op.expect(":");
  fifo.type = read_object_type(op);
  if (op.accept("->")) fifo.options.consumer_type = read_object_type(op);
  if (op.accept("=")) {
    op.group("[").each([&](Cursor& item) {
      fifo.options.initial_values.push_back(item.dense(fifo.type));
      if (item.accept(":")) item.any_type();
    });
  }
  Context::declare(context.fifos, fifo.name(), static_cast<ir::FifoId>(context.design.fifos.size()),
                   op);
  context.design.fifos.push_back(std::move(fifo));
}

void read_link(Context& context, Statement& op) {
  ir::Design& design = context.design;
  const std::vector<ir::FifoId> sources = read_fifo_list(context, op);
  op.expect("->");
  const std::vector<ir::FifoId> targets = read_fifo_list(context, op);
  if (std::min(sources.size(), targets.size()) != 1)
    op.refuse(Kind::invalid, "a link has one source or one target, and at least one of each");
  ir::Link link{{}, {}, {}, design.ends[design.fifos[targets.front()].producer()].tile, op.where};
  const auto take_end = [&](ir::FifoId fifo, bool is_producer) {
    const auto end = context.end_on(fifo, is_producer, link.tile, op);
    if (!end)
      op.refuse(Kind::invalid, "'{:.60}' has no free end on the tile of this link",
                design.fifos[fifo].name());
    design.ends[*end].link = static_cast<int>(design.links.size());
    return *end;
  };
  for (const ir::FifoId fifo : sources) link.sources.push_back(take_end(fifo, false));
  for (const ir::FifoId fifo : targets) link.targets.push_back(take_end(fifo, true));

  // A join's offsets come first, and a split's second.
  const bool joins = sources.size() > 1;
  Cursor at = op.group("(");
  for (const bool is_used : {joins, !joins}) {
    if (at.is_done()) break;
    at.group("[").each([&](Cursor& item) {
      const std::int64_t offset = item.typed_integer();
      if (is_used) link.offsets.push_back(offset);
    });
  }
  at.finish();
  // Older text gives none, and the branches lie one after another.
  if (const auto& branches = joins ? link.sources : link.targets;
      link.offsets.empty() && branches.size() > 1) {
    std::int64_t next = 0;
    for (const ir::EndId branch : branches) {
      link.offsets.push_back(next);
      next = std::min(next + design.type_of(branch).elements(), max_elements);
    }
  }
  design.links.push_back(std::move(link));
}

void read_delegate(Context& context, Statement& op) {
  const ir::FifoId fifo = Context::find(context.fifos, op, "fifo");
  context.design.fifos[fifo].delegate = read_owner(context, op);
}

}  // namespace ironsand::mlir::reading
