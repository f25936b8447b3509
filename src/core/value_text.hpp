#pragma once

// Numbers and arrays as text for people to read, much as NumPy prints them. Prints, the debugger
// and explanations all show values this way.

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/scalar.hpp"

namespace ironsand {

/// A float has the fewest digits that tell it from its neighbours in its own dtype.
std::string number_text(DType dtype, Scalar value);

/// "[1 2 3]", with a line for each row. `strides` count elements, and none means no gaps. Of more
/// than `most` elements, only the ends of each dimension are shown.
std::string array_text(const Type& type, const std::byte* data, Shape strides = {},
                       std::int64_t most = 256);

}  // namespace ironsand
