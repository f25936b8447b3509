// Breaks random sound designs in one place each, and compares the diagnosis with the verdict of a
// model that only counts objects.

#include <map>
#include <random>

#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

/// More than a stream holds in flight, so that the model can count whole objects.
constexpr int object_size = 80;

struct Act {
  enum class What { acquire, release, compute, read_parameter } what;
  int fifo = 0;
  int target = 0;  ///< `compute` reads `fifo` and writes this.
  int shift = 0;
};

struct FifoPlan {
  int depth;
  bool via_dma;
};

/// Fifo 0 is filled, and `output` is drained. Neighbouring workers are on neighbouring cores.
struct Plan {
  std::vector<FifoPlan> fifos;
  std::vector<std::vector<Act>> workers;
  int output = 0;
  int objects = 0;
  int filled_elements = 0;
  bool writes_after_fill = false;
};

int pick_from(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % (high - low + 1));
}

void append_pass(std::vector<Act>& acts, int from, int to, bool reads_parameter) {
  using enum Act::What;
  acts.push_back({acquire, from});
  if (reads_parameter) acts.push_back({read_parameter});
  acts.insert(acts.end(), {{acquire, to}, {compute, from, to}, {release, from}, {release, to}});
}

Plan sound_plan(std::mt19937& random) {
  using enum Act::What;
  Plan plan;
  const auto add_fifo = [&](int depth, bool via_dma) {
    plan.fifos.push_back({depth, via_dma});
    return static_cast<int>(plan.fifos.size()) - 1;
  };
  const auto any_fifo = [&] {
    return add_fifo(pick_from(random, 1, 3), pick_from(random, 0, 1) == 0);
  };
  const int batch = pick_from(random, 2, 4);
  plan.objects = batch * pick_from(random, 1, 3);
  plan.filled_elements = plan.objects * object_size;
  int current = any_fifo();
  if (pick_from(random, 0, 2) > 0) {
    // The second worker starts on a batch only when the first says that it is whole.
    const bool via_dma = pick_from(random, 0, 1) == 0;
    const int data = add_fifo(via_dma ? (batch + 1) / 2 : batch, via_dma);
    const int ready = add_fifo(1, false);
    const int next = any_fifo();
    plan.workers = {{}, {{acquire, ready}, {release, ready}}};
    for (int i = 0; i < batch; ++i) {
      append_pass(plan.workers[0], current, data, false);
      append_pass(plan.workers[1], data, next, false);
    }
    plan.workers[0].insert(plan.workers[0].end(), {{acquire, ready}, {release, ready}});
    current = next;
  }
  const int stages = pick_from(random, 1, 2);
  for (int stage = 0; stage < stages; ++stage) {
    const int next = any_fifo();
    append_pass(plan.workers.emplace_back(), current, next, stage == 0);
    current = next;
  }
  plan.output = current;
  return plan;
}

void mutate(Plan& plan, std::mt19937& random) {
  using enum Act::What;
  const auto any_act = [&](Act::What what) {
    while (true) {
      auto& acts = plan.workers[pick_from(random, 0, static_cast<int>(plan.workers.size()) - 1)];
      const auto act = acts.begin() + pick_from(random, 0, static_cast<int>(acts.size()) - 1);
      if (act->what == what) return std::pair(&acts, act);
    }
  };
  switch (pick_from(random, 0, 5)) {
    case 0: {
      const auto [acts, act] = any_act(release);
      acts->erase(act);
      break;
    }
    case 1:
      plan.filled_elements -= pick_from(random, 1, object_size);
      break;
    case 2:
      for (FifoPlan& fifo : plan.fifos) fifo.depth = std::max(1, fifo.depth - 1);
      break;
    case 3:
      plan.writes_after_fill = true;
      break;
    case 4: {
      const auto read = any_act(read_parameter).second;
      std::iter_swap(read, read - 1);
      break;
    }
    default:
      any_act(compute).second->shift = pick_from(random, 0, 1) == 0 ? -1 : pick_from(random, 1, 9);
  }
}

bool produces(const std::vector<Act>& acts, const Plan& plan, int fifo) {
  // A fifo's producer is the first worker that names it.
  const auto names = [&](const std::vector<Act>& own) {
    return std::ranges::any_of(
        own, [&](const Act& act) { return act.what == Act::What::acquire && act.fifo == fifo; });
  };
  return fifo != 0 && &*std::ranges::find_if(plan.workers, names) == &acts;
}

