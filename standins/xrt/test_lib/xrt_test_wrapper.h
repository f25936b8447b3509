#pragma once

/// @file
/// A whole C++ host in one call, which fills the buffers, runs the kernel and checks the output. It
/// has both the present form of mlir-aie's `setup_and_run_aie` and the older ones.

#include <bitset>
#include <chrono>
#include <ctime>
#include <numeric>
#include <tuple>

#include "test_utils.h"

/// A host's command line, with the options of `test_utils::add_default_options`.
struct args {
  /// How much to print. With 0, only the times and the verdict are printed.
  int verbosity;
  /// Unless it is 0, the output of each timed run is checked.
  int do_verify;
  /// How many runs are timed, from `--iters`.
  int n_iterations;
  /// How many runs come before those, from `--warmup`.
  int n_warmup_iterations;
  /// How many bytes of event trace to keep, or 0 for none.
  int trace_size;
  /// The path of the file of instructions.
  std::string instr;
  /// The path of the file with the array's configuration.
  std::string xclbin;
  /// How the name of the kernel to run starts.
  std::string kernel;
  /// Where the event trace of the first timed run is written.
  std::string trace_file;
};

/// Reads the options from the arguments of `main`. It exits with status 1 after `--help` or a bad
/// option.
inline args parse_args(int count, const char* arguments[]) {
  cxxopts::Options options(arguments[0]);
  test_utils::add_default_options(options);
  cxxopts::ParseResult given;
  test_utils::parse_options(count, arguments, options, given);
  const auto number = [&](const char* name) { return given[name].as<int>(); };
  const auto text = [&](const char* name) { return given[name].as<std::string>(); };
  return {number("verbosity"), given["verify"].as<bool>(),
          number("iters"),     number("warmup"),
          number("trace_sz"),  text("instr"),
          text("xclbin"),      text("kernel"),
          text("trace_file")};
}

/// Returns 1 if the word has an odd number of bits set, and otherwise 0.
inline std::uint32_t getParity(std::uint32_t word) { return std::bitset<32>(word).count() % 2; }

/// Returns the header word of a control packet, with its parity bit. Operation 0 writes and 1
/// reads. `beats` is one less than the number of words, and the answer to a read comes in a packet
/// with the id `answer_id`.
inline std::uint32_t create_ctrl_pkt(int operation, int beats, int address, int answer_id = 28) {
  const auto field = [](int value, int bits, int place) {
    return (static_cast<std::uint32_t>(value) & ((1U << bits) - 1)) << place;
  };
  const std::uint32_t header = field(answer_id, 8, 24) | field(operation, 2, 22) |
                               field(beats, 2, 20) | field(address, 19, 0);
  return getParity(header) == 1 ? header : header | 1U << 31;
}

/// Describes one input of a design: its length, and how it is filled.
template <class Element>
struct InBuf {
  /// The C++ type of the values that the buffer holds.
  using elem_type = Element;
  /// The length of the buffer, in elements.
  int volume;
  /// Fills the buffer before the first run. It gets the elements and their number.
  void (*init)(Element*, int);
};

/// Describes the output of a design, which is also filled before the first run.
template <class Element>
struct OutBuf : InBuf<Element> {};

/// Describes an input of `volume` elements, whose type follows from the function that fills it.
template <class Element>
InBuf<Element> make_in(int volume, void (*init)(Element*, int)) {
  return {volume, init};
}

/// Describes an output of `volume` elements, whose type follows from the function that fills it.
template <class Element>
OutBuf<Element> make_out(int volume, void (*init)(Element*, int)) {
  return {{volume, init}};
}

namespace test_utils::detail {

/// The kernel, and its buffers in the order in which it takes them.
class Session {
 public:
  explicit Session(args options) : options_(std::move(options)) {
    std::srand(static_cast<unsigned>(std::time(nullptr)));
    init_xrt_load_kernel(device_, kernel_, options_.verbosity, options_.xclbin, options_.kernel);
  }

  /// Makes the buffer at `position`, and returns its elements.
  template <class Element>
  Element* add(std::size_t position, const InBuf<Element>& described) {
    auto* elements =
        add_bytes(position, described.volume * sizeof(Element)).template map<Element*>();
    described.init(elements, described.volume);
    return elements;
  }

  /// Adds two control packets, which ask a core for its status and for that of its trace unit.
  void add_status_requests(std::size_t position) {
    const std::uint32_t requests[] = {create_ctrl_pkt(1, 0, 0x32004),
                                      create_ctrl_pkt(1, 0, 0x320D8)};
    add_bytes(position, sizeof requests).write(requests);
  }

  /// The answers to control packets lie after the trace, so the buffer is larger than that.
  void add_trace(std::size_t position) {
    trace_ = add_bytes(position, 4 * static_cast<std::size_t>(options_.trace_size));
  }

