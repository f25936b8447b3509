#include "machine/core/prints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "core/value_text.hpp"

namespace ironsand::machine {
namespace {

std::atomic<void (*)(const std::string&)> line_printer = nullptr;
thread_local bool prints_are_muted = false;

}  // namespace

bool has_prints(const Image& image) {
  const auto prints = [](const Bytecode& code) { return !code.prints.empty(); };
  return prints(image.sequence) || std::ranges::any_of(image.cores, prints);
}

std::string message_of(const ir::Print& op, const ir::Body& body, std::span<const int> sources,
                       std::span<const Scalar> registers) {
  std::string message = op.texts.front();
  for (std::size_t i = 0; i < op.values.size(); ++i) {
    const ir::ValueInfo& value = body.values[op.values[i]];
    const Scalar own = registers[sources[i]];
    message += value.type.is_scalar() ? number_text(value.type.dtype, own)
                                      : array_text(value.type, own.pointer, value.strides);
    message += op.texts[i + 1];
  }
  return message;
}

void print_line(const std::string& line) {
  if (prints_are_muted) return;
  if (const auto printer = line_printer.load()) return printer(line);
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void set_line_printer(void (*printer)(const std::string& line)) { line_printer = printer; }

MutedPrints::MutedPrints() : was_muted_(std::exchange(prints_are_muted, true)) {}

MutedPrints::~MutedPrints() { prints_are_muted = was_muted_; }

}  // namespace ironsand::machine
