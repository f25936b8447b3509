#pragma once

#include "detail/lanes.hpp"

namespace aie {

/// One truth for each lane of a vector.
template <unsigned N>
class mask {
 public:
  constexpr mask() = default;
  constexpr explicit mask(bool initial) {
    for (int8& lane : lanes_) lane = initial ? -1 : 0;
  }

  /// Lane 0 is the lowest bit of the first word.
  template <class... Words>
  static constexpr mask from_uint32(Words... words) {
    return from_words<uint32>(words...);
  }
  template <class... Words>
  static constexpr mask from_uint64(Words... words) {
    return from_words<uint64_t>(words...);
  }
  constexpr uint32 to_uint32(unsigned index = 0) const { return word<uint32>(index); }
  constexpr uint64_t to_uint64(unsigned index = 0) const { return word<uint64_t>(index); }

  static constexpr unsigned size() { return N; }
  constexpr bool test(unsigned lane) const { return lanes_[checked(lane)] != 0; }
  constexpr void set(unsigned lane) { lanes_[checked(lane)] = -1; }
  constexpr void clear(unsigned lane) { lanes_[checked(lane)] = 0; }

  constexpr unsigned count() const {
    unsigned total = 0;
    for (const int8 lane : lanes_) total += lane & 1;
    return total;
  }
  constexpr bool empty() const { return count() == 0; }
  constexpr bool full() const { return count() == N; }

  constexpr bool operator==(const mask&) const = default;
  IRONSAND_INLINE mask operator~() const { return of(~lanes()); }
  IRONSAND_INLINE mask operator&(const mask& other) const { return of(lanes() & other.lanes()); }
  IRONSAND_INLINE mask operator|(const mask& other) const { return of(lanes() | other.lanes()); }
  IRONSAND_INLINE mask operator^(const mask& other) const { return of(lanes() ^ other.lanes()); }
  mask& operator&=(const mask& other) { return *this = *this & other; }
  mask& operator|=(const mask& other) { return *this = *this | other; }
  constexpr mask operator<<(unsigned by) const {
    mask moved;
    for (unsigned i = by; i < N; ++i) moved.lanes_[i] = lanes_[i - by];
    return moved;
  }
  constexpr mask operator>>(unsigned by) const {
    mask moved;
    for (unsigned i = by; i < N; ++i) moved.lanes_[i - by] = lanes_[i];
    return moved;
  }

  /// Not on the device: to and from lanes of all ones or all zeros, as comparisons give them.
  template <class Simd>
  IRONSAND_INLINE static mask of(const Simd& truths) {
    return detail::bits_as<mask>(detail::convert<int8>(truths));
  }
  IRONSAND_INLINE auto lanes() const { return detail::bits_as<detail::simd<int8, N>>(*this); }

 private:
  static constexpr unsigned checked(unsigned lane) {
    if (lane >= N) detail::misuse("it used a lane that is past the end of its mask");
    return lane;
  }

  template <class Word, class... Given>
  static constexpr mask from_words(Given... given) {
    constexpr unsigned width = 8 * sizeof(Word);
    const Word words[] = {static_cast<Word>(given)...};
    mask result;
    constexpr unsigned given_lanes = width * sizeof...(Given);
    for (unsigned i = 0; i < given_lanes; ++i) {
      if (i == N) break;
      result.lanes_[i] = (words[i / width] >> i % width & 1) != 0 ? -1 : 0;
    }
    return result;
  }

  template <class Word>
  constexpr Word word(unsigned index) const {
    constexpr unsigned width = 8 * sizeof(Word);
    Word bits = 0;
    for (unsigned i = 0; i < width && index * width + i < N; ++i) {
      bits |= Word(lanes_[index * width + i] & 1) << i;
    }
    return bits;
  }

  int8 lanes_[N] = {};
};

}  // namespace aie
