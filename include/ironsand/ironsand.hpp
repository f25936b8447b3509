#pragma once

/// @file
/// Includes everything that a dataflow program needs. Graphs, operators, the kernel library and
/// language models have headers of their own beside these.
///
/// Many functions end with a parameter `Location where = {}`. Leave it out: it then holds the
/// caller's file and line, so that an error can point there.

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
