#pragma once

// What went through a design while it ran, and who wrote each element of its results.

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

struct WatchOptions {
  /// Runs a sanitized copy of each design in its place. The copy starts from a load.
  bool sanitize = false;
  /// The fifos whose objects are kept. By default, all.
  std::optional<std::vector<std::string>> fifos = {};
  /// The most that kept objects and steps may take; past it the oldest are dropped, with a warning.
  /// With 0, only findings, buffers and times are kept.
  std::int64_t max_bytes = std::int64_t{256} << 20;
};

/// Where one element of a host tensor came from.
struct Origin {
  enum class Kind {
    store,          ///< A worker's traced store or copy, or a word that the sequence wrote.
    kernel,         ///< A kernel call. If the kernel left the element as it was, see `unwritten`.
    unwritten,      ///< It was sent on from memory in which nothing had written it.
    argument,       ///< It came from a tensor of the call, and no worker changed it.
    initial_value,  ///< Of a buffer or a fifo.
    padding,        ///< A descriptor made it up.
    not_drained,    ///< No transfer wrote this element of the tensor.
    unknown,        ///< It was written before the watch began, or the record has been dropped.
  };
  struct Object {
    std::string fifo;
    std::int64_t object;

    bool operator==(const Object&) const = default;
  };

  Kind kind = Kind::unknown;
  /// The call during which it was written, counted from 0 among those that were watched.
  std::int64_t call = 0;
  std::optional<std::string> worker = {};
  /// Column and row.
  std::optional<std::pair<int, int>> tile = {};
  /// It was written into an object of this fifo, or else into this buffer.
  std::optional<std::string> fifo = {}, buffer = {};
  /// Its place in `Watch::fifo`.
  std::optional<std::int64_t> object = {};
  /// Its flat index in the object, the buffer or the argument.
  std::optional<std::int64_t> index = {};
  /// The store or the kernel call.
  Location where = Location::unknown();
  std::optional<std::string> kernel = {};
  /// The objects of other fifos that the worker held at that moment.
  std::vector<Object> inputs = {};
  /// The fifos that carried it to the host, in order.
  std::vector<std::string> path = {};
  /// All of that in a sentence. Its wording may change.
  std::string text = {};
};

/// What the wrong elements of a result have in common.
struct Explanation {
  enum class Pattern {
    one_core,       ///< One worker made them all, and others made right ones.
    one_object,     ///< They lie in one object, and other objects are right.
    tail,           ///< Every object is wrong from some index to its end.
    never_written,  ///< No worker or no transfer wrote them.
    previous_call,  ///< They are what an earlier call made.
    reordered,      ///< They are the right values in other places.
  };

  std::int64_t wrong = 0;
  std::vector<Pattern> patterns = {};
  /// The flat index of the first wrong element, and where it came from.
  std::optional<std::int64_t> first = {};
  std::optional<Origin> origin = {};
  /// A few lines for people. Their wording may change.
  std::string text = {};
};

/// One step of a graph, with copies of its operands.
struct WatchedStep {
  std::string graph;
  /// Its place among the graph's steps.
  int index;
  /// The operator with its fields.
  std::string op;
  /// The part of the model that it belongs to, going by the names of weights. It may be empty.
  std::string layer;
  Location where;
  std::vector<Tensor> inputs, outputs;
};

/// Looks inside every call of a design or graph, on any thread, from now until `stop` or its own
/// end. Watched calls run one at a time, on one thread. What it has seen stays readable after a
/// deadlock or a crash. Objects are counted from 0, from the start of the watch.
///
///     Watch watch;
///     run(x, y);
///     std::cout << watch.explain(y, expected).text;
class Watch {
 public:
  explicit Watch(const WatchOptions& options = {}, Location where = {});
  ~Watch();
  Watch(Watch&&) noexcept;
  Watch& operator=(Watch&&) noexcept;

  void stop();

  /// The objects that were released into a fifo, in order, along a new first axis. Those of a fill
  /// or a link are as its DMA sent them. Fifos with one name and type count as one.
  Tensor fifo(std::string_view name, Location where = {}) const;
  /// How many of its first objects `fifo` leaves out, because `max_bytes` was reached.
  std::int64_t dropped(std::string_view name, Location where = {}) const;
  /// A copy of what the buffer held when the latest call that has it ended.
  Tensor buffer(std::string_view name, Location where = {}) const;
  /// The steps of graphs, in the order in which they ran.
  std::vector<WatchedStep> steps() const;
  /// The warnings and errors, each once, and at most 1000.
  std::vector<Diagnostic> findings() const;

  /// Follows an element back through transfers and links. `tensor` must be memory that a watched
  /// call was given, and `index` is flat.
  Origin origin(const Tensor& tensor, std::int64_t index, Location where = {}) const;
  /// Compares as `compare` does, and looks for what the wrong elements share.
  Explanation explain(const Tensor& actual, const Tensor& expected,
                      const std::optional<Tolerance>& tolerance = {}, Location where = {}) const;

  /// Of all the calls that finished, together.
  double predicted_nanoseconds() const;
  /// Of the latest call.
  Bottleneck bottleneck(Location where = {}) const;
  /// The page of `Capture::write_report`, with the objects that were kept.
  std::string report() const;
  void write_report(const std::filesystem::path& path, Location where = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ironsand
