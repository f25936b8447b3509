// Runs the steps of this bundle on an NPU, and compares each result with the virtual run's.
// Start it in the bundle's folder. It exits with 0 if all agree, 1 if some differ, and 2 on an
// error.
//
// A line of steps.txt is one of:
//   buffer BYTES                        makes the next buffer; they count from 0
//   step TEXT                           names what follows
//   load DESIGN                         configures the array anew
//   write BUFFER OFFSET FILE            puts a file into a buffer
//   run SEQUENCE (BUFFER OFFSET BYTES)...
//   expect BUFFER OFFSET FILE DTYPE RTOL ATOL ULPS SHARE
// `expect` then writes its file, so that each step is judged alone. With --chain it does not.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "xrt/xrt_bo.h"
#include "xrt/xrt_device.h"
#include "xrt/xrt_hw_context.h"
#include "xrt/xrt_kernel.h"

namespace host {

std::vector<char> read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<char> bytes(file ? static_cast<std::size_t>(file.tellg()) : 0);
  if (!file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    throw std::runtime_error("cannot read " + path);
  return bytes;
}

template <class T>
T next(std::istream& line) {
  T value{};
  if (!(line >> value)) throw std::runtime_error("a field is missing or malformed");
  return value;
}

template <class T>
T value_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// How near two elements must be. Whatever is not a float must have the same bits.
class Comparison {
 public:
  explicit Comparison(std::istream& line)
      : dtype_(next<std::string>(line)),
        rtol_(next<double>(line)),
        atol_(next<double>(line)),
        ulps_(next<int>(line)),
        share_(next<double>(line)) {
    const std::size_t digits = dtype_.find_first_of("0123456789");
    if (digits != std::string::npos)
      width_ = std::clamp(std::stoul(dtype_.substr(digits)) / 8, 1UL, 8UL);
  }

  /// Prints the outcome.
  bool judge(const char* actual, const std::vector<char>& expected) const {
    const std::size_t count = expected.size() / width_;
    std::size_t unequal = 0, missed = 0, first = 0;
    bool are_finite = true;
    for (std::size_t i = 0; i < count; ++i) {
      const char *a = actual + i * width_, *e = expected.data() + i * width_;
      if (std::memcmp(a, e, width_) == 0) continue;
      ++unequal;
      if (is_near(a, e)) continue;
      if (missed++ == 0) first = i;
      are_finite = are_finite && std::isfinite(number(a)) && std::isfinite(number(e));
    }
    const bool agrees =
        are_finite && static_cast<double>(missed) <= share_ * static_cast<double>(count);
    std::cout << (agrees ? "  ok: " : "  DIFFERS: ") << count - unequal << " of " << count
              << " elements have the same bits";
    if (missed > 0) {
      std::cout << "; " << missed << " out of tolerance, first element " << first << ": "
                << number(actual + first * width_) << " instead of "
                << number(expected.data() + first * width_);
    }
    std::cout << '\n';
    return agrees;
  }

 private:
  double number(const char* bytes) const {
    if (dtype_ == "float64") return value_at<double>(bytes);
    if (dtype_ == "float32") return value_at<float>(bytes);
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, width_);
    if (dtype_ == "bfloat16") {
      const auto word = static_cast<std::uint32_t>(bits << 16);
      return value_at<float>(reinterpret_cast<const char*>(&word));
    }
    const bool is_negative = dtype_[0] == 'i' && bits >> (8 * width_ - 1) != 0;
    if (!is_negative) return static_cast<double>(bits);
    if (width_ < sizeof bits) bits |= ~std::uint64_t{0} << 8 * width_;
    return static_cast<double>(static_cast<std::int64_t>(bits));
  }

  bool is_near(const char* actual, const char* expected) const {
    if (dtype_ != "bfloat16" && dtype_ != "float32" && dtype_ != "float64") return false;
    const double a = number(actual), e = number(expected);
    if (a == e || (std::isnan(a) && std::isnan(e))) return true;
    if (!std::isfinite(a) || !std::isfinite(e)) return false;
    const auto place = [](const char* bytes) {
      const int bits = value_at<std::uint16_t>(bytes);
      return bits < 0x8000 ? bits : 0x8000 - bits;
    };
    // A core has no denormals.
    const double least = std::max<double>(atol_, std::numeric_limits<float>::min());
    return std::abs(a - e) < std::max(least, rtol_ * (std::abs(a) + std::abs(e))) ||
           (dtype_ == "bfloat16" && std::abs(place(actual) - place(expected)) <= ulps_);
  }

  std::string dtype_;
  double rtol_, atol_;
  int ulps_;
  double share_;
  std::size_t width_ = 1;
};

class Runner {
 public:
  explicit Runner(bool chains) : chains_(chains) {}

