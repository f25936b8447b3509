#pragma once

/// @file
/// The functions that IRON's C++ hosts share, for options, instruction files, bfloat16 and
/// comparisons. All are inline, so they suit whichever compiler and cxxopts a host is built with.

// Hosts rely on this header for most of these.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>
#ifdef __STDCPP_BFLOAT16_T__
#include <stdfloat>
#endif

#include "cxxopts.hpp"
#include "xrt/xrt_device.h"
#include "xrt/xrt_kernel.h"

// test_utils.cpp sets this, so that the archive has each function that is marked with it.
#ifndef TEST_UTILS_API
/// Makes the functions below inline, unless `test_utils.cpp` has defined it otherwise.
#define TEST_UTILS_API inline
#endif

namespace test_utils {

/// Adds `--xclbin`, `--instr`, `--kernel` and the other options that hosts have in common.
TEST_UTILS_API void add_default_options(cxxopts::Options& options) {
  const auto number = [](const char* usual) { return cxxopts::value<int>()->default_value(usual); };
  auto add = options.add_options();
  add("help,h", "show these options");
  add("xclbin,x", "the xclbin to load", cxxopts::value<std::string>());
  add("kernel,k", "how the kernel's name starts", cxxopts::value<std::string>());
  add("instr,i", "the file of instructions", cxxopts::value<std::string>());
  add("verbosity,v", "how much to print", number("0"));
  add("verify", "check the results", cxxopts::value<bool>()->default_value("true"));
  add("iters", "how many runs to time", number("1"));
  add("warmup", "how many runs to make before those", number("0"));
  add("trace_sz,t", "the bytes of event trace to keep", number("0"));
  add("trace_file", "where the event trace goes",
      cxxopts::value<std::string>()->default_value("trace.txt"));
}

/// Throws unless the option was given, and names a file that can be read.
TEST_UTILS_API void check_arg_file_exists(const cxxopts::ParseResult& result, std::string name) {
  if (result.count(name) == 0) throw std::runtime_error("--" + name + " was not given");
  const std::string path = result[name].as<std::string>();
  if (!std::ifstream(path)) throw std::runtime_error("--" + name + ": cannot read " + path);
}

/// Parses the command line into `result`, and exits with status 1 after `--help` or a bad option. A
/// missing xclbin or file of instructions is only printed, since some hosts need neither.
TEST_UTILS_API void parse_options(int count, const char* arguments[], cxxopts::Options& options,
                                  cxxopts::ParseResult& result) {
  try {
    result = options.parse(count, arguments);
  } catch (const cxxopts::exceptions::parsing& error) {
    std::cerr << error.what() << '\n' << options.help() << '\n';
    std::exit(1);
  }
  if (result.count("help") > 0) {
    std::cout << options.help() << '\n';
    std::exit(1);
  }
  try {
    for (const char* name : {"xclbin", "instr"}) check_arg_file_exists(result, name);
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
  }
}

/// Reads the 32-bit words of a file of instructions, as `aiecc` writes it. Throws if it cannot be
/// read or ends inside a word.
TEST_UTILS_API std::vector<std::uint32_t> load_instr_binary(std::string path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::uint32_t> words;
  for (std::uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);)
    words.push_back(word);
  if (!file.eof()) throw std::runtime_error("cannot read the instructions in " + path);
  if (file.gcount() != 0) throw std::runtime_error(path + " ends in the middle of a word");
  return words;
}

/// Reads an older file of instructions, which has one hexadecimal word on each line. Throws for
/// anything else.
TEST_UTILS_API std::vector<std::uint32_t> load_instr_sequence(std::string path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read the instructions in " + path);
  std::vector<std::uint32_t> words;
  for (std::uint32_t word = 0; !(file >> std::ws).eof(); words.push_back(word)) {
    if (file >> std::hex >> word) continue;
    throw std::runtime_error(path + ": word " + std::to_string(words.size() + 1) +
                             " is not hexadecimal; a file from aiecc needs load_instr_binary");
  }
  return words;
}

/// Finds the earliest kernel in `file` whose name starts with `prefix`, and returns that name.
/// Throws if there is none.
TEST_UTILS_API std::string get_kernel_name(const xrt::xclbin& file, const std::string& prefix,
                                           int verbosity = 0) {
  std::string others;
  for (const xrt::xclbin::kernel& entry : file.get_kernels()) {
    std::string name = entry.get_name();
    if (verbosity > 0) std::cout << "The xclbin has the kernel " << name << '\n';
    if (name.compare(0, prefix.size(), prefix) == 0) return name;
    others += " '" + name + "'";
  }
  throw std::runtime_error("no kernel's name starts with '" + prefix + "'; there is" + others);
}

/// Opens the device, and loads the first kernel of the xclbin whose name starts with `prefix`.
TEST_UTILS_API void init_xrt_load_kernel(xrt::device& device, xrt::kernel& kernel, int verbosity,
                                         std::string path, std::string prefix) {
  if (verbosity > 0) std::cout << "Loading " << path << '\n';
  const xrt::xclbin file(path);
  const std::string name = get_kernel_name(file, prefix, verbosity);
  device = xrt::device(0);
  kernel = xrt::kernel(xrt::hw_context(device, device.register_xclbin(file)), name);
}

