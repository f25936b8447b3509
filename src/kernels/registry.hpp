#pragma once

// Each built-in kernel has one record: the code that the host runs, what a call costs, and the
// source that a device would build. The linker, the timing model and bundles all read that record.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/cost.hpp"
#include "kernels/declaration.hpp"

namespace ironsand::builtin {

/// What a parameter is for. An array of which only a part is written is still `out`.
enum class Role { in, out, inout, unused_array, integer, real };

/// The kernel as the host runs it.
struct HostCode {
  std::vector<Role> roles;
  /// It is called once the declared parameters are known to fit `roles`.
  std::function<KernelFunction(const Declaration&)> make;
  /// The kernel uses the cascade, and so may have to wait for another core.
  bool may_block = false;
};

/// A function in the folder operators/twins, which does the host code's arithmetic in `aie_api`.
struct Twin {
  /// The header's name without ".h", and the function's name within `namespace twin`.
  std::string header, function;
};

/// What an `AIE_LOOP_MIN_ITERATION_COUNT` in upstream's source promises. The device's compiler
/// leaves out the tests for the passes before `least`, so a shorter loop overruns its arrays or
/// never ends.
struct LoopPromise {
  std::int64_t least;
  /// How many passes a call makes, or nothing if the declared form of the kernel has no such loop.
  std::function<std::optional<std::int64_t>(const Declaration&, const Scalar* arguments)> passes;
};

/// For a loop that takes 64 bytes in a pass, of elements that `-DBIT_WIDTH` gives. Argument
/// `counts` is the number of elements, or is a height that a width follows.
LoopPromise whole_vectors_promise(std::int64_t least, int counts, bool has_height);

/// A file of upstream's kernel library.
struct UpstreamSource {
  /// As `kernels::library_path` takes it. If it is empty, the symbol alone does not say which file
  /// and flags are meant, so only a declaration that names them can be exported.
  std::string file = {};
  /// The value of each `-D` flag that the host code can infer from the declared types.
  std::function<std::map<std::string, std::int64_t>(const Declaration&)> inferred_flags = {};
  /// A call that breaks it draws a warning when the machine sanitizes.
  std::optional<LoopPromise> loop = {};
  /// NPU1's form of it links with the tables of `lut_based_ops.cpp`.
  bool uses_tables = false;
  /// Programs also give this symbol to kernels of their own, so it means the built-in kernel only
  /// in a declaration that names a file of the library.
  bool has_common_symbol = false;
};

/// The source of the matrix product with which the kernel shares its object file.
struct ProductsSource {};

using DeviceSource = std::variant<Twin, UpstreamSource, ProductsSource>;

/// A source that selects its element type with `-DBIT_WIDTH`.
UpstreamSource source_by_bit_width(std::string file, std::optional<LoopPromise> loop);

/// The record of one built-in kernel.
struct Builtin {
  HostCode code;
  Cost cost;
  DeviceSource source;

  /// Throws `[signature]` unless the declaration fits.
  LinkedKernel link(const Declaration& declared) const;
};

class Registry {
 public:
  /// The only way to add a kernel. Throws if the symbol is taken.
  void add(const std::string& symbol, HostCode code, Cost cost, DeviceSource source);
  const std::map<std::string, Builtin, std::less<>>& records() const { return records_; }

 private:
  std::map<std::string, Builtin, std::less<>> records_;
};

/// A function that adds related kernels. Each folder of kernels lists its own in families.hpp.
using Family = void (*)(Registry&);

/// Runs `action` with each instruction set that both the build and this processor have, passing its
/// name. For tests and benchmarks: no other thread may run a kernel meanwhile.
void for_each_simd_target(const std::function<void(std::string_view)>& action);

}  // namespace ironsand::builtin
