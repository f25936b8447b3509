#pragma once

/// @file
/// Masks, which hold one truth value for each lane of a vector. Comparisons make masks, and
/// `select` uses them.

#include <array>

#include "detail/lanes.hpp"

namespace aie {

/// One bit for each of `N` lanes, kept in 32-bit words. Lane 0 is the lowest bit of the first word.
/// Naming a lane past the end stops the kernel with an error.
template <unsigned N>
class mask {
  static constexpr unsigned word_count = (N + 31) / 32;
  static constexpr uint32 used_bits = N % 32 == 0 ? ~0U : (1U << N % 32) - 1;

 public:
  /// Starts with every lane clear.
  constexpr mask() = default;
  /// Starts with every lane set if `initial` is true, and otherwise clear.
  constexpr explicit mask(bool initial) {
    if (initial) *this = ~*this;
  }

  /// Makes a mask from one word for every 32 lanes, with the lowest lanes first.
  template <class... Words>
  static constexpr mask from_uint32(Words... words) {
    IRONSAND_REFUSE_IF(mask_words, sizeof...(Words) != word_count);
    return from_words<uint32>(words...);
  }
  /// Makes a mask from one word for every 64 lanes, with the lowest lanes first.
  template <class... Words>
  static constexpr mask from_uint64(Words... words) {
    IRONSAND_REFUSE_IF(mask_words, sizeof...(Words) != word_count / 2);
    return from_words<uint64_t>(words...);
  }
  /// Joins smaller masks of one size, with the lowest lanes first.
  template <unsigned Part, class... Rest>
    requires(N == Part * (1 + sizeof...(Rest)))
  static constexpr mask from_masks(const mask<Part>& first, const Rest&... rest) {
    mask whole;
    whole.insert(0, first);
    [[maybe_unused]] unsigned index = 0;
    (whole.template insert<Part>(++index, rest), ...);
    return whole;
  }

  /// Returns the 32 lanes from `32 * index` on as a word. Lanes past the end give 0.
  constexpr uint32 to_uint32(unsigned index = 0) const {
    return index < word_count ? words_[index] : 0;
  }
  /// Returns the 64 lanes from `64 * index` on as a word. Lanes past the end give 0.
  constexpr uint64_t to_uint64(unsigned index = 0) const {
    return to_uint32(2 * index) | uint64_t{to_uint32(2 * index + 1)} << 32;
  }
  /// Returns all the words that hold the bits.
  constexpr const std::array<uint32, word_count>& data() const { return words_; }

  /// Returns `Part` consecutive lanes. `index` counts in parts of that size.
  template <unsigned Part>
  constexpr mask<Part> extract(unsigned index) const {
    mask<Part> part;
    for (unsigned i = 0; i < Part; ++i) {
      if (test(index * Part + i)) part.set(i);
    }
    return part;
  }
  /// Another name for `extract`.
  template <unsigned Part>
  constexpr mask<Part> get_submask(unsigned index) const {
    return extract<Part>(index);
  }
  /// Overwrites `Part` consecutive lanes. `index` counts in parts of that size.
  template <unsigned Part>
  constexpr mask& insert(unsigned index, const mask<Part>& part) {
    for (unsigned i = 0; i < Part; ++i) {
      part.test(i) ? set(index * Part + i) : clear(index * Part + i);
    }
    return *this;
  }

  /// Returns the number of lanes, set or not.
  static constexpr unsigned size() { return N; }
  /// Returns whether the bit of one lane is set.
  constexpr bool test(unsigned lane) const { return (words_[word_of(lane)] >> lane % 32 & 1) != 0; }
  /// Makes the bit of one lane true.
  constexpr void set(unsigned lane) { words_[word_of(lane)] |= 1U << lane % 32; }
  /// Makes the bit of one lane false.
  constexpr void clear(unsigned lane) { words_[word_of(lane)] &= ~(1U << lane % 32); }

  /// Returns how many lanes are set.
  constexpr unsigned count() const {
    unsigned total = 0;
    for (const uint32 word : words_) total += __builtin_popcount(word);
    return total;
  }
  /// Counts the clear lanes from the last one down to the highest that is set. It gives `N` if none
  /// is set.
  constexpr unsigned clz() const {
    for (unsigned i = word_count; i-- > 0;) {
      if (words_[i] != 0) return N - (32 * i + 32 - __builtin_clz(words_[i]));
    }
    return N;
  }
  /// Returns true if no lane is set.
  constexpr bool empty() const { return count() == 0; }
  /// Returns true if every lane is set.
  constexpr bool full() const { return count() == N; }

