#pragma once

// A transfer can be written with fifo handles, with tasks or with `dma_memcpy_nd`, in Python, C++
// or MLIR. A cure must use the words of the API that the user chose, and this finds them.

#include <string>

#include "design/ir.hpp"

namespace ironsand {

/// How to have the sequence wait for this transfer, such as "make it with wait=True".
std::string how_to_wait_for(const ir::ConfigureTask& task);

/// How to make a worker serve every call, such as "let it loop (while_true=True)".
std::string how_to_loop(const ir::Design& design, const ir::Core& core);

}  // namespace ironsand
