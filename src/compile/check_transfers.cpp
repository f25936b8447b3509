// Finds the transfers that the machine can run, but that the device's compiler refuses or turns
// into other transfers than were asked for. What no descriptor can hold is an error in
// descriptor.cpp.

#include <algorithm>
#include <set>

#include "compile/passes.hpp"
#include "compile/split_pattern.hpp"
#include "core/fail.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

using Misfit = TaskPattern::Misfit;

std::string describe_misfit(const TaskPattern& pattern, Misfit misfit) {
  switch (misfit) {
    case Misfit::innermost_size:
      return fmt::format("has an innermost size of {}, and a descriptor holds {}",
                         pattern.dims[0].size, pattern.max_innermost());
    case Misfit::second_size:
      return fmt::format("has a size of {} next to its innermost, and a descriptor holds {}",
                         pattern.dims[1].size, max_wrap(pattern.tile));
    case Misfit::outermost_size:
      return fmt::format("has an outermost size of {}, and a descriptor holds {}",
                         pattern.dims[3].size, max_iteration_steps);
    case Misfit::partial_words:
      return "has a stride that is not whole 32-bit words, which matters even where the size is 1";
    default:
      return "has a stride that a descriptor cannot hold";
  }
}

/// Why a strided pattern that does not fit one descriptor comes to grief, or nothing if it is split
/// soundly.
std::string_view fault_of_split(const TaskPattern& pattern, const ir::ConfigureTask& task) {
  if (task.chain.descriptors.size() > 1) return "does not split the descriptors of a chain";
  const std::optional<SplitPattern> split = split_as_device(pattern);
  if (!split) return "finds no way to split it";
  if (task.is_memcpy) {
    if (split->most_steps > max_iteration_steps) return "splits it, and refuses what it has made";
    const int first = task.chain.descriptors.front().number.value_or(0);
    const bool has_numbers = first + split->descriptors <= limits_of(pattern.tile).descriptors;
    return split->descriptors == 1 || has_numbers
               ? ""
               : "splits it over the descriptors that follow its bd_id, of which there are too few";
  }
  // A task keeps its length and its repeat count, so its fourth dimension has to stay as it was.
  if (split->descriptors == 1) {
    return split->most_repeats == pattern.dims[3].size
               ? ""
               : "splits it into a fourth dimension, and refuses what it has made";
  }
  return split->most_repeats == 1
             ? ""
             : "splits it into a chain but keeps its repeat count, so a device moves other data";
}

std::string cure_for_pattern(const TaskPattern& pattern) {
  const FittingTransfers transfers({0, {pattern.dims.rbegin(), pattern.dims.rend()}},
                                   pattern.element_bytes, pattern.tile);
  const auto text = [](const AccessPattern& transfer) {
    Shape sizes, strides;
    for (const Dim& dim : transfer.dims) {
      sizes.push_back(dim.size);
      strides.push_back(dim.stride);
    }
    return fmt::format("sizes [{}] and strides [{}]", fmt::join(sizes, ", "),
                       fmt::join(strides, ", "));
  };
  if (transfers.size() == 1) {
    return fmt::format("write it with {}, which move the same elements in the same order",
                       text(transfers[0]));
  }
  constexpr std::int64_t shown = 4;
  Shape offsets;
  for (std::int64_t i = 0; i < std::min(transfers.size(), shown); ++i) {
    offsets.push_back(transfers[i].offset);
  }
  const AccessPattern last = transfers[transfers.size() - 1];
  return fmt::format("make {} transfers of it, with {}, and with {}{} added to the offset{}",
                     transfers.size(), text(transfers[0]), fmt::join(offsets, ", "),
                     transfers.size() > shown ? " and so on" : "",
                     last.dims == transfers[0].dims
                         ? ""
                         : fmt::format("; the outermost size ends on {}", last.dims[0].size));
}

class TransferCheck {
 public:
  TransferCheck(const ir::Design& design, std::vector<Diagnostic>& warnings)
      : design_(design), warnings_(warnings) {}

  void check(const ir::Dma& dma) {
    for (const ir::Descriptor& descriptor : dma.chain.descriptors) {
      check_burst(dma.channel, dma.end, descriptor);
    }
  }

