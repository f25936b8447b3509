#include "ironsand/design/fifo.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

/// Far more buffers than any tile has descriptors or lock values for.
constexpr int max_fifo_depth = 4096;

void check_depth(int depth, const std::string& fifo, Location where) {
  if (depth < 1 || depth > max_fifo_depth) {
    reject(where, "the depth of '{}' must be from 1 to {}, not {}", fifo, max_fifo_depth, depth);
  }
}

void check_object_type(const Type& type, const std::string& fifo, Location where) {
  if (type.is_scalar() || type.elements() == 0) {
    reject(where, "the objects of '{}' need an array type with elements, not {}", fifo,
           type.text());
  }
}

detail::EndNode* new_end(detail::FifoNode& fifo, bool is_producer, EndOptions options,
                         Location where) {
  options.depth = options.depth.value_or(fifo.options.depth);
  check_depth(*options.depth, fifo.options.name, where);
  if (is_producer && !options.from_stream.empty()) {
    reject(where, "only a consumer of '{}' can have a pattern from the stream", fifo.options.name);
  }
  if (!is_producer && options.from_stream.empty()) options.from_stream = fifo.options.from_stream;
  return &fifo.network->ends.emplace_back(
      detail::EndNode{&fifo, is_producer, std::move(options), where});
}

/// Makes a consumer on a shim the same as the first one there. Returns whether there was one.
bool merge_host_consumer(detail::EndNode& end, Location where) {
  detail::FifoNode& fifo = *end.fifo;
  detail::EndNode* first = fifo.host_consumer;
  if (first == nullptr) {
    fifo.host_consumer = &end;
    return false;
  }
  if (first->options.depth != end.options.depth ||
      first->options.from_stream != end.options.from_stream) {
    throw Error({Kind::invalid,
                 where,
                 fmt::format("the sequence drains '{}' through two consumers that differ",
                             fifo.options.name),
                 {{first->where, "the first has another depth or pattern"}}});
  }
  end.same_as = first;
  const auto position = std::find(fifo.consumers.rbegin(), fifo.consumers.rend(), &end);
  fifo.consumers.erase(std::next(position).base());
  return true;
}

/// Gives the end to the worker being traced, which acquires or releases `count` objects.
ir::EndId use_in_worker(Trace& trace, const FifoEnd& end, int count, std::string_view verb,
                        Location where) {
  const bool grows = detail::EndNode::of(end).fifo->grows_to_fit;
  if (count < 1 || count > (grows ? max_lock_value - 1 : end.depth())) {
    reject(where, "cannot {} {} of '{}', whose depth is {}", verb, counted(count, "object"),
           end.fifo().name(), end.depth());
  }
  end.attach(*trace.worker(), where);
  return trace.builder().id_of(end);
}

}  // namespace

detail::EndNode& detail::EndNode::of(const FifoEnd& end) {
  return end.node_->same_as != nullptr ? *end.node_->same_as : *end.node_;
}

ObjectFifo::ObjectFifo(Type type, FifoOptions options, Location where) {
  static std::atomic<std::int64_t> unnamed = 0;
  std::optional<AutomaticName> automatic;
  if (options.name.empty())
    options.name = automatic.emplace(AutomaticName{unnamed++}).text(fifo_prefix);
  check_depth(options.depth, options.name, where);
  check_object_type(type, options.name, where);
  if (options.consumer_type) check_object_type(*options.consumer_type, options.name, where);
  for (Tensor& value : options.initial_values) {
    if (value.elements() != type.elements()) {
      reject(where, "the objects of '{}' are {}, and an initial value is {}", options.name,
             type.text(), value.type().text());
    }
    const std::string what = fmt::format("an initial value of '{}'", options.name);
    value = checked_cast(value, type.dtype, what, where).reshape(type.shape);
  }
  const auto repeat_count = options.repeat_count;
  const auto network = std::make_shared<detail::Network>();
  node_ = {network, &network->fifos.emplace_back(detail::FifoNode{
                        std::move(type), std::move(options), where, network.get(), automatic})};
  if (repeat_count) set_repeat_count(*repeat_count, where);
}

const std::string& ObjectFifo::name() const { return node_->options.name; }
const Type& ObjectFifo::type() const { return node_->type; }
const FifoOptions& ObjectFifo::options() const { return node_->options; }