  void perform(const std::string& command, std::istream& line) {
    if (command == "buffer") {
      buffers_.emplace_back(device_, next<std::size_t>(line), XRT_BO_FLAGS_HOST_ONLY, 0);
    } else if (command == "step") {
      std::cout << "step" << line.rdbuf() << '\n' << std::flush;
    } else if (command == "load") {
      load(next<std::string>(line));
    } else if (command == "write" || command == "expect") {
      const auto buffer = next<std::size_t>(line), offset = next<std::size_t>(line);
      const std::vector<char> bytes = read_file(next<std::string>(line));
      xrt::bo& whole = holder(buffer, offset, bytes.size());
      if (command == "expect") {
        whole.sync(XCL_BO_SYNC_BO_FROM_DEVICE, bytes.size(), offset);
        ++compared;
        if (!Comparison(line).judge(whole.map<char*>() + offset, bytes)) ++differing;
        if (chains_) return;
      }
      std::memcpy(whole.map<char*>() + offset, bytes.data(), bytes.size());
      whole.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes.size(), offset);
    } else if (command == "run") {
      run(line);
    } else {
      throw std::runtime_error("there is no command '" + command + "'");
    }
  }

  int compared = 0, differing = 0;

 private:
  xrt::bo& holder(std::size_t buffer, std::size_t offset, std::size_t bytes) {
    if (buffer >= buffers_.size() || offset > buffers_[buffer].size() ||
        bytes > buffers_[buffer].size() - offset) {
      throw std::runtime_error("this does not lie inside a buffer");
    }
    return buffers_[buffer];
  }

  void load(const std::string& design) {
    // The context is closed first, so that no state of the last design is left.
    kernel_.reset();
    context_.reset();
    folder_ = "build/" + design;
    const xrt::xclbin configuration(folder_ + "/final.xclbin");
    device_.register_xclbin(configuration);
    context_.emplace(device_, configuration.get_uuid());
    kernel_.emplace(*context_, "MLIR_AIE");
  }

  void run(std::istream& line) {
    if (!kernel_) throw std::runtime_error("no design is loaded");
    const std::vector<char> code =
        read_file(folder_ + "/insts_main_" + next<std::string>(line) + ".bin");
    xrt::bo instructions(device_, code.size(), XCL_BO_FLAGS_CACHEABLE, kernel_->group_id(1));
    std::memcpy(instructions.map<char*>(), code.data(), code.size());
    instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE, code.size(), 0);

    std::vector<xrt::bo> tensors;
    while (!(line >> std::ws).eof()) {
      const auto buffer = next<std::size_t>(line), offset = next<std::size_t>(line);
      const auto bytes = next<std::size_t>(line);
      const xrt::bo& whole = holder(buffer, offset, bytes);
      tensors.push_back(offset == 0 ? whole : xrt::bo(whole, bytes, offset));
    }
    constexpr std::uint64_t run_instructions = 3;
    xrt::run call(*kernel_);
    call.set_arg(0, run_instructions);
    call.set_arg(1, instructions);
    call.set_arg(2, static_cast<std::uint32_t>(code.size() / sizeof(std::uint32_t)));
    int position = 3;
    for (xrt::bo& tensor : tensors) call.set_arg(position++, tensor);

    const auto start = std::chrono::steady_clock::now();
    call.start();
    const auto state = call.wait(std::chrono::milliseconds(60'000));
    if (state != ERT_CMD_STATE_COMPLETED)
      throw std::runtime_error("the call ended in XRT's state " + std::to_string(state));
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    std::cout << "  ran in " << taken.count() << " us\n";
  }

  bool chains_;
  xrt::device device_{0U};
  std::vector<xrt::bo> buffers_;
  std::string folder_;
  std::optional<xrt::hw_context> context_;
  std::optional<xrt::kernel> kernel_;
};

int run_steps(bool chains) {
  std::string place;
  try {
    const std::vector<char> text = read_file("steps.txt");
    std::istringstream steps(std::string(text.begin(), text.end()));
    Runner runner(chains);
    int number = 0;
    for (std::string whole, command; std::getline(steps, whole);) {
      place = "steps.txt:" + std::to_string(++number) + ": ";
      std::istringstream line(whole);
      if (line >> command && command[0] != '#') runner.perform(command, line);
    }
    place.clear();
    if (runner.compared == 0) throw std::runtime_error("the virtual run left nothing to compare");
    std::cout << (runner.differing == 0 ? "PASS: " : "FAIL: ") << runner.compared - runner.differing
              << " of " << runner.compared << " results agree\n";
    return runner.differing == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << place << "error: " << error.what() << '\n';
    return 2;
  }
}

}  // namespace host

int main(int count, char** arguments) {
  const bool chains = count == 2 && std::strcmp(arguments[1], "--chain") == 0;
  if (count == 1 || chains) return host::run_steps(chains);
  std::cerr << "usage: build/host [--chain]\n";
  return 2;
}