  void check(const ir::ConfigureTask& task) {
    for (const ir::Descriptor& descriptor : task.chain.descriptors) {
      check_burst(*task.target.channel, task.target.end, descriptor);
      if (const auto pattern = TaskPattern::of(design_, task, descriptor)) {
        check_pattern(task, descriptor, *pattern);
      }
    }
  }

  void check_computed(const ir::ConfigureTask& task, const Scalar* registers) {
    for (const ir::Descriptor& descriptor : task.chain.descriptors) {
      const bool is_fixed = std::ranges::all_of(descriptor.dims, [](const ir::Level& level) {
        return level.size.is_fixed() && level.stride.is_fixed();
      });
      if (is_fixed) continue;
      if (const auto pattern = TaskPattern::of(design_, task, descriptor, registers)) {
        check_pattern(task, descriptor, *pattern);
      }
    }
  }

 private:
  /// A loop in the user's program can make thousands of transfers on one line. One is reported.
  bool is_reported(const ir::Descriptor& descriptor) const {
    return !reported_.empty() && reported_.contains(descriptor.where.text());
  }

  void warn(ir::EndId end, const ir::Descriptor& descriptor, const std::string& fault,
            std::string cure) {
    if (!reported_.insert(descriptor.where.text()).second) return;
    const std::string subject =
        end == ir::none ? "this transfer"
                        : fmt::format("this transfer of '{}'", design_.fifo_of(end).name());
    warnings_.push_back({Kind::descriptor,
                         descriptor.where,
                         fmt::format("{} {}", subject, fault),
                         {{descriptor.where, std::move(cure)}}});
  }

  void check_burst(const ir::Channel& channel, ir::EndId end, const ir::Descriptor& descriptor) {
    if (descriptor.burst_bytes == 0) return;
    const std::span<const int> lengths = burst_lengths(design_.device.architecture());
    if (design_.tiles[channel.tile].kind != TileKind::shim) {
      warn(end, descriptor, "has a burst length, which only a shim tile can have", "leave it out");
    } else if (std::ranges::count(lengths, descriptor.burst_bytes) == 0) {
      warn(end, descriptor,
           fmt::format("has a burst length of {}, which {} does not have", descriptor.burst_bytes,
                       design_.device.name()),
           fmt::format("use one of {}, or leave it out for the longest", fmt::join(lengths, ", ")));
    }
  }

  void check_pattern(const ir::ConfigureTask& task, const ir::Descriptor& descriptor,
                     const TaskPattern& pattern) {
    if (task.is_memcpy && pattern.element_bytes > 4) {
      return warn(task.target.end, descriptor,
                  "has elements wider than 32 bits, which the device's compiler refuses in "
                  "npu_dma_memcpy_nd",
                  "make it with shim_dma_single_bd_task, or as a fill or drain");
    }
    const bool on_shim = pattern.tile == TileKind::shim;
    const bool is_contiguous = pattern.is_contiguous();
    // A shim's task loses a pattern that is just one run before anything checks it.
    if (on_shim && is_contiguous && pattern.dims[3].size == 1 && !task.is_memcpy) return;
    const bool has_one_level = pattern.dims[1] == Dim{1, 0} && pattern.dims[2] == Dim{1, 0};
    const Misfit misfit = pattern.misfit(is_contiguous && (on_shim || has_one_level));
    if (misfit == Misfit::none || is_reported(descriptor)) return;
    const std::string_view fault = is_contiguous ? "refuses it" : fault_of_split(pattern, task);
    if (fault.empty()) return;
    warn(task.target.end, descriptor,
         fmt::format("{}; the device's compiler {}", describe_misfit(pattern, misfit), fault),
         cure_for_pattern(pattern));
  }

  const ir::Design& design_;
  std::vector<Diagnostic>& warnings_;
  std::set<std::string> reported_;
};

}  // namespace

void check_transfers(const ir::Design& design, std::vector<Diagnostic>& warnings) {
  TransferCheck transfers(design, warnings);
  for (const ir::Dma& dma : design.dmas) transfers.check(dma);
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    if (const auto* task = op.as<ir::ConfigureTask>()) transfers.check(*task);
  });
}

std::vector<Diagnostic> check_computed_transfer(const ir::Design& design,
                                                const ir::ConfigureTask& task,
                                                const Scalar* registers) {
  std::vector<Diagnostic> warnings;
  TransferCheck(design, warnings).check_computed(task, registers);
  return warnings;
}

}  // namespace ironsand
