#pragma once

/// @file
/// Tensor buffer streams, which read or write vectors along several dimensions. The device's
/// address unit walks up to three dimensions at once. So a stream with more gives, at each `pop`,
/// another stream for the inner ones.

#include <array>
#include <tuple>

#include "block_vector.hpp"
#include "memory.hpp"

namespace aie {

/// One dimension of a tensor descriptor, as a count of steps and their length.
struct tensor_dim {
  /// Makes a dimension with no steps.
  constexpr tensor_dim() = default;
  /// Makes a dimension of `count` steps that lie `distance` apart.
  constexpr explicit tensor_dim(unsigned count, int distance) : num(count), step(distance) {}
  /// How many steps the dimension has.
  unsigned num = 0;
  /// The distance from one to the next, in vectors or in bytes as the descriptor says.
  int step = 0;
};

/// Two dimensions in the form that the device's address unit takes. It adds `inc1` to the address
/// `num1` times, then adds `inc2` once, and starts again.
struct dim_2d {
  /// Makes a walk that stays in place.
  constexpr dim_2d() = default;
  /// Takes `num1`, `inc1` and `inc2`, in that order.
  constexpr dim_2d(unsigned count, int first, int second)
      : num1(count), inc1(first), inc2(second) {}
  /// How many inner moves come before each outer one, which is the inner size less 1.
  unsigned num1 = 0;
  /// What each inner move adds to the address.
  int inc1 = 0;
  /// What each outer move adds, counted from where the inner moves ended.
  int inc2 = 0;
};

/// Three dimensions in the form that the device's address unit takes. It is like `dim_2d`, but
/// after `num2` moves by `inc2`, the next such move is by `inc3`.
struct dim_3d {
  /// Makes a walk that stays in place.
  constexpr dim_3d() = default;
  /// Takes `num1`, `inc1`, `num2`, `inc2` and `inc3`, in that order.
  constexpr dim_3d(unsigned count1, int first, unsigned count2, int second, int third)
      : num1(count1), inc1(first), num2(count2), inc2(second), inc3(third) {}
  /// How many inner moves come before each other one, which is the inner size less 1.
  unsigned num1 = 0;
  /// What each inner move adds to the address.
  int inc1 = 0;
  /// How many middle moves come before each outer one, which is the middle size less 1.
  unsigned num2 = 0;
  /// What each middle move adds, counted from where the inner moves ended.
  int inc2 = 0;
  /// What each outer move adds, counted from where the other moves ended.
  int inc3 = 0;
};

namespace detail {

template <class T, unsigned N>
using tensor_vector = std::conditional_t<is_block_type_v<T>, block_vector<T, N>, vector<T, N>>;

// Every walk is kept in three dimensions, with its increments in bytes.
constexpr dim_3d as_walk(int step) { return {0, 0, 0, 0, step}; }
constexpr dim_3d as_walk(dim_2d walk) { return {walk.num1, walk.inc1, 0, 0, walk.inc2}; }
constexpr dim_3d as_walk(dim_3d walk) { return walk; }

constexpr dim_3d rescaled(dim_3d walk, int scale, int added = 0) {
  return {walk.num1, walk.inc1 * scale + added, walk.num2, walk.inc2 * scale + added,
          walk.inc3 * scale + added};
}

/// For one to three dimensions, the outermost first. An increment undoes the steps inside it.
constexpr dim_3d walk_of(const tensor_dim* dims, unsigned count) {
  const tensor_dim inner = count > 1 ? dims[count - 1] : tensor_dim(1, 0);
  const tensor_dim middle = count > 2 ? dims[1] : tensor_dim(1, 0);
  const int inner_length = inner.step * static_cast<int>(inner.num - 1);
  const int middle_length = middle.step * static_cast<int>(middle.num - 1);
  return {inner.num - 1, inner.step, middle.num - 1, middle.step - inner_length,
          dims[0].step - middle_length - inner_length};
}

template <class T, unsigned N, size_t Levels>
struct tensor_walks {
  using type = T;
  using vector_type = tensor_vector<T, N>;
  static constexpr unsigned elems = N;
  std::array<dim_3d, Levels> walks;
};

template <class T, unsigned N, size_t Rank>
constexpr auto walks_from_steps(const std::array<tensor_dim, Rank>& dims, int scale) {
  tensor_walks<T, N, (Rank + 2) / 3> made;
  for (unsigned at = 0; at < Rank; at += 3) {
    made.walks[at / 3] = rescaled(walk_of(&dims[at], Rank - at < 3 ? Rank - at : 3), scale);
  }
  return made;
}

template <class T, unsigned N, class... Walks>
constexpr auto walks_from_increments(int scale, Walks... walks) {
  tensor_walks<T, N, sizeof...(Walks)> made{{rescaled(as_walk(walks), scale)...}};
  // The device moves past a block vector as it reads one, before it adds the increment.
  if (is_block_type_v<T>) {
    made.walks.back() = rescaled(made.walks.back(), 1, tensor_vector<T, N>::bytes());
  }
  return made;
}

/// `T` is const for a stream that is only read.
template <class T, unsigned N, size_t Levels, size_t Level = 0>
class tensor_buffer_stream {
  static constexpr bool is_innermost = Level + 1 == Levels;
  static constexpr bool has_blocks = is_block_type_v<std::remove_const_t<T>>;

