#pragma once

#include "multiply.hpp"
#include "shuffle.hpp"

namespace aie {

/// Lane `l` is the sum over `p < Points` of `coefficients[coefficient_start + p * CoeffStep]` times
/// `data[data_start + l * DataStepY + p * DataStepX]`. Both indices wrap round their vectors.
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY,
          class CoeffType, class DataType, class Tag = accauto>
struct sliding_mul_ops {
  using coeff_type = CoeffType;
  using data_type = DataType;
  using accum_type = accum<detail::tag_or_default<Tag, CoeffType, DataType>, Lanes>;
  static constexpr unsigned lanes = Lanes;
  static constexpr unsigned points = Points;

  template <unsigned Coefficients, unsigned Data>
  static accum_type mac(accum_type sum, vector<CoeffType, Coefficients> coefficients,
                        unsigned coefficient_start, vector<DataType, Data> data,
                        unsigned data_start) {
    for (unsigned point = 0; point < Points; ++point) {
      sum = aie::mac(sum, coefficients.get((coefficient_start + point * CoeffStep) % Coefficients),
                     column(data, (data_start + point * DataStepX) % Data));
    }
    return sum;
  }

  template <class... Operands>
  IRONSAND_INLINE static accum_type mul(const Operands&... operands) {
    return mac(accum_type{}, operands...);
  }

  template <class... Operands>
  IRONSAND_INLINE static accum_type negmul(const Operands&... operands) {
    return neg(mul(operands...));
  }

 private:
  template <unsigned Data>
  IRONSAND_INLINE static auto column(const vector<DataType, Data>& data, unsigned start) {
    if constexpr (DataStepY == 1 && Lanes <= Data) {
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
          int DataStepY = DataStepX, class Tag = accauto, Vector Coefficients, Vector Data>
IRONSAND_INLINE auto sliding_mul(const Coefficients& coefficients, unsigned coefficient_start,
                                 const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         Tag>::mul(coefficients, coefficient_start, data, data_start);
}

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, Accum Acc, Vector Coefficients, Vector Data>
IRONSAND_INLINE Acc sliding_mac(const Acc& sum, const Coefficients& coefficients,
                                unsigned coefficient_start, const Data& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY,
                         typename Coefficients::value_type, typename Data::value_type,
                         typename Acc::value_type>::mac(sum, coefficients, coefficient_start, data,
                                                        data_start);
}

}  // namespace aie
