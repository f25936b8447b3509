#pragma once

/// @file
/// Sliding products, from which filters and convolutions are made. Each lane sums the products of
/// the same coefficients with its own window of the data.

#include "expr.hpp"
#include "shuffle.hpp"

namespace aie {
namespace detail {

/// Whether the device has a sliding product of these types into accumulators of `Tag`.
template <unsigned Points, int DataStepX, class Coeff, class Data, class Tag>
constexpr bool has_sliding_product() {
  constexpr unsigned coeff_bits = type_bits_v<Coeff>;
  constexpr unsigned data_bits = type_bits_v<Data>;
  // Complex vectors draw a warning of their own.
  if (is_floating_point_v<Tag> || is_complex_v<Tag>) return true;
  if (type_bits_v<Tag> == 32) return coeff_bits == data_bits && (data_bits == 8 || data_bits == 16);
  if (coeff_bits < 16 || data_bits < 16) return false;
  const bool is_narrow = coeff_bits == 16 && data_bits == 16;
  return Points % (is_npu2 && !is_narrow ? 1 : DataStepX == 16 ? 2 : 4) == 0;
}

/// The members that every kind of sliding product has. `Ops::add_products` is the sum itself.
template <class Ops, class Acc>
struct sliding_ops_of {  // NOLINT(bugprone-crtp-constructor-accessibility): it has no state.
  using accum_type = Acc;

  template <class Coefficients, class Data>
  IRONSAND_INLINE static auto mac(const Acc& sum, const Coefficients& coefficients,
                                  unsigned coefficient_start, const Data& data,
                                  unsigned data_start) {
    IRONSAND_REFUSE_IF(
        sliding_operands,
        Coefficients::size() * type_bits_v<typename Coefficients::value_type> > 512 ||
            Data::size() * type_bits_v<typename Data::value_type> > 1024);
    if constexpr (SignedOperand<Coefficients> || SignedOperand<Data>) {
      return by_signs(coefficients, data, [&](const auto& x, const auto& y) {
        return Ops::add_products(sum, x, coefficient_start, y, data_start);
      });
    } else {
      return Ops::add_products(sum, coefficients, coefficient_start, data, data_start);
    }
  }

  template <class... Operands>
  IRONSAND_INLINE static Acc mac(const subtracting_operand<Acc>& sum, const Operands&... operands) {
    return sub(sum.value, mul(operands...));
  }

  template <class... Operands>
  IRONSAND_INLINE static auto mul(const Operands&... operands) {
    return mac(Acc{}, operands...);
  }

