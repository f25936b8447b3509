#pragma once

// `print_` and `assert_` make a message from what a body holds at run time. A printed line goes to
// standard output, or wherever the program has sent prints instead.

#include <span>
#include <string>

#include "compile/image.hpp"

namespace ironsand::machine {

/// Such a design runs on one thread, so that its lines always come in the same order.
bool has_prints(const Image& image);

/// `sources` names the register of each of the operation's values.
std::string message_of(const ir::Print& op, const ir::Body& body, std::span<const int> sources,
                       std::span<const Scalar> registers);

void print_line(const std::string& line);
/// Python sets this once, so that notebooks and test runners see the lines.
void set_line_printer(void (*printer)(const std::string& line));

/// While it lives this thread prints nothing, because it runs something for the second time.
class MutedPrints {
 public:
  MutedPrints();
  ~MutedPrints();
  MutedPrints(const MutedPrints&) = delete;
  MutedPrints& operator=(const MutedPrints&) = delete;

 private:
  bool was_muted_;
};

}  // namespace ironsand::machine
