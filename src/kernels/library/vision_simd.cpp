// Kernels on lines of pixels.

#include <string>

#include "kernels/library/families.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/library/vision_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/integer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

using Byte = std::uint8_t;

void combine_bytes(const Byte* a, const Byte* b, Byte* out, std::int64_t count, bool is_or) {
  for_each_vector<Byte>(count, [=](auto tag, std::int64_t i) HWY_ATTR {
    const auto x = hn::LoadU(tag, a + i), y = hn::LoadU(tag, b + i);
    hn::StoreU(is_or ? hn::Or(x, y) : hn::And(x, y), tag, out + i);
  });
}

/// `settings` are the threshold, the maximum and the mode.
template <class T>
void threshold_as(const T* in, T* out, std::int64_t count, const Scalar* settings) {
  const auto limit = static_cast<T>(settings[0].integer),
             most = static_cast<T>(settings[1].integer);
  const auto mode = static_cast<Byte>(settings[2].integer);
  // Each side of the threshold gives a constant, or keeps the pixel.
  const T above = mode == 0               ? most
                  : mode == 2 || mode > 4 ? limit
                                          : 0,
          below = mode == 1 ? most : 0;
  const T keep_above = mode == 3 ? -1 : 0, keep_below = mode == 2 || mode >= 4 ? -1 : 0;
  for_each_vector<T>(count, [=](auto tag, std::int64_t i) HWY_ATTR {
    const auto x = hn::LoadU(tag, in + i);
    const auto high = hn::OrAnd(hn::Set(tag, above), x, hn::Set(tag, keep_above));
    const auto low = hn::OrAnd(hn::Set(tag, below), x, hn::Set(tag, keep_below));
    hn::StoreU(hn::IfThenElse(hn::Gt(x, hn::Set(tag, limit)), high, low), tag, out + i);
  });
}

void threshold_line(void* in, void* out, std::int64_t count, int size, const Scalar* settings) {
  if (size == 1) threshold_as(static_cast<Byte*>(in), static_cast<Byte*>(out), count, settings);
  if (size == 2)
    threshold_as(static_cast<std::int16_t*>(in), static_cast<std::int16_t*>(out), count, settings);
  if (size == 4)
    threshold_as(static_cast<std::int32_t*>(in), static_cast<std::int32_t*>(out), count, settings);
}

/// `arrays` are two inputs and the output, and `weights` are alpha, beta and gamma.
template <class T>
void weigh_as(const Scalar* arrays, std::int64_t count, const Scalar* weights, Rounding mode) {
  const T *a = pointer_to<T>(arrays[0]), *b = pointer_to<T>(arrays[1]);
  T* out = pointer_to<T>(arrays[2]);
  const auto alpha = static_cast<std::int16_t>(weights[0].integer);
  const auto beta = static_cast<std::int16_t>(weights[1].integer);
  const auto gamma = static_cast<T>(weights[2].integer);
  if constexpr (sizeof(T) == 4) {
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t sum = std::int64_t{a[i]} * alpha + std::int64_t{b[i]} * beta + gamma;
      out[i] = saturate_to<T>(shift_rounding(sum, 14, mode), Saturation::saturate);
    }
  } else {
    const ShiftRoundSaturate narrow(14, mode, range_of<T>(Saturation::saturate));
    for_each_vector<std::int32_t>(count, [=](auto tag, std::int64_t i) HWY_ATTR {
      const auto sum = hn::Add(hn::Mul(load_int32(tag, a + i), hn::Set(tag, alpha)),
                               hn::Mul(load_int32(tag, b + i), hn::Set(tag, beta)));
      store_wrapped(tag, narrow(tag, hn::Add(sum, hn::Set(tag, gamma))), out + i);
    });
  }
}

void weigh_lines(const Scalar* arrays, std::int64_t count, int size, const Scalar* weights,
                 Rounding mode) {
  if (size == 1) weigh_as<Byte>(arrays, count, weights, mode);
  if (size == 2) weigh_as<std::int16_t>(arrays, count, weights, mode);
  if (size == 4) weigh_as<std::int32_t>(arrays, count, weights, mode);
}

