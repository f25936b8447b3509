// A host made of `test_utils` and both forms of its wrapper, for the design of conftest.py.

#include "parameter_scratchpad.h"
#include "xrt/experimental/xrt_kernel.h"
#include "xrt/experimental/xrt_queue.h"
#include "xrt/xrt_graph.h"
#include "xrt_test_wrapper.h"

namespace {

void count_up(int* values, int count) { std::iota(values, values + count, 0); }
void clear(int* values, int count) { std::fill_n(values, count, -1); }

int print_added(int* x, int* y, int count, int /*verbosity*/) {
  std::cout << "added " << y[count - 1] - x[count - 1] << '\n';
  return y[0] == 3 ? 1 : 0;
}

void print_helpers() {
  using namespace test_utils;
  // The first two are ties, which go to the even neighbour.
  for (const float number : {257.0F, 259.0F, 257.5F, NAN})
    std::cout << bfloat16_to_float(bfloat16_from_float(number)) << ' ';
  std::cout << nearly_equal(100, 101, 0.01F) << nearly_equal(100, 103, 0.01F) << '\n';
  print_matrix(std::vector<std::int8_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 5, 2, 2, std::cout, " ",
               "~");

  std::ofstream("params.txt") << "2\r\ngain 1 i32 core\r\nstart 0 i32 addr\r\n";
  std::uint32_t words[2] = {9, 9};
  ParameterScratchpad parameters(words, "params.txt");
  parameters.write("gain", 5);
  std::cout << words[0] << ' ' << words[1] << ' ' << std::hex << create_ctrl_pkt(1, 0, 0x32004)
            << std::dec << '\n';
}

/// The second queue must not go on before the first has.
void print_queue_order() {
  std::promise<void> gate;
  std::string order;
  xrt::queue first, second;
  first.enqueue(gate.get_future().share());
  second.enqueue(first.enqueue([&] { order += 'a'; }));
  const auto last = second.enqueue([&] { return order + 'b'; });
  gate.set_value();
  std::cout << last.get() << '\n';
}

void misuse(const args& options) {
  xrt::device device;
  xrt::kernel kernel;
  test_utils::init_xrt_load_kernel(device, kernel, 0, options.xclbin, "MLIR");
  alignas(4096) static int own[2048];
  xrt::bo x(device, own, sizeof own, XRT_BO_FLAGS_HOST_ONLY, kernel.group_id(3));
  try {
    kernel(x, x).wait2();
  } catch (const xrt::run::command_error& error) {
    std::cout << "state " << error.get_command_state() << " at line " << __LINE__ - 2 << '\n';
  }
}

}  // namespace

int main(int count, const char* arguments[]) {
  const args options = parse_args(count, arguments);
  print_helpers();
  misuse(options);
  print_queue_order();
  return setup_and_run_aie(print_added, std::make_tuple(make_in(2048, count_up)),
                           make_out(2048, clear), options) +
         setup_and_run_aie<int, int, count_up, clear, print_added>(2048, 2048, options);
}
