#pragma once

// While a report is captured, users' kernels are built to count their work by source line and unit.
// The counts are kept here for as long as their design is, and the report asks for them.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ironsand/core/core_context.hpp"
#include "ironsand/design/kernel.hpp"
#include "kernels/user/load.hpp"

namespace ironsand::user_kernels {

/// Kernels that are linked while one of these exists keep profiles.
class ProfileRequest {
 public:
  ProfileRequest();
  ~ProfileRequest();
  ProfileRequest(const ProfileRequest&) = delete;
  ProfileRequest& operator=(const ProfileRequest&) = delete;

  static bool is_any_active();
};

struct Work {
  /// By `WorkUnit`. Each of a core's two load ports counts, so a load is half a cycle.
  std::array<std::uint64_t, work_unit_count> by_unit = {};
  /// The part of the scalar unit's cycles that no vector work runs beside.
  std::uint64_t scalar_alone = 0;

  Work& operator+=(const Work& other);
};

/// All the calls of one kernel of a design, on every core.
struct KernelProfile {
  Kernel kernel;
  std::int64_t calls = 0;
  std::uint64_t cycles = 0;
  /// Work in the C++ library, and work of which no line is known, is at line 0.
  std::map<SourceLine, Work> lines = {};
};

/// For `LinkRequest::owner`, the busiest kernel first.
std::vector<KernelProfile> profiles_of(const void* owner);

/// Collects the counts of one kernel on one core.
class Profiler {
 public:
  static std::shared_ptr<Profiler> make(std::weak_ptr<const void> owner, Kernel kernel,
                                        std::shared_ptr<const Library> library,
                                        const Instance& instance);
  Profiler(Kernel kernel, std::shared_ptr<const Library> library, const Instance& instance);

  // Around each call. The instance must still be loaded.
  void begin();
  void end(std::uint64_t cycles);

 private:
  friend std::vector<KernelProfile> profiles_of(const void* owner);

  Kernel kernel_;
  std::shared_ptr<const Library> library_;
  std::uint64_t** table_in_use_;
  std::uint64_t (*take_scalar_)(std::uint64_t counter);
  /// Where the code starts in the library's file.
  std::uint64_t code_offset_;
  std::int64_t calls_ = 0;
  std::uint64_t cycles_ = 0;
  /// A row of `work_unit_count` for every four bytes of code, which the kernel itself writes.
  std::size_t rows_;
  std::shared_ptr<std::byte> by_address_;
  /// Two for each of the library's `counted_lines`.
  std::vector<std::uint64_t> scalar_;
};

}  // namespace ironsand::user_kernels
