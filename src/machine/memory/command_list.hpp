#pragma once

// A command list holds the copies and kernel calls that one island made, in order. That is all that
// the island did to memory, so playing the list repeats its part of a call.

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "compile/bytecode.hpp"
#include "ironsand/core/core_context.hpp"
#include "ironsand/core/tensor.hpp"
#include "machine/memory/grid.hpp"

namespace ironsand::machine {

/// Whoever made a recorded kernel call, and can make it again.
class KernelCaller {
 public:
  /// Leaves the caller's own state as it is.
  virtual void call_again(const Instruction& call, CoreContext context,
                          const Scalar* arguments) const = 0;

 protected:
  ~KernelCaller() = default;
};

class CommandList {
 public:
  /// Past this the tasks are too many to be worth keeping.
  static constexpr std::size_t max_operands = 1 << 15;

  void add_move(std::byte* to, const std::byte* from, std::int64_t bytes);
  void add_grid(bool gathers, const Grid& grid, std::byte* flat);
  void add_word(std::byte* to, std::uint32_t word);
  void add_call(const KernelCaller& caller, const ir::Body& body, const Instruction& call,
                std::int64_t work, const CoreContext& context, const Scalar* arguments);
  /// Something happened that a list cannot hold.
  void spoil() { is_spoiled_ = true; }

  /// Makes each address inside a tensor count from that tensor's start.
  void relate_to(std::span<const Tensor> tensors);
  /// `origins` has 0, and then the address of each tensor.
  void play(std::span<const std::int64_t> origins) const;

  bool is_spoiled() const { return is_spoiled_; }
  bool empty() const { return tasks_.empty(); }
  std::size_t size() const { return operands_.size(); }
  /// Roughly the bytes that playing it touches.
  std::int64_t work() const { return work_; }

 private:
  struct Task {
    enum class Kind : std::uint8_t { move, gather, scatter, word, call } kind;
    std::uint8_t operands = 0;
    Rounding rounding = {};
    Saturation saturation = {};
    const KernelCaller* caller = nullptr;
    const Instruction* call = nullptr;
  };
  struct Operand {
    Operand(const std::byte* address) : value(reinterpret_cast<std::intptr_t>(address)) {}
    Operand(std::int64_t number) : value(number), is_address(false) {}

    std::int64_t value;
    int origin = 0;
    bool is_address = true;
  };

  void add(Task task, std::int64_t work, std::span<const Operand> operands);

  std::vector<Task> tasks_;
  std::vector<Operand> operands_;
  std::int64_t work_ = 0;
  bool is_spoiled_ = false;
};

/// Makes an island's copies, and puts them in its command list while one is being recorded.
struct Copier {
  void move(std::byte* to, const std::byte* from, std::int64_t bytes) const {
    std::memmove(to, from, bytes);
    if (commands != nullptr) commands->add_move(to, from, bytes);
  }

  template <bool gathers>
  void copy(const Grid& grid, std::byte* flat) const {
    copy_grid<gathers>(grid, flat);
    if (commands != nullptr) commands->add_grid(gathers, grid, flat);
  }

  CommandList* commands = nullptr;
};

}  // namespace ironsand::machine