void gray_to_rgba(const Byte* in, Byte* out, std::int64_t count, const CoreContext*) {
  for_each_vector<std::int32_t>(count, [=](auto tag, std::int64_t i) HWY_ATTR {
    const auto colours = hn::Mul(load_int32(tag, in + i), hn::Set(tag, 0x010101));
    hn::StoreU(hn::Or(colours, hn::Set(tag, ~0xffffff)), tag,
               reinterpret_cast<std::int32_t*>(out) + i);
  });
}

/// `convert(tag, red, green, blue)` gives each pixel's byte.
template <class Convert>
HWY_INLINE void map_colours(const Byte* in, Byte* out, std::int64_t count, const Convert& convert) {
  for_each_vector<std::int32_t>(count, [&](auto tag, std::int64_t i) HWY_ATTR {
    const auto pixels = hn::LoadU(tag, reinterpret_cast<const std::int32_t*>(in) + i);
    const auto byte = hn::Set(tag, 255);
    store_wrapped(tag,
                  convert(tag, hn::And(pixels, byte), hn::And(hn::ShiftRight<8>(pixels), byte),
                          hn::And(hn::ShiftRight<16>(pixels), byte)),
                  out + i);
  });
}

void rgba_to_gray(const Byte* in, Byte* out, std::int64_t count, const CoreContext* core) {
  const ShiftRoundSaturate narrow(15, core->rounding, range_of<Byte>(core->saturation));
  map_colours(in, out, count, [narrow](auto tag, auto r, auto g, auto b) HWY_ATTR {
    const auto sum =
        hn::Add(hn::Add(hn::Mul(r, hn::Set(tag, 9798)), hn::Mul(g, hn::Set(tag, 19235))),
                hn::Add(hn::Mul(b, hn::Set(tag, 3736)), hn::Set(tag, 16384)));
    return narrow(tag, sum);
  });
}

/// Truncating. Floats are exact enough for these 16-bit numbers.
template <class Tag>
HWY_INLINE hn::Vec<Tag> small_quotient(Tag tag, hn::Vec<Tag> a, hn::Vec<Tag> b) {
  const hn::Rebind<float, Tag> floats;
  return hn::ConvertTo(tag, hn::Div(hn::ConvertTo(floats, a), hn::ConvertTo(floats, b)));
}

/// `scale(tag, start, difference, spread)` places a pixel within the third of the circle at
/// `start`.
template <class Scale>
HWY_INLINE void map_hues(const Byte* in, Byte* out, std::int64_t count, bool green_first,
                         const Scale& scale) {
  map_colours(in, out, count, [&](auto tag, auto r, auto g, auto b) HWY_ATTR {
    const auto most = hn::Max(hn::Max(r, g), b), spread = hn::Sub(most, hn::Min(hn::Min(r, g), b));
    const auto is_green = hn::Eq(most, g);
    const auto is_red = green_first ? hn::AndNot(is_green, hn::Eq(most, r)) : hn::Eq(most, r);
    const auto start =
        hn::IfThenZeroElse(is_red, hn::IfThenElse(is_green, hn::Set(tag, 170), hn::Set(tag, 340)));
    const auto difference = hn::IfThenElse(is_red, hn::Sub(g, b),
                                           hn::IfThenElse(is_green, hn::Sub(b, r), hn::Sub(r, g)));
    const auto one = hn::Set(tag, 1);
    return hn::IfThenZeroElse(hn::Lt(spread, one),
                              scale(tag, hn::Add(start, one), difference, hn::Max(spread, one)));
  });
}

void hue_by_division(const Byte* in, Byte* out, std::int64_t count, const CoreContext*) {
  map_hues(in, out, count, false, [](auto tag, auto start, auto difference, auto spread) HWY_ATTR {
    return hn::ShiftRight<1>(
        hn::Add(start, small_quotient(tag, hn::Mul(difference, hn::Set(tag, 85)), spread)));
  });
}

void hue_by_reciprocal(const Byte* in, Byte* out, std::int64_t count, const CoreContext* core) {
  const ShiftRoundSaturate narrow(10, core->rounding, range_of<Byte>(core->saturation));
  map_hues(in, out, count, true,
           [narrow](auto tag, auto start, auto difference, auto spread) HWY_ATTR {
             const auto reciprocal = small_quotient(tag, hn::Set(tag, 85 << 9), spread);
             return narrow(tag, hn::Add(hn::ShiftLeft<9>(start), hn::Mul(difference, reciprocal)));
           });
}

