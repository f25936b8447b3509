#pragma once

// Every bundle has the same host program, which follows a text file of steps. This header writes
// that file, with the data that the steps read.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bundle/files.hpp"
#include "ironsand/core/tolerance.hpp"

namespace ironsand::bundle {

/// What the host program does, as shipped/host.cc reads it. Tensors that shared memory in the
/// virtual run share a buffer, so a step reads what an earlier one left, and a file is written only
/// where the host had put something else there.
class Steps {
 public:
  /// The data goes to `root` at once, and not through memory.
  explicit Steps(fs::path root) : root_(std::move(root)) {}

  void begin(std::string_view title);
  void load(const std::string& design);
  /// Before the call.
  void run(const std::string& sequence, const std::vector<Tensor>& tensors);
  /// After it.
  void expect(const Tensor& tensor, DType dtype, const Tolerance& tolerance);
  /// Forgets the step that was begun last. No other may follow.
  void drop_last();

  std::string text() const;

 private:
  struct Range {
    std::uintptr_t start, end;
  };
  struct Line {
    /// Each range follows the head as a buffer and an offset.
    std::string head;
    std::vector<Range> ranges = {};
    /// Set if the line puts a file in its range.
    std::string file = {};
    std::string tail = {};
  };

  Range keep(const Tensor& tensor);
  std::string store(const Tensor& tensor);
  bool is_in_place(const Tensor& tensor, Range range) const;

  fs::path root_;
  std::vector<Line> lines_;
  std::size_t last_step_ = 0;
  int step_count_ = 0;
  /// So that no other tensor takes their addresses.
  std::vector<Tensor> kept_;
  std::map<std::string, std::string> files_by_digest_;
};

}  // namespace ironsand::bundle
