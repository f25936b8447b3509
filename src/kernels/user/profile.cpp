#include "kernels/user/profile.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/allocate.hpp"
#include "kernels/user/locate.hpp"
#include "os/fork.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::size_t code_bytes_per_row = 4;

std::atomic<int> profile_requests = 0;

struct Profilers {
  os::ForkSafeMutex mutex;
  std::vector<std::pair<std::weak_ptr<const void>, std::shared_ptr<const Profiler>>> by_owner;
};

Profilers& all_profilers() {
  static auto& profilers = *new Profilers;  // A report is written while the process exits.
  return profilers;
}

}  // namespace

ProfileRequest::ProfileRequest() { ++profile_requests; }
ProfileRequest::~ProfileRequest() { --profile_requests; }
bool ProfileRequest::is_any_active() { return profile_requests > 0; }

Work& Work::operator+=(const Work& other) {
  for (int unit = 0; unit < work_unit_count; ++unit) by_unit[unit] += other.by_unit[unit];
  scalar_alone += other.scalar_alone;
  return *this;
}

std::shared_ptr<Profiler> Profiler::make(std::weak_ptr<const void> owner, Kernel kernel,
                                         std::shared_ptr<const Library> library,
                                         const Instance& instance) {
  auto profiler = std::make_shared<Profiler>(std::move(kernel), std::move(library), instance);
  const std::lock_guard lock(all_profilers().mutex);
  std::erase_if(all_profilers().by_owner, [](const auto& entry) { return entry.first.expired(); });
  all_profilers().by_owner.emplace_back(std::move(owner), profiler);
  return profiler;
}

Profiler::Profiler(Kernel kernel, std::shared_ptr<const Library> library, const Instance& instance)
    : kernel_(std::move(kernel)),
      library_(std::move(library)),
      table_in_use_(static_cast<std::uint64_t**>(instance.address_of("ironsand_work_by_address"))),
      take_scalar_(
          reinterpret_cast<decltype(take_scalar_)>(instance.address_of("ironsand_take_scalar"))),
      code_offset_(instance.loaded().code().data() - instance.loaded().base()),
      rows_(instance.loaded().code().size() / code_bytes_per_row),
      by_address_(allocate_zeroed(static_cast<std::int64_t>(rows_ * sizeof(Work::by_unit)))),
      scalar_(2 * library_->counted_lines.size()) {
  *static_cast<std::byte**>(instance.address_of("ironsand_code")) = instance.loaded().code().data();
}

void Profiler::begin() { *table_in_use_ = reinterpret_cast<std::uint64_t*>(by_address_.get()); }

void Profiler::end(std::uint64_t cycles) {
  ++calls_;
  cycles_ += cycles;
  for (std::size_t i = 0; i < scalar_.size(); ++i) scalar_[i] += take_scalar_(2 + i);
}

std::vector<KernelProfile> profiles_of(const void* owner) {
  std::vector<KernelProfile> profiles;
  // For each profile, its library and the work at each offset in that.
  std::vector<std::pair<fs::path, std::map<std::uint64_t, Work>>> code;
  const std::lock_guard lock(all_profilers().mutex);
  for (const auto& [its_owner, profiler] : all_profilers().by_owner) {
    if (its_owner.lock().get() != owner || profiler->calls_ == 0) continue;
    const auto index = static_cast<std::size_t>(
        std::ranges::find(profiles, profiler->kernel_, &KernelProfile::kernel) - profiles.begin());
    if (index == profiles.size()) {
      profiles.push_back({profiler->kernel_});
      code.push_back({profiler->library_->path, {}});
    }
    KernelProfile& profile = profiles[index];
    profile.calls += profiler->calls_;
    profile.cycles += profiler->cycles_;
    for (std::size_t i = 0; i < profiler->library_->counted_lines.size(); ++i) {
      const SourceLine& where = profiler->library_->counted_lines[i];
      Work work{.scalar_alone = profiler->scalar_[2 * i]};
      const std::uint64_t scalar = work.scalar_alone + profiler->scalar_[2 * i + 1];
      work.by_unit[static_cast<int>(WorkUnit::scalar)] = scalar;
      if (scalar != 0) profile.lines[is_library_header(where.file) ? SourceLine() : where] += work;
    }
    const auto* counts = reinterpret_cast<const std::uint64_t*>(profiler->by_address_.get());
    for (std::size_t i = 0; i < profiler->rows_ * work_unit_count; ++i) {
      if (counts[i] == 0) continue;
      // A call has five bytes or more, so a row that holds its last byte starts inside it.
      const std::uint64_t offset =
          profiler->code_offset_ + i / work_unit_count * code_bytes_per_row;
      code[index].second[offset].by_unit[i % work_unit_count] += counts[i];
    }
  }
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    const auto& [library, by_offset] = code[index];
    std::vector<std::uint64_t> offsets;
    for (const auto& entry : by_offset) offsets.push_back(entry.first);
    const std::vector<SourceLine> lines = users_lines(library, offsets);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      profiles[index].lines[lines[i].line != 0 ? lines[i] : SourceLine()] +=
          by_offset.at(offsets[i]);
    }
  }
  std::ranges::stable_sort(profiles, std::greater(), &KernelProfile::cycles);
  return profiles;
}

}  // namespace ironsand::user_kernels
