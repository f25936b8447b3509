#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand {

struct BundleOptions {
  /// As in `MlirOptions`.
  bool pin_placement = false;
  /// How many calls of each design, operator or graph are kept, from the first.
  int calls = 4;
};

struct DesignInfo {
  /// Names the bundle's folder.
  std::string name = "design";
  /// For mlir-aie's compiler.
  std::vector<std::string> aiecc_flags = {};
};

/// Runs `program`, and writes into `folder` a bundle for each design, operator and graph that it
/// calls: all that mlir-aie and XRT need to build it, make the same calls on an NPU, and compare.
/// Returns their folders, which never replace what is there.
///
/// If `program` throws, nothing is written. What cannot be exported is thrown as one error, once
/// the other bundles are written.
std::vector<std::filesystem::path> export_bundles(const std::filesystem::path& folder,
                                                  const std::function<void()>& program,
                                                  const BundleOptions& options = {},
                                                  Location where = {});

/// Inside such a program: names a design's bundle, and gives it one even if it is never called.
/// Elsewhere it does nothing.
void add_to_export(const Design& design, const DesignInfo& info = {});

}  // namespace ironsand
