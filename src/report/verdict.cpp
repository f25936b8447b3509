#include "report/verdict.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/fail.hpp"

namespace ironsand::reporting {
namespace {

using timing::Breakdown;
using timing::Cause;

/// A second cause is worth a sentence from this share of the time.
constexpr double notable_share = 0.1;
constexpr std::string_view first_opening = "The bottleneck is";
constexpr std::string_view second_opening = "Next comes";

std::string in_units(double value, double step, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; value >= step && unit + 1 < units.size(); ++unit) value /= step;
  return value >= 100 ? fmt::format("{:.0f} {}", value, units[unit])
                      : fmt::format("{:.3g} {}", value, units[unit]);
}

std::string time_text(double nanoseconds) {
  return in_units(nanoseconds, 1000, std::array{"ns", "µs", "ms", "s"});
}

std::string size_text(std::int64_t bytes) {
  return in_units(static_cast<double>(bytes), 1024, std::array{"B", "KiB", "MiB", "GiB"});
}

std::string of_predicted(double part, double whole) {
  return fmt::format("{} of the predicted {}", time_text(part), time_text(whole));
}

/// The pieces of a sentence: "The bottleneck is <culprit>: <evidence>; <advice>."
struct Finding {
  std::string culprit, evidence, advice;
  std::vector<ir::TileId> tiles = {};
  std::vector<ir::FifoId> fifos = {};

  std::string sentence(std::string_view opening) const {
    return fmt::format("{} {}: {}; {}.", opening, culprit, evidence, advice);
  }
};

/// Words what each cause costs one call, and what would help.
class Adviser {
 public:
  Adviser(const timing::FinishedCall& call, const Breakdown& breakdown)
      : call_(call), design_(call.image->design), breakdown_(breakdown) {}

  Finding explain(Cause cause) const {
    Finding result = explain_design(cause);
    // An operator's design is not the user's to edit.
    if (call_.step && cause == Cause::dispatch) {
      result.advice = "use fewer and larger steps";
    } else if (call_.step && cause == Cause::ddr) {
      result.advice = rereading() > 1.5 ? "try larger tiles, which `ironsand tune` searches"
                                        : "move fewer bytes, with a narrower type or more work "
                                          "for each weight, as more cores cannot help";
    } else if (call_.step) {
      result.advice = "try other tunables, which `ironsand tune` searches";
    }
    return result;
  }

 private:
  Finding explain_design(Cause cause) const {
    switch (cause) {
      case Cause::ddr:
        return ddr();
      case Cause::stream:
        return stream();
      case Cause::core:
        return core();
      case Cause::sequence:
        return sequence();
      case Cause::shallow_fifo:
        return shallow_fifo();
      default:
        return dispatch();
    }
  }

  std::string share(double nanoseconds) const {
    return of_predicted(nanoseconds, breakdown_.nanoseconds);
  }

  /// A busy time covers only what was simulated, while the parts are scaled to the whole call.
  std::string busy_share(double nanoseconds, Cause cause) const {
    return share(breakdown_.is_extrapolated ? breakdown_.part(cause) : nanoseconds);
  }

  Finding dispatch() const {
    const bool reconfigures = call_.entry == timing::Entry::reconfiguration;
    return {reconfigures ? "reconfiguration" : "dispatch",
            fmt::format("{} takes {}", reconfigures ? "loading the design" : "starting the call",
                        share(breakdown_.part(Cause::dispatch))),
            "give each call more work"};
  }

  /// The bytes to and from DDR, as a multiple of those of the call's tensors.
  double rereading() const {
    std::int64_t bytes = 1;
    for (int i = 0; i < design_.sequence.parameter_count; ++i)
      bytes += design_.sequence.values[i].type.bytes();
    return static_cast<double>(breakdown_.ddr_bytes) / static_cast<double>(bytes);
  }

