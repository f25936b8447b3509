// A fold: the consumer's code runs inside its producer's cores, and the edge is one buffer in each.

#include <algorithm>

#include "core/fail.hpp"
#include "design/operands.hpp"
#include "graph/fusion/edges.hpp"
#include "graph/fusion/renumber.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand::fusion {
namespace {

[[noreturn]] void refuse_fold(const EdgeLanes& edge, std::string_view reason) {
  reject(Location::unknown(), "{} cannot stay inside its cores: {}", edge.name, reason);
}

/// The position of the worker at the other end of a shim's fifo, and that end.
std::pair<std::size_t, ir::EndId> worker_across(const ir::Design& design, ir::EndId shim,
                                                const EdgeLanes& edge) {
  const ir::Fifo& fifo = design.fifo_of(shim);
  const ir::EndId end = fifo.ends[fifo.ends.front() == shim ? 1 : 0];
  const ir::Core* core = design.core_on(design.ends[end].tile);
  if (fifo.ends.size() != 2 || core == nullptr || design.ends[end].link != ir::none ||
      !design.ends[end].dims.empty() || fifo.options.repeat_count) {
    refuse_fold(edge, "a lane does not go straight between a shim and one core");
  }
  return {core - design.cores.data(), end};
}

bool uses_end(const ir::Op& op, ir::EndId end) {
  const auto* acquire = op.as<ir::Acquire>();
  const auto* release = op.as<ir::Release>();
  return (acquire != nullptr && acquire->end == end) || (release != nullptr && release->end == end);
}

/// One pass of a worker that does the same to each object of `input`, and nothing else.
ir::Body one_pass_of(const ir::Body& body, ir::EndId input, const EdgeLanes& edge) {
  const auto only_names = [](const ir::Op& op) {
    return op.as<ir::Constant>() || op.as<ir::BufferRef>() || op.as<ir::Cast>();
  };
  const auto* loop = body.block.empty() ? nullptr : body.block.back().as<ir::For>();
  if (loop == nullptr || !ir::is_endless(*loop, body) || !loop->carried.empty() ||
      !std::all_of(body.block.begin(), body.block.end() - 1, only_names)) {
    refuse_fold(edge, "its reader is not one endless loop");
  }
  const auto is_of_input = [&](const ir::Op& op) { return uses_end(op, input); };
  int uses = 0;
  bool counts_passes = false;
  ir::walk(loop->body, [&](const ir::Op& op) {
    uses += is_of_input(op) ? 1 : 0;
    counts_passes |= std::ranges::count(ir::operands_of(op), loop->index) > 0;
  });
  if (uses != 2 || std::ranges::count_if(loop->body, is_of_input) != 2 || counts_passes) {
    refuse_fold(edge, "its reader does not take one object in each pass of its loop");
  }
  ir::Body pass{.values = body.values, .block = {body.block.begin(), body.block.end() - 1}};
  pass.block.insert(pass.block.end(), loop->body.begin(), loop->body.end());
  return pass;
}

/// Puts `buffer` in the place of the objects of `end`, and `after` in the place of each release.
void replace_end(ir::Block& block, ir::Body& body, ir::EndId end, ir::BufferId buffer,
                 const ir::Body& after, const EdgeLanes& edge) {
  ir::Block changed;
  for (ir::Op& op : block) {
    if (auto* loop = op.as<ir::For>()) replace_end(loop->body, body, end, buffer, after, edge);
    if (auto* branch = op.as<ir::If>()) {
      replace_end(branch->then, body, end, buffer, after, edge);
      replace_end(branch->otherwise, body, end, buffer, after, edge);
    }
    const auto* acquire = op.as<ir::Acquire>();
    if (!uses_end(op, end)) {
      changed.push_back(std::move(op));
    } else if (acquire != nullptr ? acquire->results.size() != 1
                                  : op.as<ir::Release>()->count != 1) {
      refuse_fold(edge, "a worker holds several of its objects at once");
    } else if (acquire != nullptr) {
      changed.push_back({ir::BufferRef{acquire->results.front(), buffer}, op.where});
    } else {
      std::ranges::move(import_code(body, after), std::back_inserter(changed));
    }
  }
  block = std::move(changed);
  for (ir::ValueInfo& value : body.values) {
    if (value.end != end) continue;
    value.end = ir::none;
    value.buffer = buffer;
  }
}

void move_tile_contents(ir::Design& design, ir::TileId from, ir::TileId to) {
  const auto move = [&](ir::TileId& tile) { tile = tile == from ? to : tile; };
  for (ir::FifoEnd& end : design.ends) move(end.tile);
  for (ir::Buffer& buffer : design.buffers) move(buffer.tile);
  for (ir::Lock& lock : design.locks) move(lock.tile);
}

}  // namespace

void fold_edge(ir::Design& design, const EdgeLanes& edge) {
  if (edge.read.size() != edge.written.size() || !design.cascades.empty()) {
    refuse_fold(edge, fmt::format("it is written in {} and read in {}",
                                  counted(std::ssize(edge.written), "lane"), edge.read.size()));
  }
  for (const Lane& read : edge.read) {
    const Lane* written = twin_of(design, read, edge);
    if (written == nullptr || design.fifo_of(written->end).ends.empty()) {
      refuse_fold(edge, "its two sides do not visit the same elements in the same objects");
    }
    const auto [host_position, output] = worker_across(design, written->end, edge);
    const auto [guest_position, input] = worker_across(design, read.end, edge);
    ir::Core& host = design.cores[host_position];
    const ir::Core& guest = design.cores[guest_position];
    ir::Fifo& fifo = design.fifos[design.ends[output].fifo];

    const auto buffer = static_cast<ir::BufferId>(design.buffers.size());
    design.buffers.push_back({fifo.name(), host.tile, fifo.type, fifo.where});
    ir::Body pass = one_pass_of(guest.body, input, edge);
    replace_end(pass.block, pass, input, buffer, {}, edge);
    replace_end(host.body.block, host.body, output, buffer, pass, edge);
    host.stack_bytes = std::max(host.stack_bytes, guest.stack_bytes);
    if (host.stack_bytes) {
      host.stack_bytes = std::max<std::int64_t>(*host.stack_bytes, default_stack_bytes);
    }

    fifo.ends.clear();
    design.fifos[design.ends[input].fifo].ends.clear();
    move_tile_contents(design, guest.tile, host.tile);
    design.cores.erase(design.cores.begin() + static_cast<std::ptrdiff_t>(guest_position));
  }
}

}  // namespace ironsand::fusion
