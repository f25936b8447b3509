// Matrix products of handles, as steps of GEMV and GEMM or of their 4-bit forms.

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"
#include "ironsand/graph/functional.hpp"

namespace ironsand {
namespace {

/// Each product of a batch is a step of its own.
constexpr std::int64_t most_batches = 4096;

/// `x @ weight.T + bias`. `of_vector` and `of_rows` record the product for one row and for several.
Handle projected(const Handle& x, std::int64_t outputs, const Handle& bias, const auto& of_vector,
                 const auto& of_rows, Location where) {
  Shape shape = x.shape();
  const std::int64_t inner = std::exchange(shape.back(), outputs);
  const bool is_one_row = x.elements() == inner && x.bounds().empty();
  const Handle product =
      (is_one_row ? of_vector(x.reshape({inner}, where)) : of_rows(x.reshape({-1, inner}, where)))
          .reshape(shape, where);
  return bias ? Term(product, where) + bias : product;
}

Handle with_last_axes_swapped(const Handle& handle, Location where) {
  const auto rank = static_cast<int>(handle.dims().size());
  std::vector<int> axes;
  axes.reserve(rank);
  for (int axis = 0; axis < rank; ++axis)
    axes.push_back(axis < rank - 2 ? axis : 2 * rank - 3 - axis);
  return handle.transpose(axes, where);
}

/// Both have at least two axes.
Handle batched_product(const Handle& left, const Handle& right, Location where) {
  const Shape a = left.shape(), b = right.shape();
  const auto batch = common_shape({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (!batch)
    reject(where, "the leading axes of {} and {} do not broadcast", left.text(), right.text());
  if (elements_of(*batch) > most_batches) {
    reject(where, "a product has at most {} batches, not {}", most_batches, elements_of(*batch));
  }
  const auto in_batches = [&](std::int64_t rows, std::int64_t columns) {
    Shape shape = *batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const auto spread = [&](const Handle& side) {
    const Shape own = side.shape();
    if (!side.bounds().empty() && side.bounds().begin()->first < std::ssize(own) - 2) {
      fail(Kind::unsupported, where, "a product over the bounded batches of {} is not built",
           side.text());
    }
    return made_dense(side, where).broadcast_to(in_batches(own.end()[-2], own.back()), where);
  };
  const bool by_column =
      !right.is_dense() && !right.row_ids() && with_last_axes_swapped(right, where).is_dense();
  const Handle lefts = spread(left);
  const Handle rights = spread(by_column ? with_last_axes_swapped(right, where) : right);

  const Recorder& recorder = Recorder::current("a product", where);
  Handle result = recorder.allocate(Role::intermediate,
                                    fmt::format("matmul_{}", recorder.recording.steps.size()),
                                    {DType::bf16, in_batches(a.end()[-2], b.back())});
  std::vector<Subscript> place(batch->size(), Slice{});
  for (std::int64_t index = 0; index < elements_of(*batch); ++index) {
    std::int64_t rest = index;
    for (std::size_t axis = batch->size(); axis-- > 0; rest /= (*batch)[axis]) {
      place[axis] = Expression(rest % (*batch)[axis]);
    }
    step("GEMM",
         {lefts.index(place, where), rights.index(place, where), result.index(place, where)},
         {{"b_col_maj", by_column}}, where);
  }
  const auto rows = lefts.bounds().find(static_cast<int>(batch->size()));
  if (rows == lefts.bounds().end()) return result;
  place.assign(batch->size(), Slice{});
  place.emplace_back(Slice{.stop = rows->second});
  return result.index(place, where);
}

}  // namespace

Handle linear(const Handle& x, const Handle& weight, const Handle& bias, Keywords keywords,
              Location where) {
  const Recorder& recorder = Recorder::current("linear", where);
  for (const Handle& operand : {x, weight}) recorder.require_own(operand, where);
  if (weight.shape().size() != 2 || x.shape().empty() || x.shape().back() != weight.shape()[1]) {
    reject(where, "{} cannot be multiplied by {}, which must be (out, in)", x.text(),
           weight.text());
  }
  const auto of_vector = [&](const Handle& vector) {
    keywords.erase("precision");
    return step("GEMV", {weight, vector}, keywords, where);
  };
  const auto of_rows = [&](const Handle& rows) {
    keywords.emplace("precision", "highest");
    keywords.emplace("b_col_maj", true);
    return step("GEMM", {rows, weight}, keywords, where);
  };
  return projected(x, weight.shape()[0], bias, of_vector, of_rows, where);
}

Handle linear_q4(const Handle& x, const Handle& blocks, std::int64_t outputs, const Handle& bias,
                 Keywords keywords, Location where) {
  const Recorder& recorder = Recorder::current("linear_q4", where);
  for (const Handle& operand : {x, blocks}) recorder.require_own(operand, where);
  if (x.shape().empty()) reject(where, "{} has no axis to multiply along", x.text());
  const auto of_vector = [&](const Handle& vector) {
    keywords.emplace("M", outputs);
    return step("Q4GEMV", {blocks, vector}, keywords, where);
  };
  const auto of_rows = [&](const Handle& rows) {
    keywords.emplace("N", outputs);
    return step("Q4GEMM", {rows, blocks}, keywords, where);
  };
  return projected(x, outputs, bias, of_vector, of_rows, where);
}

Handle matmul(const Handle& left, const Handle& right, Location where) {
  const Recorder& recorder = Recorder::current("a product", where);
  for (const Handle& side : {left, right}) recorder.require_own(side, where);
  Shape shape = left.shape();
  const Shape other = right.shape();
  if (shape.empty() || other.empty() || shape.back() != other.end()[other.size() > 1 ? -2 : -1]) {
    reject(where, "{} cannot be multiplied by {}", left.text(), right.text());
  }
  const std::int64_t inner = shape.back();
  const auto is_transposed = [&](const Handle& matrix) {
    return matrix.dims().size() == 2 && !matrix.row_ids() && matrix.transpose({}, where).is_dense();
  };

  if (other.size() == 1) {
    if (!left.is_dense() && is_transposed(left)) {
      return matmul(right, left.transpose({}, where), where);
    }
    shape.pop_back();
    return linear(right, left.reshape({-1, inner}, where), {}, {}, where).reshape(shape, where);
  }
  if (is_transposed(right)) return linear(left, right.transpose({}, where), {}, {}, where);
  if (other.size() == 2) {
    shape.back() = other[1];
    return step("GEMM", {left.reshape({-1, inner}, where), right}, {}, where).reshape(shape, where);
  }
  if (shape.size() > 1) return batched_product(left, right, where);
  shape = other;
  shape.erase(shape.end() - 2);
  return batched_product(left.reshape({1, inner}, where), right, where).reshape(shape, where);
}

}  // namespace ironsand
