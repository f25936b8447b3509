#include <unistd.h>

#include <fstream>
#include <random>

#include "core/write_file.hpp"
#include "ironsand/export/capture.hpp"
#include "report/calls.hpp"
#include "report/traces/packets.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using reporting::EventRun;
using reporting::UnitTrace;

struct Captured : ::testing::Test {
  ~Captured() override { std::filesystem::remove(path); }
  std::string written() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("ironsand-capture-" + std::to_string(getpid()));
};

Design increment(const std::string& fifo_name, std::int64_t sent, std::int64_t received) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(1024), {.name = fifo_name}), out(ints(1024), {.name = "out"});
  add_stage(program, in.cons(), out.prod(), add_one, {.name = "stage"});
  program.enable_trace({.core_events = {{{"LOCK_STALL"}}}});
  return pipe(program, in, out, ints(sent), ints(received));
}

TEST_F(Captured, CallsGiveASentenceAPageAndTraces) {
  Capture capture;
  run_once(increment("<\xff", 1 << 18, 1 << 18));
  capture.stop();
  run_once(increment("later", 1024, 1024));

  const std::vector<Bottleneck> found = capture.bottlenecks();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].cause, Bottleneck::Cause::core);
  EXPECT_THAT(found[0].sentence, Says("worker 'stage' on tile (0, 2)", "traced code"));
  capture.write_report(path);
  EXPECT_THAT(written(), Says(found[0].sentence, "\"\\u003c\uFFFD\"", "</html>"));
  capture.write_trace(path);
  EXPECT_THAT(written(), Says("waits for data in '<\uFFFD'"));
  EXPECT_THAT(parse_event_trace(capture.event_trace()), Says(R"("name":"LOCK_STALL","ts":)"));
}

TEST_F(Captured, ADeadlockHasItsChain) {
  const Capture capture;
  EXPECT_THAT(error_of([&] { capture.event_trace(); }), Says("no design with enable_trace"));
  EXPECT_THAT(error_of([] { run_once(increment("in", 1024, 2048)); }), Says("[deadlock]"));
  EXPECT_EQ(capture.bottlenecks().at(0).cause, Bottleneck::Cause::deadlock);
  capture.write_report(path);
  EXPECT_THAT(written(), Says(R"("who":"the drain of 'out'")", R"("who":"the fill of 'in'")",
                              R"("cycleStart":-1)"));
}

TEST_F(Captured, AFailedWriteKeepsTheOldFile) {
  std::ofstream(path) << "old";
  const auto half = [](std::ostream& out) {
    out << "new";
    throw Error({Kind::invalid, {}, "stopped"});
  };
  EXPECT_THAT(error_of([&] { write_file(path, half, {}); }), Says("stopped"));
  EXPECT_EQ(written(), "old");
  EXPECT_THAT(error_of([&] { Capture().write_report(path / "inside"); }), Says("cannot write"));
}

TEST(CallLog, StaysBoundedAndKeepsAFailure) {
  using reporting::CallLog;
  const auto new_call = [] {
    return timing::FinishedCall{std::make_shared<Image>(ir::Design{Device::npu2(), "main", {}})};
  };
  CallLog log;
  const timing::FinishedCall same = new_call();
  for (int i = 0; i < CallLog::max_history_calls + 5; ++i) log.add(same);
  EXPECT_EQ(log.subjects.at(0).runs, CallLog::max_history_calls + 5);
  timing::FinishedCall failed = same;
  failed.deadlock = Diagnostic{Kind::deadlock, {}, "stuck"};
  log.add(failed);
  for (std::size_t i = 0; i < CallLog::max_subjects; ++i) log.add(new_call());

  EXPECT_EQ(log.history.size(), CallLog::max_history_calls + 1);
  EXPECT_TRUE(log.history.back()->has_failed());
  EXPECT_EQ(log.subjects.size(), CallLog::max_subjects);
  EXPECT_TRUE(log.subjects.front().latest->has_failed());
}

TEST(TracePackets, HaveTheDevicesLayout) {
  // Slot 5 after 2 quiet cycles, again at once, 3 repeats; then slots 0 and 1; then nothing.
  const UnitTrace unit{ir::TraceUnit::Module::core, 1, 2, {{3, 8, 0b100000}, {8, 9, 0b11}}};
  EXPECT_THAT(reporting::encode_packets({unit}, 64),
              ::testing::ElementsAre(0x00220001, 0xF0000000, 0, 0x5250E3C0, 0x30C000FE, 0xFEFEFEFE,
                                     0xFEFEFEFE, 0xFEFEFEFE));
}

TEST(TracePackets, KeepEveryRunAndSurviveDamage) {
  std::mt19937 random(8);
  const auto length = [&] {
    const std::uint32_t limit = 1U << random() % 20;
    return static_cast<std::int64_t>(1 + random() % limit);
  };
  std::vector<UnitTrace> units = {{ir::TraceUnit::Module::core, 0, 2},
                                  {ir::TraceUnit::Module::shim, 7, 0}};
  for (UnitTrace& unit : units) {
    for (std::int64_t cycle = 1; unit.runs.size() < 200; cycle = unit.runs.back().end) {
      const auto others = random() % 2 == 0 ? 0 : random();
      const auto events = static_cast<std::uint8_t>(1U << random() % 8 | others);
      const bool is_apart = random() % 2 == 0 || (cycle > 1 && unit.runs.back().events == events);
      if (is_apart) cycle += length();
      unit.runs.push_back({cycle, cycle + static_cast<std::int64_t>(length()), events});
    }
  }
  std::vector<std::uint32_t> words = reporting::encode_packets(units, 1 << 20);
  std::vector<UnitTrace> decoded = units;
  reporting::decode_packets(words, decoded, {});
  for (std::size_t i = 0; i < units.size(); ++i) EXPECT_EQ(decoded[i].runs, units[i].runs);

  words.resize(61);
  for (int round = 0; round < 100; ++round) {
    std::vector<std::uint32_t> damaged = words;
    damaged[random() % words.size()] = random();
    EXPECT_THAT(error_of([&] { reporting::decode_packets(damaged, decoded, {}); }),
                ::testing::AnyOf("(no error)", Says("trace")));
  }
}

}  // namespace
}  // namespace ironsand::testing
