#pragma once

/// @file
/// Records what went through a design while it ran, and finds who wrote each element of its
/// results.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/tolerance.hpp"
#include "ironsand/export/capture.hpp"

namespace ironsand {

/// What a `Watch` checks, and how much of a run it keeps.
struct WatchOptions {
  /// Runs a copy of each design under the sanitizer in its place. The copy starts from a fresh
  /// load.
  bool sanitize = false;
  /// The names of the fifos whose objects are kept. By default, all are.
  std::optional<std::vector<std::string>> fifos = {};
  /// The most memory that kept objects and steps may take. Beyond it the oldest are dropped, with a
  /// warning. With 0, only findings, buffers and times are kept.
  std::int64_t max_bytes = std::int64_t{256} << 20;
};

/// Where one element of a host tensor came from.
struct Origin {
  /// What gave the element its value.
  enum class Kind {
    store,      ///< A worker's traced store or copy, or a word that the sequence wrote.
    kernel,     ///< A kernel call changed it. If the kernel left it as it was, it is `unwritten`.
    unwritten,  ///< It was sent on from memory in which nothing had written it.
    argument,   ///< It came from a tensor of the call, and no worker changed it.
    initial_value,  ///< It is the value that a buffer or a fifo was declared with.
    padding,        ///< A descriptor added it to the stream as padding.
    not_drained,    ///< No transfer wrote this element of the tensor.
    unknown,        ///< It was written before the watch began, or the record has been dropped.
  };
  /// Identifies one of the objects that went through a fifo.
  struct Object {
    /// The name of the fifo that carried it.
    std::string fifo;
    /// Its number in that fifo, counted from 0 since the watch began.
    std::int64_t object;

    /// Two are equal if they have the same fifo and the same number.
    bool operator==(const Object&) const = default;
  };

  /// What wrote the element. It decides which of the other fields are set.
  Kind kind = Kind::unknown;
  /// The call during which it was written, counted from 0 among those that were watched.
  std::int64_t call = 0;
  /// The name of the worker that wrote it, if one did.
  std::optional<std::string> worker = {};
  /// The column and row of the tile on which it was written.
  std::optional<std::pair<int, int>> tile = {};
  /// The name of the fifo, if it was written into a fifo's object.
  std::optional<std::string> fifo = {};
  /// The name of the buffer, if it was written into a buffer.
  std::optional<std::string> buffer = {};
  /// The number of that fifo's object, counted from 0 since the watch began.
  std::optional<std::int64_t> object = {};
  /// Its flat index in the object, the buffer or the argument.
  std::optional<std::int64_t> index = {};
  /// The line of the store or of the kernel call.
  Location where = Location::unknown();
  /// The symbol of the kernel, if a kernel call wrote it.
  std::optional<std::string> kernel = {};
  /// The objects of other fifos that the worker held at that moment.
  std::vector<Object> inputs = {};
  /// The fifos that carried it to the host, in order.
  std::vector<std::string> path = {};
  /// The whole origin as a sentence for people. Its wording may change.
  std::string text = {};
};

/// What the wrong elements of a result have in common.
struct Explanation {
  /// A regularity among the wrong elements that hints at their cause.
  enum class Pattern {
    one_core,       ///< One worker made them all, and others made right ones.
    one_object,     ///< They lie in one object, and other objects are right.
    tail,           ///< Every object is wrong from some index to its end.
    never_written,  ///< No worker or no transfer wrote them.
    previous_call,  ///< They are what an earlier call made.
    reordered,      ///< They are the right values in other places.
  };

  /// How many elements lie outside the tolerance.
  std::int64_t wrong = 0;
  /// Every regularity that was found. There may be none.
  std::vector<Pattern> patterns = {};
  /// The flat index of the first wrong element, if there is one.
  std::optional<std::int64_t> first = {};
  /// Where that first wrong element came from.
  std::optional<Origin> origin = {};
  /// The explanation as a few lines for people. Their wording may change.
  std::string text = {};
};

/// One step of a graph, with copies of its operands.
struct WatchedStep {
  /// The name of the graph that the step belongs to.
  std::string graph;
  /// Its place among the graph's steps.
  int index;
  /// The operator's name with the values of its fields, as text.
  std::string op;
  /// The part of the model that it belongs to, going by the names of weights. It may be empty.
  std::string layer;
  /// The line of the graph's body that made the step.
  Location where;
  /// The tensors that the step reads, as they were before it ran.
  std::vector<Tensor> inputs;
  /// The tensors that the step writes, as they were after it ran.
  std::vector<Tensor> outputs;
};

/// Records the inside of every call of a design or graph, on any thread, until `stop` is called or
/// the watch is destroyed. Watched calls run one at a time, on one thread. What it has seen stays
/// readable after a deadlock or a crash. Objects are counted from 0, from the start of the watch.
///
///     Watch watch;
///     run(x, y);
///     std::cout << watch.explain(y, expected).text;
class Watch {
 public:
  /// Starts recording at once. Throws if `options.max_bytes` is negative.
  explicit Watch(const WatchOptions& options = {}, Location where = {});
  ~Watch();
  Watch(Watch&&) noexcept;
  Watch& operator=(Watch&&) noexcept;

  /// Ignores later calls. What has been recorded stays readable.
  void stop();

  /// Returns the objects that were released into a fifo, in order, along a new first axis. Those of
  /// a fill or a link are as its DMA sent them. Fifos with the same name and type count as one.
  /// Throws `KeyError` if no such fifo was kept.
  Tensor fifo(std::string_view name, Location where = {}) const;
  /// Returns how many of a fifo's first objects `fifo` leaves out, because `max_bytes` was reached.
  std::int64_t dropped(std::string_view name, Location where = {}) const;
  /// Returns a copy of what the buffer held at the end of the latest call of its design. Throws
  /// `KeyError` if no watched design has such a buffer.
  Tensor buffer(std::string_view name, Location where = {}) const;
  /// Returns the steps of the graphs that were called, in the order in which they ran.
  std::vector<WatchedStep> steps() const;
  /// Returns the warnings and errors of the watched calls. Each is listed once, and at most 1000
  /// are kept.
  std::vector<Diagnostic> findings() const;

  /// Follows the element at a flat index back through transfers and links to whatever wrote it.
  /// `tensor` must be memory that a watched call was given, and not a copy of it.
  Origin origin(const Tensor& tensor, std::int64_t index, Location where = {}) const;
  /// Compares as `compare` does, and looks for what the wrong elements share.
  Explanation explain(const Tensor& actual, const Tensor& expected,
                      const std::optional<Tolerance>& tolerance = {}, Location where = {}) const;

  /// Returns the sum of the predicted times of all the watched calls that finished.
  double predicted_nanoseconds() const;
  /// Returns what limits the speed of the latest call. Throws `StateError` if no call has run to
  /// its end or into a deadlock.
  Bottleneck bottleneck(Location where = {}) const;
  /// Returns the HTML page that `Capture::write_report` would write, with the first and last
  /// objects of each fifo added.
  std::string report() const;
  /// Saves the HTML page of `report` as a file. Throws if the file cannot be written.
  void write_report(const std::filesystem::path& path, Location where = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ironsand