 public:
  using vector_type = tensor_vector<std::remove_const_t<T>, N>;

  constexpr tensor_buffer_stream(T* start, const std::array<dim_3d, Levels>& walks)
      : at_(start), walks_(walks) {}

  IRONSAND_ALWAYS_INLINE auto pop() {
    if constexpr (!is_innermost) {
      return tensor_buffer_stream<T, N, Levels, Level + 1>(advance(), walks_);
    } else if constexpr (has_blocks) {
      return block_vector_input_buffer_stream<std::remove_const_t<T>, N>(advance()).pop();
    } else {
      return load_v<N>(advance());
    }
  }
  IRONSAND_ALWAYS_INLINE void push(const vector_type& value)
    requires is_innermost
  {
    if constexpr (has_blocks) {
      block_vector_output_buffer_stream<T, N>(advance()).push(value);
    } else {
      store_v(advance(), value);
    }
  }
  IRONSAND_ALWAYS_INLINE tensor_buffer_stream& operator>>(vector_type& value) {
    value = pop();
    return *this;
  }
  IRONSAND_ALWAYS_INLINE tensor_buffer_stream& operator<<(const vector_type& value) {
    push(value);
    return *this;
  }
  constexpr bool operator==(const tensor_buffer_stream& other) const { return at_ == other.at_; }

 private:
  /// Returns the place that it leaves.
  IRONSAND_INLINE T* advance() {
    const dim_3d& walk = walks_[Level];
    int bytes = walk.inc1;
    if (inner_++ == walk.num1) {
      inner_ = 0;
      bytes = walk.inc2;
      if (middle_++ == walk.num2) {
        middle_ = 0;
        bytes = walk.inc3;
      }
    }
    return std::exchange(at_, (T*)((const char*)at_ + bytes));
  }

  T* at_;
  std::array<dim_3d, Levels> walks_;
  unsigned inner_ = 0;
  unsigned middle_ = 0;
};

}  // namespace detail

/// Describes a walk over vectors of `N` lanes of `T`. It takes a `tensor_dim` for each dimension,
/// outermost first, with steps counted in vectors.
template <class T, unsigned N, class... Dims>
constexpr auto make_tensor_descriptor(const Dims&... dims) {
  return detail::walks_from_steps<T, N, sizeof...(Dims)>({dims...},
                                                         detail::tensor_vector<T, N>::bytes());
}
/// Does what `make_tensor_descriptor` does, with steps counted in bytes.
template <class T, unsigned N, class... Dims>
constexpr auto make_tensor_descriptor_bytes(const Dims&... dims) {
  return detail::walks_from_steps<T, N, sizeof...(Dims)>({dims...}, 1);
}

/// Describes a walk in the address unit's own form, with increments counted in vectors. Each
/// argument is an `int`, a `dim_2d` or a `dim_3d`, and makes one level of the stream.
template <class T, unsigned N, class... Walks>
constexpr auto make_tensor_descriptor_from_native(const Walks&... walks) {
  return detail::walks_from_increments<T, N>(detail::tensor_vector<T, N>::bytes(), walks...);
}
/// Does what `make_tensor_descriptor_from_native` does, with increments counted in bytes.
template <class T, unsigned N, class... Walks>
constexpr auto make_tensor_descriptor_from_native_bytes(const Walks&... walks) {
  return detail::walks_from_increments<T, N>(1, walks...);
}

/// Returns a stream that follows `descriptor` from `start`. Its `pop` or `>>` loads the next
/// vector, and its `push` or `<<` stores one.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N, size_t Levels>
constexpr auto make_tensor_buffer_stream(
    T* start, const detail::tensor_walks<std::remove_const_t<T>, N, Levels>& descriptor) {
  return detail::tensor_buffer_stream<T, N, Levels>(start, descriptor.walks);
}
/// Does what `make_tensor_buffer_stream` does, and promises that no other pointer reaches the
/// memory.
template <aie_dm_resource = aie_dm_resource::none, class T, class Descriptor>
constexpr auto make_restrict_tensor_buffer_stream(T* start, const Descriptor& descriptor) {
  return make_tensor_buffer_stream(start, descriptor);
}

}  // namespace aie