/// `count` is a multiple of 32, and at least 64.
void filter_lines(const Scalar* lines, Byte* out, std::int64_t count, const std::int16_t* weights,
                  Rounding mode) {
  const ShiftRoundSaturate narrow(4, mode, range_of<Byte>(Saturation::saturate));
  const auto filter = [=](auto tag, std::int64_t left, std::int64_t x,
                          std::int64_t right) HWY_ATTR {
    auto sum = hn::Zero(tag);
    const std::int64_t columns[] = {left, x, right};
    IRONSAND_UNROLLED for (int i = 0; i < 9; ++i) {
      const auto pixels = load_int32(tag, pointer_to<Byte>(lines[i / 3]) + columns[i % 3]);
      sum = hn::Add(sum, hn::Mul(pixels, hn::Set(tag, weights[i] >> 8)));
    }
    store_wrapped(tag, narrow(tag, sum), out + x);
  };
  for (std::int64_t next = 1; next < count - 1; next += lanes) {
    const std::int64_t x = std::min(next, count - 1 - lanes);
    filter(IntTag(), x - 1, x, x + 1);
  }
  const hn::CappedTag<std::int32_t, 1> one;
  filter(one, count - 2, count - 1, count - 1);
  // From its third block of 32 on, the device's kernel takes a block's left neighbour from one
  // pixel too far back.
  for (std::int64_t x = 0; x < count; x += 32)
    filter(one, x == 0 ? 0 : x == 32 ? 31 : x - 2, x, x + 1);
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(combine_bytes);
HWY_EXPORT(threshold_line);
HWY_EXPORT(weigh_lines);
HWY_EXPORT(gray_to_rgba);
HWY_EXPORT(rgba_to_gray);
HWY_EXPORT(hue_by_division);
HWY_EXPORT(hue_by_reciprocal);
HWY_EXPORT(filter_lines);

using Byte = std::uint8_t;

/// The roles of a kernel that takes inputs, an output, a width or a height and a width, and more.
std::vector<Role> line_roles(int inputs, bool has_height, int settings = 0) {
  std::vector roles(inputs, Role::in);
  roles.push_back(Role::out);
  roles.resize(inputs + 2 + has_height + settings, Role::integer);
  return roles;
}

/// How many elements of its arrays, which are two or three, a call covers in whole vectors.
template <class T>
std::int64_t line_count(const Declaration& declared, const Scalar* arguments, int arrays,
                        bool has_height, std::int64_t vector) {
  const std::int64_t count = declared.whole_vectors<T>(area_of(arguments + arrays, has_height),
                                                       vector, {0, 1, arrays - 1});
  for (int i = 0; i < arrays; ++i) declared.array<T>(arguments, i, count);
  return count;
}

HostCode bitwise(bool has_height, bool is_or) {
  return {line_roles(2, has_height), [=](const Declaration& declared) {
            return by_bit_width(declared, [&]<class T>(T) {
              return [declared, has_height, is_or](CoreContext&, const Scalar* arguments) {
                const std::int64_t count =
                    line_count<T>(declared, arguments, 3, has_height, 64 / sizeof(T));
                IRONSAND_DISPATCHER(combine_bytes)(
                    pointer_to<Byte>(arguments[0]), pointer_to<Byte>(arguments[1]),
                    pointer_to<Byte>(arguments[2]), count * sizeof(T), is_or);
              };
            });
          }};
}

HostCode threshold(bool has_height) {
  return {line_roles(1, has_height, 3), [=](const Declaration& declared) {
            return by_bit_width(declared, [&]<class T>(T) {
              return [declared, has_height](CoreContext&, const Scalar* arguments) {
                const std::int64_t count =
                    line_count<T>(declared, arguments, 2, has_height, 64 / sizeof(T));
                IRONSAND_DISPATCHER(threshold_line)(arguments[0].pointer, arguments[1].pointer,
                                                    count, sizeof(T), arguments + 3 + has_height);
              };
            });
          }};
}

HostCode add_weighted(bool has_height) {
  return {line_roles(2, has_height, 3), [=](const Declaration& declared) {
            return by_bit_width(declared, [&]<class T>(T) {
              return [declared, has_height](CoreContext& core, const Scalar* arguments) {
                const std::int64_t count =
                    line_count<T>(declared, arguments, 3, has_height, sizeof(T) == 1 ? 32 : 16);
                core.saturation = Saturation::saturate;
                IRONSAND_DISPATCHER(weigh_lines)(arguments, count, sizeof(T),
                                                 arguments + 4 + has_height, core.rounding);
              };
            });
          }};
}

LoopPromise weighing_promise(bool has_height) {
  return {14, [=](const Declaration& declared, const Scalar* arguments) {
            return passes_over(area_of(arguments + 3, has_height),
                               declared.bit_width() == 8 ? 32 : 16);
          }};
}

struct ColourChange {
  void (*convert)(const Byte*, Byte*, std::int64_t, const CoreContext*);
  int rgba_parameter;
  /// Pixels after the last whole vector are left alone.
  std::int64_t vector;
};

KernelFunction change_colours(const Declaration& declared, bool has_height, ColourChange change) {
  return [=](CoreContext& core, const Scalar* arguments) {
    const std::int64_t count = area_of(arguments + 2, has_height) / change.vector * change.vector;
    declared.array<Byte>(arguments, 1 - change.rgba_parameter, count);
    declared.array<Byte>(arguments, change.rgba_parameter, 4 * count);
    change.convert(pointer_to<Byte>(arguments[0]), pointer_to<Byte>(arguments[1]), count, &core);
  };
}

KernelFunction filter2d(const Declaration& declared) {
  declared.require<std::int16_t>(5, 9);
  return [declared](CoreContext& core, const Scalar* arguments) {
    const std::int64_t count = std::max<std::int64_t>(64, (int_of(arguments[4]) + 30) / 32 * 32);
    for (int i = 0; i < 3; ++i) declared.array<Byte>(arguments, i, count);
    core.saturation = Saturation::saturate;
    IRONSAND_DISPATCHER(filter_lines)(arguments, declared.array<Byte>(arguments, 3, count), count,
                                      pointer_to<std::int16_t>(arguments[5]), core.rounding);
  };
}

}  // namespace