bool model_finishes(const Plan& plan) {
  std::vector<int> put(plan.fifos.size()), taken(plan.fifos.size());
  put[0] = plan.filled_elements / object_size;
  std::vector<std::size_t> next(plan.workers.size());
  std::vector<std::map<int, bool>> holds(plan.workers.size());
  for (int round = 0; round < 2000; ++round) {
    for (std::size_t w = 0; w < plan.workers.size(); ++w) {
      const Act& act = plan.workers[w][next[w] % plan.workers[w].size()];
      const int f = act.fifo;
      const bool is_producer = produces(plan.workers[w], plan, f);
      if (act.what == Act::What::acquire && !holds[w][f]) {
        const int room = plan.fifos[f].depth * (plan.fifos[f].via_dma && f != plan.output ? 2 : 1);
        if (is_producer ? put[f] - taken[f] >= room : put[f] == taken[f]) continue;
        holds[w][f] = true;
      } else if (act.what == Act::What::release) {
        holds[w][f] = false;
        ++(is_producer ? put : taken)[f];
      }
      ++next[w];
      taken[plan.output] = put[plan.output];
      if (put[plan.output] == plan.objects) return true;
    }
  }
  return false;
}

/// The kind that the model expects, or nothing.
std::string model_verdict(const Plan& plan) {
  for (const auto& acts : plan.workers) {
    if (std::ranges::any_of(acts, &Act::shift)) return "[out-of-bounds]";
    // Only the fill tells a worker that the write has been made.
    if (acts.front().what == Act::What::read_parameter) return "[race]";
  }
  if (plan.writes_after_fill) return "[race]";
  return model_finishes(plan) ? "" : "[deadlock]";
}

Design build_plan(const Plan& plan) {
  std::vector<ObjectFifo> fifos;
  fifos.reserve(plan.fifos.size());
  for (const FifoPlan& fifo : plan.fifos) {
    fifos.emplace_back(
        ints(object_size),
        FifoOptions{.depth = fifo.depth, .exact_depths = true, .via_dma = fifo.via_dma});
  }
  const Buffer parameter(ints(1), {.runtime_parameter = true});
  Program program(Device::npu2());
  int row = Device::first_core_row;
  for (const auto& acts : plan.workers) {
    std::map<int, FifoEnd> ends;
    std::map<int, Array> objects;
    const auto body = [&] {
      std::optional<Value> term;
      for (const Act& act : acts) {
        if (act.what == Act::What::acquire && !ends.contains(act.fifo)) {
          ends.emplace(act.fifo, produces(acts, plan, act.fifo) ? fifos[act.fifo].prod()
                                                                : fifos[act.fifo].cons());
        }
        if (act.what == Act::What::acquire)
          objects.insert_or_assign(act.fifo, ends.at(act.fifo).acquire());
        if (act.what == Act::What::release) ends.at(act.fifo).release();
        if (act.what == Act::What::read_parameter) term.emplace(parameter[0]);
        if (act.what != Act::What::compute) continue;
        for (const Value i : range_(object_size)) {
          objects.at(act.target)[i] =
              objects.at(act.fifo)[i + act.shift] + (term ? Operand(*term) : 1);
        }
      }
    };
    program.worker(body, {.tile = Tile(0, row++)});
  }
  const Type host = ints(plan.objects * object_size);
  program.sequence({host, host}, [&](const Array& x, const Array& y) {
    if (!plan.writes_after_fill) parameter[0] = 7;
    fifos[0].prod().fill(x, {.pattern = AccessPattern::run(0, plan.filled_elements)});
    if (plan.writes_after_fill) parameter[0] = 7;
    fifos[plan.output].cons().drain(y, {.wait = true});
  });
  return program.finish();
}

std::string diagnosis_of(const Plan& plan, bool sanitize) {
  const Warnings warnings;
  std::string text = error_of([&] { run_once(build_plan(plan), {.sanitize = sanitize}); });
  if (text == "(no error)") text.clear();
  for (const std::string& warning : warnings.texts) text += warning;
  return text;
}

TEST(Mutants, AreDiagnosedAsTheModelFindsThemAndSoundDesignsAreSilent) {
#ifdef __SANITIZE_ADDRESS__
  constexpr int seeds = 200;  // Each takes far longer there.
#else
  constexpr int seeds = 1000;
#endif
  std::map<std::string, int> counts;
  for (int seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    Plan plan = sound_plan(random);
    ASSERT_EQ(model_verdict(plan), "") << "seed " << seed;
    ASSERT_EQ(diagnosis_of(plan, true), "") << "seed " << seed;

    mutate(plan, random);
    const std::string verdict = model_verdict(plan);
    const std::string diagnosis = diagnosis_of(plan, false);
    ++counts[verdict];
    if (verdict.empty()) {
      ASSERT_EQ(diagnosis, "") << "seed " << seed;
    } else {
      ASSERT_THAT(diagnosis, Says(verdict)) << "seed " << seed;
    }
  }
  for (const char* kind : {"[deadlock]", "[out-of-bounds]", "[race]"}) {
    EXPECT_GE(counts[kind], seeds / 10) << kind;
    RecordProperty(kind, counts[kind]);
  }
}

}  // namespace
}  // namespace ironsand::testing