  template <class... Operands>
  IRONSAND_INLINE static Acc negmul(const Operands&... operands) {
    return neg(mul(operands...));
  }
};

/// Channels of 16 bits are summed in 64.
template <class Tag, class Coeff, class Data>
using channel_tag = std::conditional_t<std::is_same_v<Tag, accauto> && type_bits_v<Data> == 16,
                                       acc64, tag_or_default<Tag, Coeff, Data>>;

}  // namespace detail

/// One shape of sliding product, with the static functions `mul`, `mac` and `negmul`. Their
/// arguments are as for `sliding_mul` and `sliding_mac`.
///
/// Lane `l` is the sum over `p < Points` of `coefficients[coefficient_start + p *
/// CoeffStep]` times `data[data_start + l * DataStepY + p * DataStepX]`. Both indices wrap round
/// their vectors. The device refuses nearly every step other than 1.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY,
          class CoeffType, class DataType, class Tag = accauto>
struct sliding_mul_ops
    : detail::sliding_ops_of<
          sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, CoeffType, DataType, Tag>,
          accum<detail::tag_or_default<Tag, CoeffType, DataType>, Lanes>> {
  /// What each lane of the filter's weights holds.
  using coeff_type = CoeffType;
  /// What each lane of the filter's input holds.
  using data_type = DataType;
  /// How many sums one call computes.
  static constexpr unsigned lanes = Lanes;
  /// How many products each sum has.
  static constexpr unsigned points = Points;

  /// Computes the sums behind `mac`. This is for Ironsand's own use, and the device does not have
  /// it.
  template <Accum Acc, Vector Coefficients, Vector Data>
  static auto add_products(Acc sum, Coefficients coefficients, unsigned coefficient_start,
                           Data data, unsigned data_start) {
    for (unsigned point = 0; point < Points; ++point) {
      sum = aie::mac(
          sum, coefficients.get((coefficient_start + point * CoeffStep) % Coefficients::size()),
          column(data, (data_start + point * DataStepX) % Data::size()));
    }
    return sum;
  }

 private:
  using tag = detail::tag_or_default<Tag, CoeffType, DataType>;
  // NPU1 alone can also step through 16-bit data by whole rows of 16.
  static constexpr bool steps_by_rows = !detail::is_npu2 && DataStepX == 16 &&
                                        sizeof(CoeffType) + sizeof(DataType) == 4 &&
                                        detail::type_bits_v<tag> == 64;
  IRONSAND_REFUSE_IF(sliding_steps,
                     CoeffStep != 1 || DataStepY != 1 || (DataStepX != 1 && !steps_by_rows));
  IRONSAND_REFUSE_IF(sliding_types,
                     !detail::has_sliding_product<Points, DataStepX, CoeffType, DataType, tag>());

  template <Vector Data>
  IRONSAND_INLINE static auto column(const Data& data, unsigned start) {
    using T = typename Data::value_type;
    if constexpr (std::is_integral_v<T> && detail::is_small_vector<T, Lanes>) {
      // The device has these products, though it has no vector as small as one column.
      return column(data.unpack(), start);
    } else if constexpr (DataStepY == 1 && Lanes <= Data::size()) {
      return shuffle_down_rotate(data, start).template extract<Lanes>(0);
    } else {
      return detail::rearrange<Lanes>(data, [=](unsigned i) { return start + i * DataStepY; });
    }
  }
};

/// A `sliding_mul_ops` in which each lane's window starts one element after the last.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_x_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, 1, CoeffType, DataType, Tag>;
/// A `sliding_mul_ops` in which the elements of a window are neighbours.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepY, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_y_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, 1, DataStepY, CoeffType, DataType, Tag>;
/// A `sliding_mul_ops` with the same step within a window and between windows.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStep, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_xy_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, DataStep, DataStep, CoeffType, DataType, Tag>;

/// Returns `Lanes` sums of `Points` products each. With the default steps, lane `l` is the sum over
/// `p` of `coefficients[coefficient_start + p] * data[data_start + l + p]`. See `sliding_mul_ops`
/// for other steps.
template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, class Tag = accauto, class Coefficients, class Data>
IRONSAND_INLINE auto sliding_mul(const Coefficients& coefficients, unsigned coefficient_start,
                                 const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         Tag>::mul(coefficients, coefficient_start, data, data_start);
}

/// Returns `sum` plus what `sliding_mul` gives.
template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, Accum Acc, class Coefficients, class Data>
IRONSAND_INLINE Acc sliding_mac(const Acc& sum, const Coefficients& coefficients,
                                unsigned coefficient_start, const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         typename Acc::value_type>::mac(sum, coefficients, coefficient_start, data,
                                                        data_start);
}

/// Returns a sum that is marked with `op_sub`, minus what `sliding_mul` gives.
template <unsigned Lanes, unsigned Points, int... Steps, Accum Acc, class... Operands>
IRONSAND_INLINE Acc sliding_mac(const detail::subtracting_operand<Acc>& sum,
                                const Operands&... operands) {
  return sub(sum.value, sliding_mac<Lanes, Points, Steps...>(Acc{}, operands...));
}

/// Is like `sliding_mul_ops`, for `Channels` filters side by side. In the coefficients, the data
/// and the results, the channel changes fastest. The two starts count whole groups of channels.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepX,
          int DataStepY, class CoeffType, class DataType, class Tag = accauto>
struct sliding_mul_ch_ops
    : detail::sliding_ops_of<
          sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY, CoeffType,
                             DataType, Tag>,
          accum<detail::channel_tag<Tag, CoeffType, DataType>, Outputs * Channels>> {
  /// What each lane of the filters' weights holds.
  using coeff_type = CoeffType;
  /// What each lane of the filters' input holds.
  using data_type = DataType;
  /// How many sums one call computes, over all channels.
  static constexpr unsigned lanes = Outputs * Channels;
  /// How many products each sum has.
  static constexpr unsigned points = Points;
  /// How many independent filters run side by side.
  static constexpr unsigned channels = Channels;

  /// Computes the sums behind `mac`. This is for Ironsand's own use, and the device does not have
  /// it.
  template <Accum Acc, Vector Coefficients, Vector Data>
  static auto add_products(Acc sum, Coefficients coefficients, unsigned coefficient_start,
                           Data data, unsigned data_start) {
    for (unsigned point = 0; point < Points; ++point) {
      const auto weights = detail::rearrange<lanes>(coefficients, [=](unsigned i) {
        return (coefficient_start + point * CoeffStep) * Channels + i % Channels;
      });
      const auto samples = detail::rearrange<lanes>(data, [=](unsigned i) {
        return (data_start + (i / Channels + point) * DataStepX) * Channels +
               i % Channels * DataStepY;
      });
      sum = aie::mac(sum, weights, samples);
    }
    return sum;
  }

 private:
  static constexpr unsigned bits = detail::type_bits_v<DataType>;
  IRONSAND_REFUSE_IF(sliding_steps, CoeffStep != 1 || DataStepX != 1 || DataStepY != 1);
  IRONSAND_REFUSE_IF(sliding_types,
                     detail::type_bits_v<CoeffType> != bits ||
                         detail::type_bits_v<detail::channel_tag<Tag, CoeffType, DataType>> !=
                             4 * bits ||
                         !(bits == 8 ? Channels == 4 || Channels == 8
                                     : bits == 16 && detail::is_npu2 && Channels == 8));
};

/// A `sliding_mul_ch_ops` whose `DataStepY` is 1.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepX,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_x_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, 1,
                                                CoeffType, DataType, Tag>;
/// A `sliding_mul_ch_ops` whose `DataStepX` is 1.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepY,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_y_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, 1, DataStepY,
                                                CoeffType, DataType, Tag>;
/// A `sliding_mul_ch_ops` whose two steps through the data are the same.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStep,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_xy_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStep,
                                                 DataStep, CoeffType, DataType, Tag>;

/// Returns `Outputs` sums of `Points` products for each of `Channels` filters, laid out as for
/// `sliding_mul_ch_ops`.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep = 1,
          int DataStepX = 1, int DataStepY = DataStepX, class Tag = accauto, class Coefficients,
          class Data>
IRONSAND_INLINE auto sliding_mul_ch(const Coefficients& coefficients, unsigned coefficient_start,
                                    const Data& data, unsigned data_start) {
  return sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY,
                            typename Coefficients::value_type, typename Data::value_type,
                            Tag>::mul(coefficients, coefficient_start, data, data_start);
}

/// Returns `sum` plus what `sliding_mul_ch` gives.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep = 1,
          int DataStepX = 1, int DataStepY = DataStepX, Accum Acc, class Coefficients, class Data>
IRONSAND_INLINE Acc sliding_mac_ch(const Acc& sum, const Coefficients& coefficients,
                                   unsigned coefficient_start, const Data& data,
                                   unsigned data_start) {
  return sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY,
                            typename Coefficients::value_type, typename Data::value_type,
                            typename Acc::value_type>::mac(sum, coefficients, coefficient_start,
                                                           data, data_start);
}

}  // namespace aie
