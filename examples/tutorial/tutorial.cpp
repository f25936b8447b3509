// The designs of docs/tutorial-cpp.md. The program's argument says which step to run.

#include <cmath>
#include <iostream>
#include <ironsand/ironsand.hpp>
#include <string>
#include <vector>

using namespace ironsand;

constexpr int size = 1'000'000;
const Type whole = array_of<int>(size);

void triple(const FifoEnd& source, const FifoEnd& target, int chunk) {
  const Array a = source.acquire();  // Wait for an object that is full.
  const Array b = target.acquire();  // Wait for an object that is empty.
  for (Value i : range_(chunk)) b[i] = 3 * a[i];
  source.release();  // It can be filled again.
  target.release();  // It can be sent on.
}

void check(const Design& design) {
  const Tensor x = Tensor::arange(whole), y = Tensor::zeros(whole);
  Executable run(design);
  const double time = run(x, y).predicted_nanoseconds;
  int wrong = 0;
  for (int i = 0; i < size; ++i) wrong += y.at(i) != 3 * i ? 1 : 0;
  std::cout << wrong << " wrong, predicted time " << std::lround(time / 1000) << " us\n";
}

Design one_core(int chunk) {
  const ObjectFifo inputs(array_of<int>(chunk), {.name = "in"});
  const ObjectFifo outputs(array_of<int>(chunk), {.name = "out"});

  Program program;
  program.worker([&] { triple(inputs.cons(), outputs.prod(), chunk); });
  program.sequence({whole, whole}, [&](const Array& x, const Array& y) {
    inputs.prod().fill(x);
    outputs.cons().drain(y, {.wait = true});
  });
  return program.finish();
}

struct Column {
  ObjectFifo inputs, outputs;
};

Column add_column(Program& program, int number, int chunk) {
  const Type wide = array_of<int>(4 * chunk);
  const ObjectFifo inputs(wide, {.name = "in" + std::to_string(number)});
  const ObjectFifo outputs(wide, {.name = "out" + std::to_string(number)});
  const auto sources = inputs.cons().split(4);
  const auto targets = outputs.prod().join(4);
  for (int i = 0; i < 4; ++i) {
    program.worker([&] { triple(sources[i].cons(), targets[i].prod(), chunk); });
  }
  return {inputs, outputs};
}

Design many_cores(int count, int chunk, bool forget_offset = false) {
  Program program;
  std::vector<Column> columns;
  columns.reserve(count);
  for (int i = 0; i < count; ++i) columns.push_back(add_column(program, i, chunk));

  program.sequence({whole, whole}, [&](const Array& x, const Array& y) {
    const int share = size / count;
    for (int i = 0; i < count; ++i) {
      const auto from = AccessPattern::run(forget_offset ? 0 : i * share, share);
      const auto to = AccessPattern::run(i * share, share);
      columns[i].inputs.prod().fill(x, {.pattern = from});
      columns[i].outputs.cons().drain(y, {.pattern = to, .wait = true});
    }
  });
  return program.finish();
}

void explain_wrong_value() {
  const Tensor x = Tensor::arange(whole), y = Tensor::zeros(whole);
  Executable run(many_cores(8, 50, /*forget_offset=*/true));
  const Watch watch;
  run(x, y);
  std::cout << watch.explain(y, Tensor::arange(whole, /*start=*/0, /*step=*/3)).text << "\n";
  std::cout << "in1 began with " << watch.fifo("in1").at(0) << "\n";
}

void tune() {
  for (const int chunk : {50, 250, 1250, 6250}) {
    std::cout << "chunk " << chunk << ": ";
    try {
      check(many_cores(8, chunk));
    } catch (const Error& error) {
      std::cout << error.what() << "\n";
    }
  }
}

void name_bottleneck() {
  const Capture capture;
  check(many_cores(8, 250));
  std::cout << capture.bottlenecks()[0].sentence << "\n";
  capture.write_report("report.html");
}

int main(int count, char** words) {
  const std::string step = count == 2 ? words[1] : "";
  try {
    if (step == "one-core") {
      check(one_core(2000));
    } else if (step == "four-cores") {
      check(many_cores(1, 2000));
    } else if (step == "deadlock") {
      check(many_cores(8, 2000));
    } else if (step == "wrong-value") {
      explain_wrong_value();
    } else if (step == "tune") {
      tune();
    } else if (step == "report") {
      name_bottleneck();
    } else {
      std::cerr << "usage: tutorial one-core|four-cores|deadlock|wrong-value|tune|report\n";
      return 2;
    }
  } catch (const Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