FifoEnd ObjectFifo::prod(const EndOptions& options, Location where) const {
  if (node_->producer == nullptr) node_->producer = new_end(*node_, true, options, where);
  const EndOptions& first = node_->producer->options;
  const auto same_position = [](const Tile& a, const std::optional<Tile>& b) {
    return b && a.column() == b->column() && a.row() == b->row();
  };
  if ((options.channel && options.channel != first.channel) ||
      (options.tile && !same_position(*options.tile, first.tile))) {
    throw Error({Kind::invalid,
                 where,
                 fmt::format("the producer of '{}' is already pinned otherwise", name()),
                 {{node_->producer->where, "its channel and tile are those of this first call"}}});
  }
  return FifoEnd({node_, node_->producer});
}

FifoEnd ObjectFifo::cons(const EndOptions& options, Location where) const {
  return FifoEnd({node_, node_->consumers.emplace_back(new_end(*node_, false, options, where))});
}

std::vector<FifoEnd> ObjectFifo::ends() const {
  std::vector<FifoEnd> ends;
  if (node_->producer != nullptr) ends.push_back(FifoEnd({node_, node_->producer}));
  for (detail::EndNode* consumer : node_->consumers) ends.push_back(FifoEnd({node_, consumer}));
  return ends;
}

void ObjectFifo::set_iteration_count(int count, Location where) const {
  if (count < 1 || count > max_task_runs) {
    reject(where, "the iteration count of '{}' must be from 1 to {}, not {}", name(), max_task_runs,
           count);
  }
  node_->iteration_count = count;
}

void ObjectFifo::set_repeat_count(int count, Location where) const {
  if (count < 1 || count > max_task_runs) {
    reject(where, "the repeat count of '{}' must be from 1 to {}, not {}", name(), max_task_runs,
           count);
  }
  node_->options.repeat_count = count;
}

ObjectFifo FifoEnd::fifo() const { return ObjectFifo({node_, node_->fifo}); }
bool FifoEnd::is_producer() const { return node_->is_producer; }
int FifoEnd::depth() const { return *node_->options.depth; }
const EndOptions& FifoEnd::options() const { return node_->options; }
std::optional<Tile> FifoEnd::tile() const { return detail::EndNode::of(*this).tile; }

const Type& FifoEnd::type() const {
  const detail::FifoNode& fifo = *node_->fifo;
  return !is_producer() && fifo.options.consumer_type ? *fifo.options.consumer_type : fifo.type;
}

void FifoEnd::attach(const Tile& tile, Location where) const {
  detail::EndNode& end = detail::EndNode::of(*this);
  if (end.tile && (*end.tile != tile || end.link != nullptr)) {
    throw Error(
        {Kind::invalid,
         where,
         fmt::format("this {} of '{}' already has an owner",
                     is_producer() ? "producer" : "consumer", fifo().name()),
         {{end.attached_at, is_producer() ? "it was taken here; a fifo has one producer"
                                          : "it was taken here; call cons() again for another"}}});
  }
  if (end.tile) return;
  if (tile.kind() == TileKind::shim && !is_producer() && merge_host_consumer(end, where)) return;
  end.tile = tile;
  end.attached_at = where;
}

std::int64_t Objects::checked(const Position& position) const {
  if (position.index < 0 || position.index >= std::ssize(*this)) {
    fail<IndexError>(Kind::out_of_bounds, position.where,
                     "this acquire gave {}, counted from 0, so there is no object {}",
                     counted(std::ssize(*this), "object"), position.index);
  }
  return position.index;
}

Objects FifoEnd::acquire(int count, Location where) const {
  Trace& trace = Trace::in_worker("acquiring an object", where);
  ir::Acquire op{use_in_worker(trace, *this, count, "acquire", where), {}};
  Objects objects;
  for (int i = 0; i < count; ++i) {
    objects.push_back(trace.new_array({.type = type(), .end = op.end}, where));
    op.results.push_back(trace.id_of(objects.back(), where));
  }
  trace.emit({std::move(op), where});
  return objects;
}

void FifoEnd::release(int count, Location where) const {
  Trace& trace = Trace::in_worker("releasing an object", where);
  trace.emit({ir::Release{use_in_worker(trace, *this, count, "release", where), count}, where});
}

}  // namespace ironsand
