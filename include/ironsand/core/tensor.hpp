#pragma once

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
  /// Holds nothing.
  Tensor() = default;

  static Tensor zeros(Type type);
  static Tensor full(Type type, double value);
  /// `start`, `start + step`, ... in row-major order.
  static Tensor arange(Type type, double start = 0, double step = 1);
  /// Uniform in [low, high) before the cast to the dtype; the same for a seed on every machine.
  static Tensor random(Type type, std::uint64_t seed, double low = 0, double high = 1);
  /// A copy of `values`, one-dimensional.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return wrap(const_cast<T*>(values.data()), array_of<T>(std::ssize(values))).clone();
  }
  template <class T>
  static Tensor of(std::initializer_list<T> values) {
    return of(std::vector<T>(values));
  }
  /// The caller's own memory. `owner` is kept for as long as any copy, or any transfer, uses it.
  static Tensor wrap(void* data, Type type, std::shared_ptr<const void> owner = nullptr);

  explicit operator bool() const { return data_ != nullptr; }
  const Type& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  std::int64_t elements() const { return elements_; }
  std::int64_t bytes() const { return elements_ * size_of(dtype()); }
  std::byte* data() const { return data_.get(); }
  /// The start of the memory, with a share in its ownership.
  const std::shared_ptr<std::byte>& storage() const { return data_; }

  /// The elements, flat. `T` must be the dtype.
  template <class T>
  std::span<T> values(Location where = {}) const {
    require_dtype(dtype_of<std::remove_const_t<T>>(), where);
    return {reinterpret_cast<T*>(data()), static_cast<std::size_t>(elements_)};
  }
  /// One element by flat index, whatever the dtype.
  double at(std::int64_t index, Location where = {}) const;
  void set(std::int64_t index, double value, Location where = {}) const;

  /// The same memory in another shape with as many elements.
  Tensor reshape(Shape shape, Location where = {}) const;
  /// A part of the same memory, `byte_offset` bytes in.
  Tensor view(std::int64_t byte_offset, Type type, Location where = {}) const;
  Tensor clone() const;
  /// New memory, with each element cast as C does; floats round to nearest.
  Tensor cast(DType dtype) const;

  /// The same type and the same bytes.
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
