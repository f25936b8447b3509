// What a pattern does to a tensor, worked out on the host.

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "design/pattern_numbers.hpp"
#include "ironsand/design/tensor_pattern.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t longest_host_stream = std::numeric_limits<std::int32_t>::max();

std::int64_t tensor_elements(const TensorPattern& pattern, Location where) {
  return std::get<std::int64_t>(PatternNumbers(where).product(pattern.tensor()).held);
}

void require_elements(const Tensor& tensor, std::int64_t count, std::string_view what,
                      Location where) {
  if (tensor.elements() != count) {
    reject(where, "the {} has {}, and the pattern needs {}", what,
           counted(tensor.elements(), "element"), count);
  }
}

}  // namespace

Tensor TensorPattern::stream_indices(Location where) const {
  const PatternNumbers numbers(where);
  const AccessPattern walk = fixed(where);
  const auto pad_of = [&](std::size_t i) { return padding_.empty() ? Pad{0, 0} : padding_[i]; };
  Operand reach = walk.offset, padded = 1;
  for (std::size_t i = 0; i < walk.dims.size(); ++i) {
    const auto [size, stride] = walk.dims[i];
    reach = numbers.plus(reach, numbers.times(size - 1, stride));
    padded = numbers.times(padded, numbers.plus(size, pad_of(i).before + pad_of(i).after));
  }
  const auto last = std::get<std::int64_t>(reach.held),
             length = std::get<std::int64_t>(padded.held);
  if (last >= tensor_elements(*this, where)) {
    reject(where, "the pattern reaches element {} of a tensor of {}", last,
           tensor_elements(*this, where));
  }
  if (length > longest_host_stream) {
    reject(where, "the pattern makes {} visits, and at most {} can be followed on the host", length,
           longest_host_stream);
  }

  // Each pass spreads what is there over the next dimension. It goes backwards, so that nothing is
  // overwritten before it is read.
  Tensor stream = Tensor::zeros(array_of<std::int64_t>(length));
  const std::span<std::int64_t> indices = stream.values<std::int64_t>();
  indices[0] = walk.offset;
  std::int64_t filled = 1;
  for (std::size_t i = 0; i < walk.dims.size(); ++i) {
    const auto [size, stride] = walk.dims[i];
    const auto [before, after] = pad_of(i);
    const std::int64_t width = before + size + after;
    for (std::int64_t outer = filled; outer-- > 0;) {
      const std::int64_t start = indices[outer];
      for (std::int64_t step = -before; step < size + after; ++step) {
        const bool is_padding = start < 0 || step < 0 || step >= size;
        indices[outer * width + before + step] = is_padding ? -1 : start + step * stride;
      }
    }
    filled *= width;
  }
  return stream;
}

Tensor TensorPattern::gather(const Tensor& source, double pad_value, Location where) const {
  const Tensor indices = stream_indices(where);
  require_elements(source, tensor_elements(*this, where), "tensor", where);
  const Type type{source.dtype(), {indices.elements()}};
  Tensor stream = padding_.empty() ? Tensor::zeros(type) : Tensor::full(type, pad_value);
  const std::int64_t width = size_of(source.dtype());
  std::byte* next = stream.data();
  for (const std::int64_t index : indices.values<std::int64_t>()) {
    if (index >= 0) std::memcpy(next, source.data() + index * width, width);
    next += width;
  }
  return stream;
}

void TensorPattern::scatter(const Tensor& stream, const Tensor& target, Location where) const {
  if (!padding_.empty()) reject(where, "a padded pattern can only be read, not written");
  const Tensor indices = stream_indices(where);
  require_elements(stream, indices.elements(), "stream", where);
  require_elements(target, tensor_elements(*this, where), "tensor", where);
  if (stream.dtype() != target.dtype()) {
    reject<TypeError>(where, "a stream of {} cannot be written into a tensor of {}",
                      name_of(stream.dtype()), name_of(target.dtype()));
  }
  const Tensor source = stream.clone();  // It may share memory with the target.
  const std::int64_t width = size_of(stream.dtype());
  const std::byte* next = source.data();
  for (const std::int64_t index : indices.values<std::int64_t>()) {
    std::memcpy(target.data() + index * width, next, width);
    next += width;
  }
}

}  // namespace ironsand