void add_vision_kernels(Registry& registry) {
  for (const bool has_height : {false, true}) {
    const std::string form = has_height ? "Tile" : "Line";
    registry.add("bitwiseOR" + form, bitwise(has_height, true), vector_loop({0.5, 0.5}),
                 source_by_bit_width("bitwiseOR.cc", whole_vectors_promise(14, 3, has_height)));
    registry.add("bitwiseAND" + form, bitwise(has_height, false), vector_loop({0.5, 0.5}),
                 source_by_bit_width("bitwiseAND.cc", whole_vectors_promise(14, 3, has_height)));
    registry.add("threshold" + form, threshold(has_height), vector_loop({1, 1}),
                 source_by_bit_width("threshold.cc", whole_vectors_promise(14, 2, has_height)));
    registry.add("addWeighted" + form, add_weighted(has_height), vector_loop({1, 1}),
                 source_by_bit_width("addWeighted.cc", weighing_promise(has_height)));
    const auto add_colours = [&](const std::string& name, ColourChange npu1, ColourChange npu2,
                                 Rate rate) {
      const auto make = [=](const Declaration& declared) {
        return change_colours(declared, has_height, declared.is_npu2() ? npu2 : npu1);
      };
      registry.add(name + form, {line_roles(1, has_height), make}, vector_loop(rate),
                   UpstreamSource{name + ".cc"});
    };
    const ColourChange to_rgba = {IRONSAND_DISPATCHER(gray_to_rgba), 1, 1};
    const ColourChange to_gray = {IRONSAND_DISPATCHER(rgba_to_gray), 0, 32};
    const ColourChange divided = {IRONSAND_DISPATCHER(hue_by_division), 0, 1};
    const ColourChange looked_up = {IRONSAND_DISPATCHER(hue_by_reciprocal), 0, 32};
    add_colours("gray2rgba", to_rgba, to_rgba, {1, 1});
    add_colours("rgba2gray", to_gray, to_gray, {1, 1});
    add_colours("rgba2hue", has_height ? divided : looked_up, divided, {4, 4});
  }
  using enum Role;
  registry.add("filter2dLine", {{in, in, in, out, integer, in}, filter2d}, vector_loop({6, 6}),
               UpstreamSource{"filter2d.cc"});
}

}  // namespace ironsand::builtin
#endif
