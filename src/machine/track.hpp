#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "compile/bytecode.hpp"
#include "ironsand/core/core_context.hpp"
#include "ironsand/core/tensor.hpp"
#include "machine/grid.hpp"

namespace ironsand::machine {

class Core;

/// The copies and kernel calls that one island made, in order: all that it did to memory.
class Track {
 public:
  /// Past this the tasks are too many to be worth keeping.
  static constexpr std::size_t max_operands = 1 << 15;

  void add_move(std::byte* to, const std::byte* from, std::int64_t bytes);
  void add_grid(bool gathers, const Grid& grid, std::byte* flat);
  void add_word(std::byte* to, std::uint32_t word);
  void add_call(const Core& core, const Instruction& call, const CoreContext& context,
                const Scalar* arguments);
  /// Something happened that a track cannot hold.
  void spoil() { is_spoiled_ = true; }

  /// Makes each address inside a tensor count from that tensor's start.
  void relate_to(std::span<const Tensor> tensors);
  /// `origins` has 0, and then the address of each tensor.
  void play(std::span<const std::int64_t> origins) const;

  bool is_spoiled() const { return is_spoiled_; }
  bool empty() const { return tasks_.empty(); }
  std::size_t size() const { return operands_.size(); }
  /// In the units of an island's.
  std::int64_t work() const { return work_; }

 private:
  struct Task {
    enum class Kind : std::uint8_t { move, gather, scatter, word, call } kind;
    std::uint8_t operands = 0;
    Rounding rounding = {};
    Saturation saturation = {};
    const Core* core = nullptr;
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

/// Makes an island's copies, and puts them on its track while it has one.
struct Copier {
  void move(std::byte* to, const std::byte* from, std::int64_t bytes) const {
    std::memmove(to, from, bytes);
    if (track != nullptr) track->add_move(to, from, bytes);
  }

  template <bool gathers>
  void copy(const Grid& grid, std::byte* flat) const {
    copy_grid<gathers>(grid, flat);
    if (track != nullptr) track->add_grid(gathers, grid, flat);
  }

  Track* track = nullptr;
};

}  // namespace ironsand::machine
