// What lasts and what restarts when a context loads one configuration after another.

#include "ironsand/design/compose.hpp"
#include "ironsand/design/scratchpad.hpp"
#include "runtime/context.hpp"
#include "runtime/instructions.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {
namespace {

using ::testing::ElementsAre;

/// Multiplies 4 numbers by `factor`, and adds how many objects came before since the load.
Module scaler(const std::string& name, int factor) {
  Program program(Device::npu2());
  const ObjectFifo in(ints(4), {.name = "in"}), out(ints(4), {.name = "out"});
  const Buffer count(ints(1), {.initial_value = Tensor::of({0})});
  add_stage(program, in.cons(), out.prod(), [&](const Array& x, const Array& y) {
    for (const Value i : range_(4)) y[i] = x[i] * factor + count[0];
    count[0] = count[0] + 1;
  });
  program.sequence({ints(4), ints(4)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x);
    out.cons().drain(y, {.wait = true});
  });
  return program.finish_module(name);
}

/// Moves 4 numbers into a memory tile, or out of it. The buffer starts at `address`.
Module mover(const std::string& name, Direction direction, std::int64_t address) {
  const Tile shim(0, 0), memory(0, 1);
  const bool stores = direction == Direction::receive;
  Program program(Device::npu2());
  program.flow({stores ? shim : memory}, {stores ? memory : shim});
  program.dma({memory, direction},
              {{.memory = Buffer(ints(4), {.tile = memory, .address = address})}});
  program.sequence({ints(4)}, [&](const Array& x) {
    const Task task = configure_task(Channel{shim, stores ? Direction::send : Direction::receive},
                                     {{.memory = x}}, {.issue_token = true});
    start_task(task);
    task.await();
  });
  return program.finish_module(name);
}

class Reconfiguration : public ::testing::TestWithParam<bool> {
 protected:
  static Options options() { return {.sanitize = GetParam()}; }

  /// The sequence takes two tensors of 8 numbers.
  static Design main_of(const std::function<void(Array, Array)>& body) {
    Program main(Device::npu2());
    main.sequence({ints(8), ints(8)}, body);
    return compose({main.finish_module(), scaler("ten", 10), scaler("three", 3),
                    mover("store", Direction::receive, 0), mover("fetch", Direction::send, 0),
                    mover("fetch_later", Direction::send, 8)})
        .design();
  }
  static Window half(const Array& tensor, int which) { return {tensor, 4 * which, {4}}; }

  /// Runs a kernel on 0, 1, 2 and 3, and returns what the last of them has become.
  static int last_of(Context& context, std::string_view kernel, const Words& instructions = {},
                     const Words& packets = {0}) {
    const Tensor y = Tensor::zeros(ints(4));
    const std::vector<Argument> arguments = {
        Tensor::arange(ints(4)), y,
        Tensor::of(std::vector<std::int32_t>(packets.begin(), packets.end()))};
    context.run({kernel, instructions, arguments});
    return values_of(y).back();
  }

  void TearDown() override { EXPECT_THAT(warnings_.texts, ::testing::IsEmpty()); }

  Warnings warnings_;
  Design ten_ = scaler("ten", 10).design(), three_ = scaler("three", 3).design();
  Artifact both_{Artifact::Kind::xclbin, {{"TEN", ten_}, {"THREE", three_}}};
};