/// Writes an event trace to a text file, with each word in hexadecimal on a line of its own.
TEST_UTILS_API void write_out_trace(char* trace, std::size_t bytes, std::string path) {
  std::ofstream file(path);
  file << std::hex << std::setfill('0');
  for (std::uint32_t word = 0; bytes >= sizeof word; trace += sizeof word, bytes -= sizeof word) {
    std::memcpy(&word, trace, sizeof word);
    file << std::setw(8) << word << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write the trace to " + path);
}

/// Returns whether two numbers differ by less than `least`, or by less than `epsilon` times the sum
/// of their magnitudes.
TEST_UTILS_API bool nearly_equal(float a, float b, float epsilon = 128 * FLT_EPSILON,
                                 float least = FLT_MIN) {
  const float scale = std::fmin(std::fabs(a) + std::fabs(b), FLT_MAX);
  return a == b || std::fabs(a - b) < std::fmax(least, epsilon * scale);
}

#ifdef __STDCPP_BFLOAT16_T__
/// A bfloat16 number, as the compiler's own type.
using bfloat16_t = std::bfloat16_t;
#else
/// A bfloat16 number as its 16 bits, for a compiler that has no such type. Compute with the
/// functions below, and not with operators.
using bfloat16_t = std::uint16_t;
#endif

// These are static, because units of one program may differ in what `bfloat16_t` is.

/// Returns the number that has this bit pattern, with no conversion.
static inline bfloat16_t bfloat16_from_bits(std::uint16_t bits) {
  bfloat16_t number;
  std::memcpy(&number, &bits, sizeof bits);
  return number;
}

/// Widens a bfloat16 number, which is always exact.
static inline float bfloat16_to_float(bfloat16_t number) {
  std::uint16_t halves[2] = {};
  std::memcpy(&halves[1], &number, sizeof number);
  float wide;
  std::memcpy(&wide, halves, sizeof wide);
  return wide;
}

/// Rounds a float to the nearest bfloat16, with ties to even.
static inline bfloat16_t bfloat16_from_float(float number) {
  std::uint16_t halves[2];
  std::memcpy(halves, &number, sizeof number);
  const auto [dropped, kept] = halves;
  if (std::isnan(number)) return bfloat16_from_bits(kept | 0x40);
  const bool goes_up = dropped > 0x8000 || (dropped == 0x8000 && kept % 2 == 1);
  return bfloat16_from_bits(goes_up ? kept + 1 : kept);
}

/// Computes `a + b` in float, and rounds the result once.
static inline bfloat16_t bfloat16_add(bfloat16_t a, bfloat16_t b) {
  return bfloat16_from_float(bfloat16_to_float(a) + bfloat16_to_float(b));
}
/// Computes `a * b` in float, and rounds the result once.
static inline bfloat16_t bfloat16_mul(bfloat16_t a, bfloat16_t b) {
  return bfloat16_from_float(bfloat16_to_float(a) * bfloat16_to_float(b));
}
/// Computes `a / b` in float, and rounds the result once.
static inline bfloat16_t bfloat16_div(bfloat16_t a, bfloat16_t b) {
  return bfloat16_from_float(bfloat16_to_float(a) / bfloat16_to_float(b));
}
/// Computes the hyperbolic tangent in float, and rounds the result once.
static inline bfloat16_t bfloat16_tanh(bfloat16_t x) {
  return bfloat16_from_float(std::tanh(bfloat16_to_float(x)));
}

/// Widens both numbers to float, and compares them as `nearly_equal` does.
static inline bool nearly_equal_bfloat16(bfloat16_t a, bfloat16_t b,
                                         float epsilon = 128 * FLT_EPSILON, float least = FLT_MIN) {
  return nearly_equal(bfloat16_to_float(a), bfloat16_to_float(b), epsilon, least);
}

/// Returns a number strictly between `-range` and `range`, from one call of `rand()`.
inline std::int16_t random_int16_t(std::int32_t range = 1 << 16) {
  return static_cast<std::int16_t>(static_cast<std::int16_t>(std::rand()) % range);
}
/// Returns a number from 0 up to but excluding `range`, from one call of `rand()`.
inline std::int32_t random_int32_t(std::int32_t range = 1 << 16) { return std::rand() % range; }
/// Returns a number from `lowest` to `lowest + width`, from one call of `rand()`.
static inline bfloat16_t random_bfloat16_t(bfloat16_t width, bfloat16_t lowest) {
  const float stretched = bfloat16_to_float(width) * static_cast<float>(std::rand());
  return bfloat16_from_float(stretched / static_cast<float>(RAND_MAX) + bfloat16_to_float(lowest));
}

/// Prints a row-major matrix. If it has too many rows or columns, those in the middle are left out.
/// A negative `width` makes each cell as wide as the widest element.
template <class Element>
void print_matrix(const std::vector<Element>& matrix, int columns, int most_rows = 10,
                  int most_columns = 10, std::ostream& out = std::cout, const char* gap = "  ",
                  const char* ellipsis = " ... ", int width = -1) {
  const auto shown = [](int count, int most) {
    std::vector<int> indices;  // -1 stands for those that are left out.
    for (int i = 0; i < count; ++i) {
      if (count > most && i == most / 2) {
        indices.push_back(-1);
        i += count - most;
      }
      if (i < count) indices.push_back(i);
    }
    return indices;
  };
  const std::vector<int> shown_columns = shown(columns, most_columns);
  std::vector<std::string> cells;
  std::size_t widest = 0;
  for (const int row : shown(columns > 0 ? matrix.size() / columns : 0, most_rows)) {
    for (const int column : shown_columns) {
      std::ostringstream cell;
      cell << std::fixed << std::setprecision(2);
      row < 0 || column < 0 ? cell << ellipsis : cell << +matrix[row * columns + column];
      widest = std::max(widest, cells.emplace_back(cell.str()).size());
    }
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    out << std::setw(width < 0 ? static_cast<int>(widest) : width) << cells[i]
        << ((i + 1) % shown_columns.size() == 0 ? "\n" : gap);
  }
}

}  // namespace test_utils