  /// `count_errors` judges each timed run. Returns the host's exit status.
  int run(const std::function<int()>& count_errors) {
    const std::vector<std::uint32_t> words = load_instr_binary(options_.instr);
    xrt::bo instructions(device_, words.size() * sizeof words[0], XCL_BO_FLAGS_CACHEABLE,
                         kernel_.group_id(1));
    instructions.write(words.data());
    instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    xrt::run call(kernel_);
    call.set_arg(0, 3);
    call.set_arg(1, instructions);
    call.set_arg(2, words.size());
    for (auto& [index, buffer] : buffers_) {
      buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      call.set_arg(index, buffer);
    }

    int errors = 0;
    std::vector<double> times;
    for (int round = -options_.n_warmup_iterations; round < options_.n_iterations; ++round) {
      const auto start = std::chrono::steady_clock::now();
      call.start();
      if (call.wait() != ERT_CMD_STATE_COMPLETED) return verdict(errors + 1);
      const std::chrono::duration<double, std::micro> taken =
          std::chrono::steady_clock::now() - start;
      for (auto& [index, buffer] : buffers_) buffer.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
      if (round < 0) continue;
      times.push_back(taken.count());
      if (options_.do_verify != 0) errors += count_errors();
      if (round == 0 && trace_)
        write_out_trace(trace_.map<char*>(), options_.trace_size, options_.trace_file);
    }
    print_times(times);
    return verdict(errors);
  }

 private:
  xrt::bo& add_bytes(std::size_t position, std::size_t bytes) {
    const int index = 3 + static_cast<int>(position);
    return buffers_[index] =
               xrt::bo(device_, bytes, XRT_BO_FLAGS_HOST_ONLY, kernel_.group_id(index));
  }

  /// Scripts look for these three labels.
  static void print_times(const std::vector<double>& times) {
    if (times.empty()) return;
    const auto [least, most] = std::minmax_element(times.begin(), times.end());
    std::cout << "These times are the host's, on a virtual NPU; --report gives predicted ones.\n"
              << "Avg NPU time: " << std::accumulate(times.begin(), times.end(), 0.0) / times.size()
              << "us.\nMin NPU time: " << *least << "us.\nMax NPU time: " << *most << "us.\n";
  }

  static int verdict(int errors) {
    std::cout << (errors == 0 ? "PASS!" : "Error count: " + std::to_string(errors) + "\nFailed.")
              << std::endl;
    return errors == 0 ? 0 : 1;
  }

  args options_;
  xrt::device device_;
  xrt::kernel kernel_;
  std::map<int, xrt::bo> buffers_;
  xrt::bo trace_;
};

/// In the older forms, control packets are always the fourth buffer and a trace the fifth.
inline void add_older_trace(Session& session, const args& options, bool asks_status) {
  if (options.trace_size <= 0) return;
  if (asks_status) session.add_status_requests(3);
  session.add_trace(4);
}

}  // namespace test_utils::detail

/// Loads a design, fills its buffers, runs it, and prints the times and a verdict. Returns the
/// host's exit status: 0 if it passed, and otherwise 1.
///
/// The sequence takes the inputs and then the output, except that the last `trailing_inputs` come
/// after the output. If there is a trace, the buffers for control packets and the trace follow.
/// `verify` gets each input, the output, the first input's length and the verbosity, and returns a
/// count of errors.
template <class Verify, class Output, class... Inputs>
int setup_and_run_aie(Verify verify, std::tuple<InBuf<Inputs>...> inputs, OutBuf<Output> output,
                      const args& options, bool asks_status = false, int trailing_inputs = 0) {
  test_utils::detail::Session session(options);
  const std::size_t output_position = sizeof...(Inputs) - trailing_inputs;
  std::size_t next = 0;
  int volume = 0;
  const auto add_input = [&](const auto& input) {
    if (next == 0) volume = input.volume;
    const std::size_t position = next++;
    return session.add(position < output_position ? position : position + 1, input);
  };
  const auto given = std::apply(
      [&](const auto&... each) { return std::tuple<Inputs*...>{add_input(each)...}; }, inputs);
  Output* result = session.add(output_position, output);
  if (options.trace_size > 0) {
    if (asks_status) session.add_status_requests(++next);
    session.add_trace(++next);
  }
  return session.run([&] {
    return std::apply(
        [&](auto*... each) { return verify(each..., result, volume, options.verbosity); }, given);
  });
}

/// Runs a design with two inputs in the older form, which takes the functions as template
/// arguments.
template <class A, class B, class Output, void (*fill_a)(A*, int), void (*fill_b)(B*, int),
          void (*fill_output)(Output*, int), int (*verify)(A*, B*, Output*, int, int)>
int setup_and_run_aie(int a_volume, int b_volume, int output_volume, const args& options,
                      bool asks_status = false) {
  test_utils::detail::Session session(options);
  A* a = session.add(0, make_in(a_volume, fill_a));
  B* b = session.add(1, make_in(b_volume, fill_b));
  Output* result = session.add(2, make_out(output_volume, fill_output));
  add_older_trace(session, options, asks_status);
  return session.run([&] { return verify(a, b, result, a_volume, options.verbosity); });
}

/// Runs a design with one input in the older form, which takes the functions as template arguments.
template <class A, class Output, void (*fill_a)(A*, int), void (*fill_output)(Output*, int),
          int (*verify)(A*, Output*, int, int)>
int setup_and_run_aie(int a_volume, int output_volume, const args& options,
                      bool asks_status = false) {
  test_utils::detail::Session session(options);
  A* a = session.add(0, make_in(a_volume, fill_a));
  Output* result = session.add(1, make_out(output_volume, fill_output));
  add_older_trace(session, options, asks_status);
  return session.run([&] { return verify(a, result, a_volume, options.verbosity); });
}