  Finding ddr() const {
    Finding result{"DDR",
                   fmt::format("moving {} takes {}", size_text(breakdown_.ddr_bytes),
                               share(breakdown_.part(Cause::ddr))),
                   "move fewer bytes, with a narrower type or by joining this design to the next, "
                   "as more cores cannot help"};
    if (rereading() > 1.5) {
      result.evidence += fmt::format(", and is {:.1f} times the tensors' size", rereading());
      result.advice = "send data once, and broadcast it or keep it on the array";
    } else if (2 * breakdown_.scattered_ddr_bytes > breakdown_.ddr_bytes) {
      result.evidence += fmt::format(", and {} of it lie in short runs",
                                     size_text(breakdown_.scattered_ddr_bytes));
      result.advice = "transfer longer contiguous rows, and reorder them in a memory tile";
    }
    return result;
  }

  Finding stream() const {
    Finding result{
        "a stream",
        fmt::format("at {:.1f} GB/s it is busy for {}", breakdown_.stream_bytes_per_nanosecond,
                    busy_share(breakdown_.stream_busy_nanoseconds, Cause::stream)),
        "divide its data among more channels or columns"};
    if (breakdown_.fifo != ir::none) {
      result.culprit = fmt::format("the stream of '{}'", design_.fifos[breakdown_.fifo].name());
      result.fifos = {breakdown_.fifo};
    } else if (breakdown_.channel != ir::none) {
      result.culprit = "the stream from " + call_.image->describe_channel(breakdown_.channel);
      result.tiles = {call_.image->channels[breakdown_.channel].channel.tile};
    }
    return result;
  }

  std::pair<std::string, std::string> work_and_cure(const ir::Core& worker) const {
    if (breakdown_.kernel != ir::none) {
      return {fmt::format("kernel '{}'", design_.kernels[breakdown_.kernel].symbol()),
              "make that kernel faster"};
    }
    bool computes = false;
    ir::walk(worker.body.block, [&](const ir::Op& op) {
      computes = computes || op.as<ir::Store>() != nullptr || op.as<ir::Copy>() != nullptr;
    });
    if (computes) return {"traced code", "move that code into a vector kernel"};
    return {"locks, loops and calls", "pass fewer and larger objects"};
  }

  Finding core() const {
    if (breakdown_.core == ir::none) return dispatch();
    const ir::Core& worker = design_.cores[breakdown_.core];
    const auto [work, cure] = work_and_cure(worker);
    const std::string busy =
        fmt::format("busy for {}, mostly in {}",
                    busy_share(breakdown_.core_busy_nanoseconds, Cause::core), work);
    Finding result{design_.describe(worker), "it is " + busy, cure, {worker.tile}};
    if (breakdown_.busy_cores > 1) {
      result.evidence = fmt::format("{} is {}", result.culprit, busy);
      result.culprit = fmt::format("the work of {} cores", breakdown_.busy_cores);
    }
    const std::int64_t free_cores =
        std::int64_t{design_.device.columns()} * Device::cores_per_column -
        std::ssize(design_.cores);
    if (free_cores > 0) {
      result.advice = fmt::format("share {} work among more workers ({} free), or {}",
                                  breakdown_.busy_cores > 1 ? "their" : "its",
                                  counted(free_cores, "core"), result.advice);
    }
    return result;
  }

  Finding sequence() const {
    return {"the sequence",
            fmt::format("its {} and {} cost {}", counted(breakdown_.tasks, "transfer"),
                        counted(breakdown_.waits, "wait"), share(breakdown_.part(Cause::sequence))),
            "use fewer and larger transfers, and queue the next before waiting for the last"};
  }

