// What this machine can do at best: machine_limits THREADS. It is built for this processor.

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif
using Floats = float __attribute__((vector_size(vector_bytes)));
using Words = std::uint32_t __attribute__((vector_size(vector_bytes)));

constexpr std::int64_t memory_bytes = 256 << 20;
constexpr std::int64_t passes = 1 << 22;
/// Enough sums to hide the latency of a multiply-add, and few enough to stay in registers.
constexpr int chains = 12;

/// Makes the compiler keep the work that led to `value`.
void keep(const auto& value) { asm volatile("" : : "m"(value)); }

/// Several streams at once draw more from memory than one does.
void read_all(const std::byte* start, std::int64_t bytes) {
  constexpr int streams = 4;
  const auto* words = reinterpret_cast<const Words*>(start);
  const std::int64_t length = bytes / vector_bytes / streams;
  Words sum = {};
  for (std::int64_t i = 0; i < length; ++i) {
    _Pragma("GCC unroll 4") for (int stream = 0; stream < streams; ++stream) sum ^=
        words[stream * length + i];
  }
  keep(Words(sum));
}

void multiply_and_add(float factor) {
  std::array<Floats, chains> sums{};
  for (int i = 0; i < chains; ++i) sums[i] += static_cast<float>(i);
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    _Pragma("GCC unroll 12") for (Floats& sum : sums) sum = sum * factor + factor;
  }
  Floats total = {};
  _Pragma("GCC unroll 12") for (const Floats& sum : sums) total += sum;
  keep(total);
}

double seconds_on(int threads, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) running.emplace_back(work, i);
  for (std::thread& thread : running) thread.join();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const int threads = std::stoi(words[1]);
  const auto memory = ironsand::Tensor::arange(ironsand::array_of<std::int32_t>(memory_bytes / 4));
  const std::int64_t share = memory_bytes / threads / 4096 * 4096;
  const double operations = 2.0 * vector_bytes / sizeof(float) * chains * passes;
  for (int round = 0; round < 9; ++round) {
    const double reading =
        seconds_on(threads, [&](int i) { read_all(memory.data() + i * share, share); });
    std::printf("GB/s %g\n", static_cast<double>(share) * threads / reading / 1e9);
    const double computing =
        seconds_on(threads, [](int i) { multiply_and_add(0.5F / static_cast<float>(i + 1)); });
    std::printf("GFLOP/s %g\n", operations * threads / computing / 1e9);
  }
}
