#pragma once

// These are the sliding products, of which a filter is made. Each lane sums the products of the
// same coefficients with its own window of the data.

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

/// Lane `l` is the sum over `p < Points` of `coefficients[coefficient_start + p * CoeffStep]` times
/// `data[data_start + l * DataStepY + p * DataStepX]`. Both indices wrap round their vectors.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY,
          class CoeffType, class DataType, class Tag = accauto>
struct sliding_mul_ops
    : detail::sliding_ops_of<
          sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, CoeffType, DataType, Tag>,
          accum<detail::tag_or_default<Tag, CoeffType, DataType>, Lanes>> {
  using coeff_type = CoeffType;
  using data_type = DataType;
  static constexpr unsigned lanes = Lanes;
  static constexpr unsigned points = Points;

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

template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_x_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, 1, CoeffType, DataType, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepY, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_y_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, 1, DataStepY, CoeffType, DataType, Tag>;
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStep, class CoeffType,
          class DataType, class Tag = accauto>
using sliding_mul_xy_ops =
    sliding_mul_ops<Lanes, Points, CoeffStep, DataStep, DataStep, CoeffType, DataType, Tag>;

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, class Tag = accauto, class Coefficients, class Data>
IRONSAND_INLINE auto sliding_mul(const Coefficients& coefficients, unsigned coefficient_start,
                                 const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         Tag>::mul(coefficients, coefficient_start, data, data_start);
}

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, Accum Acc, class Coefficients, class Data>
IRONSAND_INLINE Acc sliding_mac(const Acc& sum, const Coefficients& coefficients,
                                unsigned coefficient_start, const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         typename Acc::value_type>::mac(sum, coefficients, coefficient_start, data,
                                                        data_start);
}

template <unsigned Lanes, unsigned Points, int... Steps, Accum Acc, class... Operands>
IRONSAND_INLINE Acc sliding_mac(const detail::subtracting_operand<Acc>& sum,
                                const Operands&... operands) {
  return sub(sum.value, sliding_mac<Lanes, Points, Steps...>(Acc{}, operands...));
}

/// The same for `Channels` filters side by side. Coefficients, data and results all have the
/// channel changing fastest, and the starts count whole groups of channels.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepX,
          int DataStepY, class CoeffType, class DataType, class Tag = accauto>
struct sliding_mul_ch_ops
    : detail::sliding_ops_of<
          sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY, CoeffType,
                             DataType, Tag>,
          accum<detail::channel_tag<Tag, CoeffType, DataType>, Outputs * Channels>> {
  using coeff_type = CoeffType;
  using data_type = DataType;
  static constexpr unsigned lanes = Outputs * Channels;
  static constexpr unsigned points = Points;
  static constexpr unsigned channels = Channels;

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

template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepX,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_x_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, 1,
                                                CoeffType, DataType, Tag>;
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepY,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_y_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, 1, DataStepY,
                                                CoeffType, DataType, Tag>;
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStep,
          class CoeffType, class DataType, class Tag = accauto>
using sliding_mul_ch_xy_ops = sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStep,
                                                 DataStep, CoeffType, DataType, Tag>;

template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep = 1,
          int DataStepX = 1, int DataStepY = DataStepX, class Tag = accauto, class Coefficients,
          class Data>
IRONSAND_INLINE auto sliding_mul_ch(const Coefficients& coefficients, unsigned coefficient_start,
                                    const Data& data, unsigned data_start) {
  return sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY,
                            typename Coefficients::value_type, typename Data::value_type,
                            Tag>::mul(coefficients, coefficient_start, data, data_start);
}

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