  /// Whether every tile that holds objects of these fifos could hold one more of each.
  bool has_room_to_deepen(const std::vector<ir::FifoId>& fifos) const {
    std::map<int, std::int64_t> used;
    for (const ir::Core& worker : design_.cores)
      used[design_.tiles[worker.tile].position()] =
          worker.stack_bytes.value_or(default_stack_bytes);
    ir::EndId previous = ir::none;
    for (const ir::Buffer& buffer : design_.buffers) {
      const bool grows = buffer.end != ir::none &&
                         std::exchange(previous, buffer.end) != buffer.end &&
                         std::ranges::count(fifos, design_.ends[buffer.end].fifo) > 0;
      const ir::Tile& tile = design_.tiles[buffer.tile];
      used[tile.position()] += buffer.type.bytes() * (grows ? 2 : 1);
      if (used[tile.position()] > limits_of(tile.kind).memory_bytes) return false;
    }
    return true;
  }

  Finding shallow_fifo() const {
    constexpr std::size_t most_named = 3;
    const std::vector<ir::FifoId>& fifos = breakdown_.shallow_fifos;
    std::vector<std::string> names;
    int depth = 1;
    for (const ir::FifoId id : fifos) {
      if (names.size() < most_named) names.push_back("'" + design_.fifos[id].name() + "'");
      int least = max_lock_value;
      for (const ir::EndId end : design_.fifos[id].ends)
        least = std::min(least, design_.ends[end].depth);
      depth = std::max(depth, least);
    }
    if (fifos.size() > most_named)
      names.push_back(fmt::format("{} more", fifos.size() - most_named));
    std::string list = names.empty() ? "a fifo" : names.back();
    if (names.size() > 1)
      list = fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), list);

    const std::string_view whose = fifos.size() > 1 ? "their" : "its";
    std::string advice = depth == 1 ? fmt::format("raise {} depth to 2", whose)
                                    : fmt::format("raise {} depth by 1", whose);
    if (!has_room_to_deepen(fifos)) advice += ", with smaller objects to make room";
    return {fmt::format("{} of {}", depth == 1 ? "the single buffer" : "the depth", list),
            "filling and using an object must take turns, which costs " +
                share(breakdown_.part(Cause::shallow_fifo)),
            advice,
            {},
            fifos};
  }

  const timing::FinishedCall& call_;
  const ir::Design& design_;
  const Breakdown& breakdown_;
};

/// The largest cause on the array itself, but for `skipped`.
Cause array_cause(std::array<double, timing::cause_count> parts, Cause skipped = Cause::dispatch) {
  parts[static_cast<int>(Cause::dispatch)] = parts[static_cast<int>(skipped)] = -1;
  return static_cast<Cause>(std::ranges::max_element(parts) - parts.begin());
}

void add_caveats(Verdict& verdict, const ir::Design& design, const Breakdown& breakdown) {
  const auto add = [&](const std::string& text) {
    if (std::ranges::count(verdict.caveats, text) == 0) verdict.caveats.push_back(text);
  };
  for (const ir::KernelId kernel : breakdown.uncounted) {
    add(
        fmt::format("The time of kernel '{}' is uncounted, so the real bottleneck may be there; "
                    "state its cost.",
                    design.kernels[kernel].symbol()));
  }
  if (breakdown.is_extrapolated)
    add("A call's time is scaled from its start, and its array and timeline show only that part.");
}

Verdict judge_deadlock(const Diagnostic& deadlock) {
  return {std::nullopt, fmt::format("Deadlock: {}.", deadlock.message)};
}

