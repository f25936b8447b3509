// A graph that holds a weight and a state: a moving average for each of four sensors.

#include <cstdio>
#include <ironsand/graph/graph.hpp>

using namespace ironsand;

int main() {
  const Type reading = array_of<bf16>(256);
  const Handle gain = weight(Tensor::random(reading, 1, 0.5, 1.5), "gain");
  const Handle averages = state(array_of<bf16>(4, 256), "averages");

  // `sensor` is given with each call, so one compile serves all four rows.
  Graph smooth({"x", scratchpad("sensor")}, [&](const Handle& x, const Expression& sensor) {
    const Handle average = copy(averages[sensor]) * 0.75 + x * gain;
    copy(average, averages[sensor]);
    return average;
  });

  // The reference has a copy of the state of its own, which advances in step with the device's.
  int seed = 2;
  for (const int sensor : {0, 3, 0, 0, 1}) {
    const Tensor x = Tensor::random(reading, seed++);
    const Verdict verdict = compare(smooth(x, sensor), smooth.reference({x}, {{"sensor", sensor}}),
                                    Tolerance::bf16_ulps(1));
    std::printf("sensor %d: %s\n", sensor, verdict.detail.c_str());
    if (!verdict) return 1;
  }
  std::puts("PASS!");
}
