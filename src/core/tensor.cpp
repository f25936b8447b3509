#include "ironsand/core/tensor.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "core/scalar.hpp"

namespace ironsand {

Tensor::Tensor(std::shared_ptr<std::byte> data, Type type)
    : data_(std::move(data)), type_(std::move(type)), elements_(type_.elements()) {}

Tensor Tensor::zeros(Type type) {
  auto data = allocate_zeroed(type.bytes());
  return {std::move(data), std::move(type)};
}

Tensor Tensor::full(Type type, double value) { return arange(std::move(type), value, 0); }

Tensor Tensor::arange(Type type, double start, double step) {
  Tensor tensor = zeros(std::move(type));
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    tensor.set(i, start + static_cast<double>(i) * step);
  }
  return tensor;
}

Tensor Tensor::random(Type type, std::uint64_t seed, double low, double high) {
  Tensor tensor = zeros(std::move(type));
  std::mt19937_64 engine(seed);  // The standard fixes this engine, but not its distributions.
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    tensor.set(i, low + (high - low) * static_cast<double>(engine() >> 11) * 0x1p-53);
  }
  return tensor;
}

Tensor Tensor::wrap(void* data, Type type, std::shared_ptr<const void> owner) {
  return {{std::move(owner), static_cast<std::byte*>(data)}, std::move(type)};
}

void Tensor::require_dtype(DType dtype, Location where) const {
  if (dtype != type_.dtype) {
    reject<TypeError>(where, "this tensor holds {}, not {}", name_of(type_.dtype), name_of(dtype));
  }
}

std::byte* Tensor::address_of(std::int64_t index, Location where) const {
  if (index < 0 || index >= elements_) {
    fail<IndexError>(Kind::out_of_bounds, where, "index {} is outside a tensor of {}", index,
                     counted(elements_, "element"));
  }
  return data() + index * size_of(dtype());
}

double Tensor::at(std::int64_t index, Location where) const {
  return convert(load_scalar(dtype(), address_of(index, where)), dtype(), DType::f64).real;
}

void Tensor::set(std::int64_t index, double value, Location where) const {
  store_scalar(dtype(), address_of(index, where), convert({.real = value}, DType::f64, dtype()));
}

Tensor Tensor::reshape(Shape shape, Location where) const {
  Type type{dtype(), std::move(shape)};
  if (type.elements() != elements_) {
    reject(where, "cannot reshape {} to {}", type_.text(), type.text());
  }
  return {data_, std::move(type)};
}

Tensor Tensor::view(std::int64_t byte_offset, Type type, Location where) const {
  if (byte_offset < 0 || type.bytes() > bytes() - byte_offset) {
    fail<IndexError>(Kind::out_of_bounds, where, "{} at byte {} does not lie inside {}",
                     type.text(), byte_offset, type_.text());
  }
  return {{data_, data() + byte_offset}, std::move(type)};
}

Tensor Tensor::clone() const {
  Tensor copy = zeros(type_);
  std::copy_n(data(), bytes(), copy.data());
  return copy;
}

Tensor Tensor::cast(DType to) const {
  if (to == dtype()) return clone();
  Tensor result = zeros({to, shape()});
  const std::int64_t from_size = size_of(dtype());
  const std::int64_t to_size = size_of(to);
  for (std::int64_t i = 0; i < elements_; ++i) {
    const Scalar value = load_scalar(dtype(), data() + i * from_size);
    store_scalar(to, result.data() + i * to_size, convert(value, dtype(), to));
  }
  return result;
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && elements_ == other.elements_ &&
         std::equal(data(), data() + bytes(), other.data());
}

}  // namespace ironsand
