#pragma once

/// @file
/// Tensors, the arrays in host memory that a call passes to a design.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "ironsand/core/location.hpp"
#include "ironsand/core/type.hpp"

namespace ironsand {

/// Dense row-major host memory that a design can read and write. A copy shares the memory, as a
/// `shared_ptr` does; `clone` makes new memory.
class Tensor {
 public:
  /// Makes an empty handle, which has no memory and converts to false.
  Tensor() = default;

  /// Allocates a tensor of `type` with every byte set to 0.
  static Tensor zeros(Type type);
  /// Allocates a tensor of `type` with every element set to `value`, converted to the dtype.
  static Tensor full(Type type, double value);
  /// Allocates a tensor that holds `start`, `start + step` and so on, in row-major order.
  static Tensor arange(Type type, double start = 0, double step = 1);
  /// Allocates a tensor of uniform random numbers from `low` up to but excluding `high`, which are
  /// then converted to the dtype. A seed gives the same numbers on every machine.
  static Tensor random(Type type, std::uint64_t seed, double low = 0, double high = 1);
  /// Copies `values` into a new one-dimensional tensor, whose dtype follows from `T`.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return wrap(const_cast<T*>(values.data()), array_of<T>(std::ssize(values))).clone();
  }
  /// Copies a list into a new one-dimensional tensor, as in `Tensor::of({1, 2, 3})`.
  template <class T>
  static Tensor of(std::initializer_list<T> values) {
    return of(std::vector<T>(values));
  }
  /// Makes a tensor over the caller's own memory, without copying it. `owner` is kept alive for as
  /// long as any copy of the tensor, or any transfer, uses that memory.
  static Tensor wrap(void* data, Type type, std::shared_ptr<const void> owner = nullptr);

  /// Returns whether the tensor refers to memory. One made by the default constructor does not.
  explicit operator bool() const { return data_ != nullptr; }
  /// Returns the dtype and the shape together.
  const Type& type() const { return type_; }
  /// Returns the extent of each dimension, outermost first.
  const Shape& shape() const { return type_.shape; }
  /// Returns the type of one element.
  DType dtype() const { return type_.dtype; }
  /// Returns the product of the extents, or 0 for an empty handle.
  std::int64_t elements() const { return elements_; }
  /// Returns the size of the memory that the elements take.
  std::int64_t bytes() const { return elements_ * size_of(dtype()); }
  /// Returns the address of the first element. The memory is writable even through a const tensor.
  std::byte* data() const { return data_.get(); }
  /// Returns the address of the first element as a pointer that keeps the memory alive.
  const std::shared_ptr<std::byte>& storage() const { return data_; }

  /// Returns all the elements as a flat span. Throws `TypeError` unless `T` matches the dtype.
  template <class T>
  std::span<T> values(Location where = {}) const {
    require_dtype(dtype_of<std::remove_const_t<T>>(), where);
    return {reinterpret_cast<T*>(data()), static_cast<std::size_t>(elements_)};
  }
  /// Reads the element at a flat index as a double, whatever the dtype. Throws `IndexError` if
  /// there is no such element.
  double at(std::int64_t index, Location where = {}) const;
  /// Converts `value` to the dtype and stores it at a flat index. Throws `IndexError` if there is
  /// no such element.
  void set(std::int64_t index, double value, Location where = {}) const;

  /// Returns a tensor of another shape that shares this memory. Throws unless the shape has as many
  /// elements.
  Tensor reshape(Shape shape, Location where = {}) const;
  /// Returns a tensor of `type` that shares the memory from `byte_offset` on. Throws `IndexError`
  /// unless it lies inside this tensor.
  Tensor view(std::int64_t byte_offset, Type type, Location where = {}) const;
  /// Copies the elements into new memory, which this tensor does not share.
  Tensor clone() const;
  /// Converts each element to `dtype` as C does, into new memory. Floats round to nearest.
  Tensor cast(DType dtype) const;

  /// Two tensors are equal if they have the same type and the same bytes. Use `compare` to allow
  /// for rounding.
  bool operator==(const Tensor& other) const;

 private:
  Tensor(std::shared_ptr<std::byte> data, Type type);
  void require_dtype(DType dtype, Location where) const;
  std::byte* address_of(std::int64_t index, Location where) const;

  std::shared_ptr<std::byte> data_;
  Type type_;
  std::int64_t elements_ = 0;
};

}  // namespace ironsand
