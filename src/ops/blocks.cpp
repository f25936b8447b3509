#include "ops/blocks.hpp"

#include <algorithm>
#include <cstring>

namespace ironsand {
namespace {

struct CornerSide {
  std::byte* data;
  const Shape& shape;
  std::int64_t width;

  CornerSide at(std::size_t axis, std::int64_t index) const {
    for (std::size_t inner = axis + 1; inner < shape.size(); ++inner) index *= shape[inner];
    return {data + index * width, shape, width};
  }
};

void copy_axis(const CornerSide& source, const CornerSide& target, const Shape& corner,
               std::size_t axis) {
  if (axis == corner.size()) {
    std::memcpy(target.data, source.data, std::min(source.width, target.width));
  } else if (axis + 1 == corner.size() && source.width == target.width) {
    std::memcpy(target.data, source.data, corner[axis] * source.width);
  } else {
    for (std::int64_t i = 0; i < corner[axis]; ++i) {
      copy_axis(source.at(axis, i), target.at(axis, i), corner, axis + 1);
    }
  }
}

}  // namespace

void copy_corner(const Tensor& source, const Tensor& target, const Shape& corner) {
  copy_axis({source.data(), source.shape(), size_of(source.dtype())},
            {target.data(), target.shape(), size_of(target.dtype())}, corner, 0);
}

Tensor corner_of(const Tensor& tensor, const Shape& corner) {
  const Type type{tensor.dtype(), corner};
  if (corner.empty() || std::equal(corner.begin() + 1, corner.end(), tensor.shape().begin() + 1)) {
    return tensor.view(0, type);
  }
  Tensor cut = Tensor::zeros(type);
  copy_corner(tensor, cut, corner);
  return cut;
}

Shape shape_in_use(const OperatorDefinition& definition, const Slot& slot, const HostCall& call) {
  Shape shape = slot.type().shape;
  const std::vector<Extent> extents = slot.extents();
  for (const PerCall* value : definition.values()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (value->bounded() != nullptr && value->bounded() == extents[axis].param()) {
        shape[axis] = call[*value];
      }
    }
  }
  return shape;
}

}  // namespace ironsand
