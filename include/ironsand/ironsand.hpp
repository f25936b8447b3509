#pragma once

// Everything that a dataflow program needs. Graphs, operators and the kernel library have headers
// of their own beside these.

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/tiling.hpp"
#include "ironsand/core/tolerance.hpp"
#include "ironsand/debug/debugger.hpp"
#include "ironsand/debug/watch.hpp"
#include "ironsand/design/compose.hpp"
#include "ironsand/design/print.hpp"
#include "ironsand/design/program.hpp"
#include "ironsand/design/registers.hpp"
#include "ironsand/design/scratchpad.hpp"
#include "ironsand/design/switches.hpp"
#include "ironsand/export/bundle.hpp"
#include "ironsand/export/capture.hpp"
#include "ironsand/export/mlir.hpp"
#include "ironsand/runtime/executable.hpp"
