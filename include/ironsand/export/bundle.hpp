#pragma once

/// @file
/// Exports designs as bundles. A bundle is a folder with MLIR, kernels and a host program, to be
/// built for a real NPU.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// What `export_bundles` puts into each bundle.
struct BundleOptions {
  /// Gives every tile the position that Ironsand chose. Otherwise mlir-aie places the tiles that
  /// have none.
  bool pin_placement = false;
  /// How many calls of each design, operator or graph are kept, starting from the first. It must be
  /// at least 1.
  int calls = 4;
};

/// How one design's bundle is named and built.
struct DesignInfo {
  /// The name that the bundle's folder is given.
  std::string name = "design";
  /// Further flags that the bundle passes to `aiecc`, the compiler of mlir-aie.
  std::vector<std::string> aiecc_flags = {};
};

/// Runs `program`, and writes into `folder` a bundle for each design, operator and graph that it
/// calls. A bundle holds all that mlir-aie and XRT need to build it, make the same calls on an NPU,
/// and compare the results. Returns the bundles' folders, which never replace existing ones.
///
/// If `program` throws, nothing is written. Whatever cannot be exported is thrown as one error,
/// once the other bundles are written. Only one export can run at a time.
std::vector<std::filesystem::path> export_bundles(const std::filesystem::path& folder,
                                                  const std::function<void()>& program,
                                                  const BundleOptions& options = {},
                                                  Location where = {});

/// Inside a program that `export_bundles` runs, this names a design's bundle, and gives the design
/// one even if it is never called. Elsewhere it does nothing.
void add_to_export(const Design& design, const DesignInfo& info = {});

}  // namespace ironsand
