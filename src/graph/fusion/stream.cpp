// Stream fusion: a consumer's cores read the fifos that its producer's cores write.

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "graph/fusion/edges.hpp"

namespace ironsand::fusion {

void hand_over(ir::Design& design, ir::FifoId from, ir::EndId to) {
  ir::Fifo& fed = design.fifos[design.ends[to].fifo];
  design.fifos[from].options.exact_depths |= fed.options.exact_depths;
  for (const ir::EndId end : std::exchange(fed.ends, {})) {
    if (end == to) continue;
    design.ends[end].fifo = from;
    design.fifos[from].ends.push_back(end);
  }
}

void stop_draining(ir::Design& design, ir::EndId drain) {
  std::erase(design.fifos[design.ends[drain].fifo].ends, drain);
}

const Lane* twin_of(const ir::Design& design, const Lane& read, const EdgeLanes& edge) {
  const ir::Fifo& fed = design.fifo_of(read.end);
  const auto twin = std::ranges::find_if(edge.written, [&](const Lane& written) {
    const ir::Fifo& drained = design.fifo_of(written.end);
    return written.goes_like(read) && drained.type == fed.type;
  });
  return twin != edge.written.end() ? &*twin : nullptr;
}

void stream_edge(ir::Design& design, const EdgeLanes& edge) {
  std::set<ir::EndId> taken;
  for (const Lane& read : edge.read) {
    const Lane* twin = twin_of(design, read, edge);
    if (twin == nullptr) {
      reject(Location::unknown(),
             "{} is written in {} of {} and read in {} of {}, which do not visit the same elements "
             "in the same objects",
             edge.name, counted(std::ssize(edge.written), "lane"),
             design.fifo_of(edge.written.front().end).type.text(),
             counted(std::ssize(edge.read), "lane"), design.fifo_of(read.end).type.text());
    }
    hand_over(design, design.ends[twin->end].fifo, read.end);
    taken.insert(twin->end);
  }
  if (taken.size() != edge.written.size()) {
    reject(Location::unknown(), "nothing reads a lane of {}", edge.name);
  }
  for (const ir::EndId drain : taken) stop_draining(design, drain);
}

}  // namespace ironsand::fusion