INSTANTIATE_TEST_SUITE_P(Runtime, Reconfiguration, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Sanitized" : "Plain"; });

TEST_P(Reconfiguration, OneConfigurationWorksOnAnothersResult) {
  const Design design = main_of([](const Array& x, const Array& y) {
    configure("ten").run("sequence", {half(x, 1), half(y, 0)});
    configure("three").run("sequence", {half(y, 0), half(y, 1)});
  });
  EXPECT_THAT(values_of(run_once(design, options())),
              ElementsAre(40, 50, 60, 70, 120, 150, 180, 210));
}

TEST_P(Reconfiguration, TheLastImageIsNotLoadedAgainUnlessThatIsAsked) {
  const auto second_of_two = [](const std::function<Configured()>& load) {
    const Design design = main_of([&](const Array& x, const Array& y) {
      for ([[maybe_unused]] const Value pass : range_(2))
        load().run("sequence", {half(x, 0), half(y, 0)});
    });
    return values_of(run_once(design, options()))[3];
  };
  EXPECT_EQ(second_of_two([] { return configure("ten"); }), 31);
  EXPECT_EQ(second_of_two([] { return configure("ten", {.always = true}); }), 30);
  EXPECT_EQ(second_of_two([] {
              configure("three");
              return configure("ten");
            }),
            30);
}

TEST_P(Reconfiguration, TileMemoryLastsByItsAddress) {
  const Design design = main_of([](const Array& x, const Array& y) {
    configure("store").run("sequence", {half(x, 1)});
    configure("ten");
    configure("fetch").run("sequence", {half(y, 0)});
    configure("fetch_later").run("sequence", {half(y, 1)});
  });
  EXPECT_THAT(values_of(run_once(design, options())), ElementsAre(4, 5, 6, 7, 6, 7, 0, 0));
}

TEST_P(Reconfiguration, MistakesAreNamed) {
  const auto error_in = [](const std::function<void(Array, Array)>& body) {
    return error_of([&] { run_once(main_of(body), options()); });
  };
  EXPECT_THAT(error_in([](const Array&, const Array&) { configure("nine"); }), Says("'nine'"));
  EXPECT_THAT(error_in([](const Array& x, const Array&) { configure("ten").run("sequence", {x}); }),
              Says("2 arguments"));
  EXPECT_THAT(
      error_in([](const Array& x, const Array& y) { configure("main").run("sequence", {x, y}); }),
      Says("itself"));
}

TEST_P(Reconfiguration, AContextKeepsItsStateUntilAnotherKernelRuns) {
  Context context(both_, options()), other(both_, options());
  EXPECT_EQ(last_of(context, "TEN"), 30);
  EXPECT_EQ(last_of(other, "THREE"), 9);
  EXPECT_EQ(last_of(context, "TEN"), 31);
  EXPECT_EQ(last_of(context, "THREE"), 9);
  EXPECT_EQ(last_of(context, "TEN"), 30);
  EXPECT_EQ(last_of(other, "THREE"), 10);
  EXPECT_THAT(error_of([&] { last_of(context, "SIX"); }), Says("'TEN' and 'THREE'"));
}

TEST_P(Reconfiguration, InstructionsRunOnWhateverIsLoaded) {
  Context context(both_, options());
  EXPECT_EQ(last_of(context, "TEN", sequence_instructions(three_)), 30);
  EXPECT_EQ(last_of(context, "TEN", load_and_run_instructions(three_)), 9);
  EXPECT_EQ(last_of(context, "TEN", sequence_instructions(ten_)), 10);
  const auto [packets, instructions] = control_packet_files(ten_);
  EXPECT_EQ(last_of(context, "TEN", instructions, packets), 30);
  EXPECT_THAT(error_of([&] { last_of(context, "TEN", instructions, {1, 2, 3, 4}); }),
              Says("the buffer of control packets"));
}

TEST_P(Reconfiguration, AnArtifactReadsBackWholeOrNotAtAll) {
  const std::string bytes = artifact_bytes(both_);
  Context context(parse_artifact(bytes, "both"), options());
  EXPECT_EQ(last_of(context, "THREE"), 9);
  for (const std::size_t size : {bytes.size() - 2, bytes.rfind("kernel THREE"), std::size_t{40}})
    EXPECT_THAT(error_of([&] { parse_artifact(bytes.substr(0, size), "both"); }), Says("damaged"));
}

TEST_P(Reconfiguration, ScratchpadParametersReachWorkersAndTransfers) {
  const ScratchpadParameter factor("factor", DType::i16);
  Program program(Device::npu2());
  const ObjectFifo in(ints(4)), out(ints(4));
  add_stage(program, in.cons(), out.prod(), [&](const Array& x, const Array& y) {
    for (const Value i : range_(4)) y[i] = x[i] * cast(factor.read(), DType::i32);
  });
  program.sequence({ints(8), ints(4)}, [&](const Array& x, const Array& y) {
    in.prod().fill(x, {.pattern = AccessPattern::run(0, 4), .offset_parameter = "start"});
    out.cons().drain(y, {.wait = true});
  });
  const Design design = program.finish();
  EXPECT_EQ(scratchpad_table(design), "2\nfactor 0 i16 core\nstart 1 i32 addr\n");

  Executable run(design, options());
  const Tensor x = Tensor::arange(ints(8)), y = Tensor::zeros(ints(4));
  for (const auto& [times, start] : {std::pair(2, 0), std::pair(-3, 4)}) {
    run.set_parameter("factor", times);
    run.set_parameter("start", start);
    run(x, y);
    EXPECT_EQ(values_of(y)[3], times * (start + 3));
  }
  EXPECT_THAT(error_of([&] { run.set_parameter("factor", 1e5); }), Says("cannot hold"));
  EXPECT_THAT(error_of([&] { run.set_parameter("fuctor", 1); }), Says("'fuctor'"));
  run.set_parameter("start", 5);
  EXPECT_THAT(error_of([&] { run(x, y); }), Says("[out-of-bounds]"));
}

}  // namespace
}  // namespace ironsand::testing
