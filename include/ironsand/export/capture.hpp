#pragma once

/// @file
/// Shows where the predicted time of a call goes, as a sentence, an HTML report or a trace.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// What limits the speed of the latest call of one design or graph.
struct Bottleneck {
  /// The part of the system that takes most of the predicted time.
  enum class Cause {
    dispatch,      ///< The fixed cost of starting a call on the device.
    ddr,           ///< The bandwidth of the host's memory.
    stream,        ///< The rate at which one stream carries data.
    core,          ///< The computation on one core.
    sequence,      ///< The time that the sequence takes to issue its transfers.
    shallow_fifo,  ///< A fifo with too few buffers to overlap transfers and computation.
    deadlock,      ///< The call never finished.
  };

  /// The design or graph, as the report names it.
  std::string name;
  /// The sort of limit. A program should test this, and not the sentence.
  Cause cause;
  /// Names the bottleneck and what would help. Its wording may change.
  std::string sentence;
  /// How long the whole call is predicted to take on the device.
  double predicted_nanoseconds;
};

/// What a device's trace units would have written during one call.
struct EventTrace {
  /// The packets of the trace, as the part of the host buffer that they fill.
  std::vector<std::uint32_t> words;
  /// Says what each unit watched, in lines that are comments to MLIR.
  std::string description;
};

/// Records the timing of every call of a design or graph, on any thread, until `stop` is called or
/// the capture is destroyed.
///
///     Capture capture;
///     run(x, y);
///     std::cout << capture.bottlenecks()[0].sentence;
///     capture.write_report("report.html");
class Capture {
 public:
  /// Starts recording at once. Calls that were made earlier are not seen.
  Capture();
  ~Capture();
  Capture(Capture&&) noexcept;
  Capture& operator=(Capture&&) noexcept;

  /// Ignores later calls. What has been recorded stays readable.
  void stop();

  /// Returns one bottleneck for each design or graph, in the order of their first calls.
  std::vector<Bottleneck> bottlenecks() const;
  /// Writes a self-contained HTML file, with a page for the latest call of each design or graph.
  void write_report(const std::filesystem::path& path, Location where = {}) const;
  /// Writes the predicted timelines of the calls, one after another, as Chrome trace JSON that
  /// Perfetto can open.
  void write_trace(const std::filesystem::path& path, Location where = {}) const;
  /// Returns the event trace of this thread's latest call of a design that has
  /// `Program::enable_trace`. Throws `StateError` if there was no such call.
  EventTrace event_trace(Location where = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Decodes the packets of an event trace into a JSON array in Chrome's trace format, with times in
/// cycles.
std::string parse_event_trace(const EventTrace& trace, Location where = {});

}  // namespace ironsand
