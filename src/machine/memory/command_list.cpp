#include "machine/memory/command_list.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ironsand::machine {
namespace {

constexpr std::size_t max_task_operands = 32;

}  // namespace

void CommandList::add(Task task, std::int64_t work, std::span<const Operand> operands) {
  if (operands.size() > max_task_operands || size() > max_operands) spoil();
  if (is_spoiled_) return;
  task.operands = static_cast<std::uint8_t>(operands.size());
  tasks_.push_back(task);
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  work_ += work;
}

void CommandList::add_move(std::byte* to, const std::byte* from, std::int64_t bytes) {
  if (bytes > 0) add({Task::Kind::move}, bytes, std::array<Operand, 3>{to, from, bytes});
}

void CommandList::add_grid(bool gathers, const Grid& grid, std::byte* flat) {
  add({gathers ? Task::Kind::gather : Task::Kind::scatter}, grid.run * grid.count * grid.rows,
      std::array<Operand, 7>{flat, grid.start, grid.run, grid.count, grid.stride, grid.rows,
                             grid.row_stride});
}

void CommandList::add_word(std::byte* to, std::uint32_t word) {
  add({Task::Kind::word}, sizeof word, std::array<Operand, 2>{to, std::int64_t{word}});
}

void CommandList::add_call(const KernelCaller& caller, const ir::Body& body,
                           const Instruction& call, std::int64_t work, const CoreContext& context,
                           const Scalar* arguments) {
  if (is_spoiled_) return;
  std::vector<Operand> operands;
  for (const ir::ValueId value : call.source->as<ir::Call>()->arguments) {
    const Scalar argument = *arguments++;
    operands.push_back(body.values[value].type.is_scalar()
                           ? Operand(std::bit_cast<std::int64_t>(argument))
                           : Operand(argument.pointer));
  }
  add({Task::Kind::call, 0, context.rounding, context.saturation, &caller, &call}, work, operands);
}

void CommandList::relate_to(std::span<const Tensor> tensors) {
  tasks_.shrink_to_fit();
  operands_.shrink_to_fit();
  for (int i = 0; i < std::ssize(tensors); ++i) {
    if (!tensors[i]) continue;
    const auto start = reinterpret_cast<std::intptr_t>(tensors[i].data());
    for (Operand& operand : operands_) {
      if (!operand.is_address || operand.origin != 0 || operand.value < start ||
          operand.value >= start + tensors[i].bytes())
        continue;
      operand.value -= start;
      operand.origin = 1 + i;
    }
  }
}

void CommandList::play(std::span<const std::int64_t> origins) const {
  std::array<Scalar, max_task_operands> values{};
  const auto grid = [&] {
    return Grid{values[1].pointer, values[2].integer, values[3].integer,
                values[4].integer, values[5].integer, values[6].integer};
  };
  const Operand* next = operands_.data();
  for (const Task& task : tasks_) {
    for (int i = 0; i < task.operands; ++i, ++next)
      values[i] = std::bit_cast<Scalar>(next->value + origins[next->origin]);
    switch (task.kind) {
      case Task::Kind::move:
        std::memmove(values[0].pointer, values[1].pointer, values[2].integer);
        break;
      case Task::Kind::gather:
        copy_grid<true>(grid(), values[0].pointer);
        break;
      case Task::Kind::scatter:
        copy_grid<false>(grid(), values[0].pointer);
        break;
      case Task::Kind::word: {
        const auto word = static_cast<std::uint32_t>(values[1].integer);
        std::memcpy(values[0].pointer, &word, sizeof word);
        break;
      }
      case Task::Kind::call:
        task.caller->call_again(*task.call, {task.rounding, task.saturation}, values.data());
    }
  }
}

}  // namespace ironsand::machine
