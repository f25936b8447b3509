#pragma once

// A device wraps a number that its type cannot hold, and reads a tensor's bytes as whatever type
// the design names. These functions find the cases in which that changes a value, and say so.

#include <string_view>

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/tensor.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// Whether a constant stands for a number, or for bits. As bits, 0xff is a sound int8.
enum class ConstantUse { number, bits };

/// Warns if `operand` is a plain number that `dtype` cannot hold. A float may be rounded.
void check_constant(const Operand& operand, DType dtype, ConstantUse use = ConstantUse::number);

/// `tensor.cast(dtype)`, with a warning that calls the tensor `what` if an element does not fit.
Tensor checked_cast(const Tensor& tensor, DType dtype, std::string_view what, Location where);

/// Whether elements of `given` stand for other numbers when a design reads them as `expected`.
/// Types of different widths do not count, since programs pack small elements in words on purpose;
/// but float64 always does.
bool is_misread(DType given, DType expected);

/// Reports a warning, or throws it as an error under `--strict`.
void warn_unless_strict(Diagnostic diagnostic);

}  // namespace ironsand