/// The operator that works longest on the array is at fault, unless starting steps takes longer.
void judge_graph(GraphAnalysis& analysis, const Run& run) {
  Verdict& verdict = analysis.verdict;
  const OperatorTotal& top =
      *std::ranges::max_element(analysis.operators, {}, &OperatorTotal::array_nanoseconds);
  const Cause cause = array_cause(top.breakdown.parts);
  const Finding inner = Adviser(*top.slowest, top.breakdown).explain(cause);
  const std::string& text = top.slowest->step->text;
  const Finding slowest{
      text.substr(0, text.find('(')),
      fmt::format(
          "{} on the array for {}, bound by {}",
          top.calls.size() == 1 ? "it is" : fmt::format("its {} runs are", top.calls.size()),
          of_predicted(top.array_nanoseconds, verdict.nanoseconds), inner.culprit),
      inner.advice};
  const double overhead = verdict.parts[static_cast<int>(Cause::dispatch)];
  const Finding steps{
      "the number of steps",
      fmt::format("starting {} takes {}", counted(run.calls.front().step->count, "step"),
                  of_predicted(overhead, verdict.nanoseconds)),
      "use fewer and larger steps, or give each call more work"};
  const bool is_overhead = overhead > top.array_nanoseconds;
  verdict.cause = is_overhead ? Cause::dispatch : cause;
  verdict.sentence = (is_overhead ? steps : slowest).sentence(first_opening);
  if (is_overhead || overhead > notable_share * verdict.nanoseconds)
    verdict.runner_up = (is_overhead ? slowest : steps).sentence(second_opening);
}

}  // namespace

Breakdown breakdown_of(const timing::FinishedCall& call) {
  return call.deadlock ? Breakdown() : call.breakdown();
}

Verdict judge(const timing::FinishedCall& call, const Breakdown& breakdown) {
  if (call.deadlock) return judge_deadlock(*call.deadlock);
  const Adviser adviser(call, breakdown);
  Finding finding = adviser.explain(breakdown.bottleneck);
  Verdict verdict{.cause = breakdown.bottleneck,
                  .sentence = finding.sentence(first_opening),
                  .nanoseconds = breakdown.nanoseconds,
                  .parts = breakdown.parts,
                  .tiles = std::move(finding.tiles),
                  .fifos = std::move(finding.fifos)};
  const Cause next = array_cause(breakdown.parts, breakdown.bottleneck);
  if (breakdown.part(next) > notable_share * breakdown.nanoseconds)
    verdict.runner_up = adviser.explain(next).sentence(second_opening);
  add_caveats(verdict, call.image->design, breakdown);
  return verdict;
}

GraphAnalysis analyse_graph(const Run& run) {
  GraphAnalysis analysis;
  Verdict& verdict = analysis.verdict;
  std::map<std::pair<const void*, timing::Entry>, Breakdown> simulated;
  std::map<const Image*, std::size_t> positions;
  for (const timing::FinishedCall& call : run.calls) {
    const auto [known, is_new] = simulated.try_emplace({call.record.get(), call.entry});
    if (is_new || call.deadlock) known->second = breakdown_of(call);
    const Breakdown& breakdown = known->second;
    const std::size_t position =
        positions.try_emplace(call.image.get(), positions.size()).first->second;
    if (position == analysis.operators.size()) analysis.operators.push_back({&call, breakdown});
    OperatorTotal& total = analysis.operators[position];
    if (call.deadlock || breakdown.nanoseconds > total.breakdown.nanoseconds) {
      total.slowest = &call;
      total.breakdown = breakdown;
    }
    total.calls.push_back(analysis.nanoseconds.size());
    total.nanoseconds += breakdown.nanoseconds;
    total.array_nanoseconds += breakdown.nanoseconds - breakdown.part(Cause::dispatch);
    analysis.nanoseconds.push_back(breakdown.nanoseconds);
    verdict.nanoseconds += breakdown.nanoseconds;
    for (int cause = 0; cause < timing::cause_count; ++cause)
      verdict.parts[cause] += breakdown.parts[cause];
    add_caveats(verdict, call.image->design, breakdown);
  }
  std::ranges::stable_sort(analysis.operators, std::greater(), [](const OperatorTotal& total) {
    return std::pair(total.slowest->deadlock.has_value(), total.nanoseconds);
  });
  if (const auto& deadlock = run.calls.back().deadlock) {
    verdict = judge_deadlock(*deadlock);
  } else {
    judge_graph(analysis, run);
  }
  return analysis;
}

}  // namespace ironsand::reporting
