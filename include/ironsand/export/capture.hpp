#pragma once

// Where the predicted time goes: a sentence, a page and a trace.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// What bounds the latest call of one design or graph.
struct Bottleneck {
  enum class Cause { dispatch, ddr, stream, core, sequence, shallow_fifo, deadlock };

  /// The design or graph, as the report names it.
  std::string name;
  Cause cause;
  /// Names the bottleneck and what would help. Its wording may change.
  std::string sentence;
  double predicted_nanoseconds;
};

/// What a device's trace units would have written during one call.
struct EventTrace {
  /// The used part of the host buffer.
  std::vector<std::uint32_t> words;
  /// Says what each unit watched, in lines that are comments to MLIR.
  std::string description;
};

/// Notes every call of a design or graph, on any thread, from now until `stop` or its own end.
///
///     Capture capture;
///     run(x, y);
///     std::cout << capture.bottlenecks()[0].sentence;
///     capture.write_report("report.html");
class Capture {
 public:
  Capture();
  ~Capture();
  Capture(Capture&&) noexcept;
  Capture& operator=(Capture&&) noexcept;

  void stop();

  /// One for each design or graph, in the order of their first calls.
  std::vector<Bottleneck> bottlenecks() const;
  /// A self-contained HTML file, with a page for the latest call of each design or graph.
  void write_report(const std::filesystem::path& path, Location where = {}) const;
  /// The calls one after another, as Chrome trace JSON for Perfetto.
  void write_trace(const std::filesystem::path& path, Location where = {}) const;
  /// Of this thread's latest call of a design with `Program::enable_trace`.
  EventTrace event_trace(Location where = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The events as a JSON array in Chrome's trace format, with times in cycles.
std::string parse_event_trace(const EventTrace& trace, Location where = {});

}  // namespace ironsand