  /// Two masks are equal if the same lanes are set.
  constexpr bool operator==(const mask&) const = default;
  /// Returns a mask with every lane inverted.
  IRONSAND_INLINE constexpr mask operator~() const {
    mask flipped;
    for (unsigned i = 0; i < word_count; ++i) flipped.words_[i] = ~words_[i];
    flipped.words_.back() &= used_bits;
    return flipped;
  }
  /// Clears the lanes that are clear in `other`.
  IRONSAND_INLINE constexpr mask& operator&=(const mask& other) {
    for (unsigned i = 0; i < word_count; ++i) words_[i] &= other.words_[i];
    return *this;
  }
  /// Sets the lanes that are set in `other`.
  IRONSAND_INLINE constexpr mask& operator|=(const mask& other) {
    for (unsigned i = 0; i < word_count; ++i) words_[i] |= other.words_[i];
    return *this;
  }
  /// Returns the lanes that are set in both masks.
  IRONSAND_INLINE constexpr mask operator&(const mask& other) const { return mask(*this) &= other; }
  /// Returns the lanes that are set in either mask.
  IRONSAND_INLINE constexpr mask operator|(const mask& other) const { return mask(*this) |= other; }
  /// Returns the lanes that are set in exactly one mask. The device refuses this.
  IRONSAND_INLINE constexpr mask operator^(const mask& other) const {
    IRONSAND_REFUSE(mask_xor, mask);
    return (*this | other) & ~(*this & other);
  }
  /// Returns the bits moved toward the higher lanes, with clear ones coming in.
  constexpr mask operator<<(unsigned by) const {
    mask moved;
    for (unsigned i = by; i < N; ++i) moved.words_[i / 32] |= uint32{test(i - by)} << i % 32;
    return moved;
  }
  /// Returns the bits moved toward lane 0, with clear ones coming in.
  constexpr mask operator>>(unsigned by) const {
    mask moved;
    for (unsigned i = by; i < N; ++i) {
      if (test(i)) moved.set(i - by);
    }
    return moved;
  }
  /// Moves the bits toward the higher lanes, in place.
  constexpr mask& operator<<=(unsigned by) { return *this = *this << by; }
  /// Moves the bits toward lane 0, in place.
  constexpr mask& operator>>=(unsigned by) { return *this = *this >> by; }

  /// Makes a mask from the result of one of the host's vector comparisons. This is for Ironsand's
  /// own use, and the device does not have it.
  template <class Simd>
  IRONSAND_INLINE static mask of(const Simd& truths) {
    mask made;
    if constexpr (N < 8) {
      for (unsigned i = 0; i < N; ++i) made.words_[0] |= uint32{truths[i] != 0} << i;
    } else {
      const auto packed = detail::pack_truths(truths);
      __builtin_memcpy(made.words_.data(), &packed, N / 8);
    }
    return made;
  }
  /// Returns a host vector with -1 for each set lane and 0 for the others. This is for Ironsand's
  /// own use, and the device does not have it.
  IRONSAND_INLINE auto lanes() const {
    if constexpr (N < 8) {
      detail::simd<int8, N> truths{};
      for (unsigned i = 0; i < N; ++i) truths[i] = test(i) ? -1 : 0;
      return truths;
    } else {
      return detail::unpack_truths<N>(words_.data());
    }
  }

 private:
  static constexpr unsigned word_of(unsigned lane) {
    if (lane >= N) detail::misuse("it used a lane that is past the end of its mask");
    return lane / 32;
  }

  template <class Word, class... Given>
  static constexpr mask from_words(Given... given) {
    constexpr unsigned halves = sizeof(Word) / 4;
    const Word words[] = {static_cast<Word>(given)...};
    mask made;
    for (unsigned i = 0; i < word_count && i / halves < sizeof...(Given); ++i) {
      made.words_[i] = static_cast<uint32>(words[i / halves] >> i % halves * 32);
    }
    made.words_.back() &= used_bits;
    return made;
  }

  std::array<uint32, word_count> words_ = {};
};

}  // namespace aie
