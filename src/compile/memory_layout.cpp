#include "compile/memory_layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/allocate.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

using Cause = LayoutFault::Cause;

/// The blocks that have a fixed address, lowest first.
std::vector<int> fixed_blocks(const MemoryRequest& request) {
  std::vector<int> ids;
  for (int id = 0; id < std::ssize(request.blocks); ++id) {
    if (request.blocks[id].address) ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](int id) { return request.blocks[id].address; });
  return ids;
}

/// The blocks that the compiler may put anywhere, largest first.
std::vector<int> free_blocks(const MemoryRequest& request, bool honours_banks) {
  std::vector<int> ids;
  for (int id = 0; id < std::ssize(request.blocks); ++id) {
    const MemoryRequest::Block& block = request.blocks[id];
    if (!block.address && !(honours_banks && block.bank)) ids.push_back(id);
  }
  // The device's compiler uses this same unstable sort, so blocks of one size fall as they do
  // there.
  std::ranges::sort(ids, std::greater{}, [&](int id) { return request.blocks[id].bytes; });
  return ids;
}

MemoryLayout with_fixed_addresses(const MemoryRequest& request) {
  MemoryLayout layout;
  layout.addresses.reserve(request.blocks.size());
  for (int id = 0; id < std::ssize(request.blocks); ++id) {
    const auto& [bytes, address, bank] = request.blocks[id];
    layout.addresses.push_back(address.value_or(0));
    if (address && (*address < 0 || *address > request.capacity() - bytes)) {
      layout.fault = {Cause::outside_memory, id};
    }
  }
  return layout;
}

/// Deals the blocks out to the banks in turn. A bank knows only of what starts in it, so a stack or
/// a fixed block that runs on into the next bank is overlooked here, as it is on the device.
std::optional<LayoutFault> spread_over_banks(const MemoryRequest& request,
                                             std::vector<std::int64_t>& addresses) {
  const int banks = memory_banks(request.kind);
  const std::int64_t bank_bytes = request.bank_bytes();
  std::vector<std::int64_t> next(banks);
  for (int bank = 0; bank < banks; ++bank) next[bank] = bank * bank_bytes;
  next[0] = request.stack_bytes;
  for (const int id : fixed_blocks(request)) {
    const auto bank = std::min<std::int64_t>(addresses[id] / bank_bytes, banks - 1);
    next[bank] = addresses[id] + request.blocks[id].bytes;
  }
  const auto put = [&](int id, int bank) {
    const std::int64_t start = round_up(next[bank], buffer_alignment(request.kind));
    if (start + request.blocks[id].bytes > (bank + 1) * bank_bytes) return false;
    addresses[id] = start;
    next[bank] = start + request.blocks[id].bytes;
    return true;
  };
  for (int id = 0; id < std::ssize(request.blocks); ++id) {
    const auto& [bytes, address, bank] = request.blocks[id];
    if (address || !bank) continue;
    if (*bank < 0 || *bank >= banks || !put(id, *bank)) return {{Cause::fits_no_bank, id}};
  }
  int turn = 0;
  for (const int id : free_blocks(request, true)) {
    const int give_up = turn + banks;
    while (!put(id, turn++ % banks)) {
      if (turn == give_up) return {{Cause::fits_no_bank, id}};
    }
  }
  return std::nullopt;
}

/// Packs the blocks upwards from the stack. It steps over a fixed block that is in the way, and
/// never returns to the gap that this leaves.
void pack_in_sequence(const MemoryRequest& request, std::vector<std::int64_t>& addresses) {
  const std::int64_t alignment = buffer_alignment(request.kind);
  const std::vector<int> fixed = fixed_blocks(request);
  auto obstacle = fixed.begin();
  std::int64_t next = round_up(request.stack_bytes, alignment);
  for (const int id : free_blocks(request, false)) {
    const std::int64_t bytes = request.blocks[id].bytes;
    for (; obstacle != fixed.end() && next + bytes > addresses[*obstacle]; ++obstacle) {
      next = round_up(addresses[*obstacle] + request.blocks[*obstacle].bytes, alignment);
    }
    addresses[id] = next;
    next = round_up(next + bytes, alignment);
  }
}

std::optional<LayoutFault> first_collision(const MemoryRequest& request,
                                           const std::vector<std::int64_t>& addresses) {
  std::vector<int> ids(addresses.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, {}, [&](int id) { return std::pair(addresses[id], id); });
  int below = ir::none;
  std::int64_t free_from = request.stack_bytes;
  for (const int id : ids) {
    if (addresses[id] % buffer_alignment(request.kind) != 0) return {{Cause::misaligned, id}};
    if (addresses[id] < free_from) {
      return {{below == ir::none ? Cause::inside_stack : Cause::overlaps_other, id, below}};
    }
    below = id;
    free_from = addresses[id] + request.blocks[id].bytes;
    if (free_from > request.capacity()) return {{Cause::outside_memory, id}};
  }
  return std::nullopt;
}

std::optional<LayoutFault> first_bank_crossing(const MemoryRequest& request) {
  if (request.stack_bytes > request.bank_bytes()) return {{Cause::stack_over_bank}};
  for (const int id : fixed_blocks(request)) {
    const MemoryRequest::Block& block = request.blocks[id];
    if (*block.address % request.bank_bytes() + block.bytes > request.bank_bytes()) {
      return {{Cause::crosses_bank, id}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::int64_t MemoryRequest::bank_bytes() const { return capacity() / memory_banks(kind); }

MemoryLayout lay_out_as_device(const MemoryRequest& request) {
  MemoryLayout layout = with_fixed_addresses(request);
  if (layout.fault) return layout;
  const bool banks_only = request.scheme == ir::AllocationScheme::bank_aware;
  bool is_placed = false;
  if (request.scheme != ir::AllocationScheme::sequential && request.capacity() > 0) {
    layout.fault = spread_over_banks(request, layout.addresses);
    if (layout.fault && banks_only) return layout;
    // Once every block has found a bank the addresses stand, even if they turn out to collide.
    is_placed = !layout.fault;
  }
  if (!is_placed) pack_in_sequence(request, layout.addresses);
  layout.fault = first_collision(request, layout.addresses);
  if (!layout.fault && banks_only) layout.fault = first_bank_crossing(request);
  return layout;
}

MemoryLayout lay_out_first_fit(const MemoryRequest& request) {
  MemoryLayout layout = with_fixed_addresses(request);
  if (layout.fault) return layout;
  std::vector<int> ids = fixed_blocks(request);
  std::ranges::copy(free_blocks(request, false), std::back_inserter(ids));
  std::map<std::int64_t, std::int64_t> taken = {{0, request.stack_bytes}};  // Start to end.
  for (const int id : ids) {
    const MemoryRequest::Block& block = request.blocks[id];
    std::int64_t& address = layout.addresses[id];
    for (const auto& [start, end] : taken) {
      if (address >= end || start >= address + block.bytes) continue;
      if (block.address) layout.fault = {Cause::overlaps_other, id};
      address = round_up(end, buffer_alignment(request.kind));
    }
    if (address % 4 != 0) layout.fault = {Cause::misaligned, id};
    if (address + block.bytes > request.capacity()) layout.fault = {Cause::outside_memory, id};
    if (layout.fault) break;
    taken[address] = address + block.bytes;
  }
  return layout;
}

}  // namespace ironsand
