#include "ironsand/design/buffer.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {

Buffer::Buffer(Type type, BufferOptions options, Location where) {
  static std::atomic<std::int64_t> unnamed = 0;
  std::optional<AutomaticName> automatic;
  if (options.name.empty())
    options.name = automatic.emplace(AutomaticName{unnamed++}).text(buffer_prefix);
  if (type.is_scalar() || type.elements() == 0) {
    reject(where, "buffer '{}' needs an array type with elements, not {}", options.name,
           type.text());
  }
  if (Tensor& value = options.initial_value) {
    if (value.elements() == 1 && type.elements() > 1) {
      // Designs give one element for a result that is padded to a word. The rest is not written.
      const Tensor padded = Tensor::zeros({value.dtype(), type.shape});
      std::copy_n(value.data(), value.bytes(), padded.data());
      value = padded;
    }
    if (value.elements() != type.elements()) {
      reject(where, "buffer '{}' is {}, and its initial value is {}", options.name, type.text(),
             value.type().text());
    }
    const std::string what = fmt::format("the initial value of '{}'", options.name);
    value = checked_cast(value, type.dtype, what, where).reshape(type.shape);
  }
  node_ = std::make_shared<Node>(Node{std::move(type), std::move(options), where, {}, automatic});
}

const std::string& Buffer::name() const { return node_->options.name; }
const Type& Buffer::type() const { return node_->type; }

std::optional<Tile> Buffer::tile() const {
  return node_->options.tile ? node_->options.tile : node_->first_user;
}

void Buffer::attach(const Tile& tile, Location where) const {
  if (node_->options.tile) return;
  if (node_->first_user && *node_->first_user != tile) {
    reject(where, "buffer '{}' is shared by two workers, so it must be given a tile", name());
  }
  node_->first_user = tile;
}

Array Buffer::array(Location where) const {
  Trace& trace = Trace::current("using a buffer", where);
  if (trace.worker()) attach(*trace.worker(), where);
  const ir::BufferId id = trace.builder().id_of(*this, where);
  Array array = trace.new_array({.type = type(), .buffer = id}, where);
  trace.emit({ir::BufferRef{trace.id_of(array, where), id}, where});
  return array;
}

}  // namespace ironsand
