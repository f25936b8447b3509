#include "machine/check/kernel_watch.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "kernels/user/locate.hpp"

namespace ironsand::machine {

const Kernel& KernelWatch::kernel() const {
  return hardware_.image.design.kernels[call_->as<ir::Call>()->kernel];
}

void KernelWatch::begin(const ir::Op& call, const LinkedKernel& linked, const Scalar* arguments) {
  Monitor& monitor = *hardware_.monitor;
  call_ = &call;
  arrays_.clear();
  const std::vector<Type>& parameters = kernel().parameters();
  for (int i = 0; i < std::ssize(parameters); ++i) {
    if (parameters[i].is_scalar()) continue;
    const std::byte* address = arguments[i].pointer;
    if (!hardware_.owns(address)) continue;
    arrays_.push_back({address, address + parameters[i].bytes(), hardware_.buffer_at(address), i});
  }
  if (linked.access.empty() && monitor.sanitizes()) return;
  for (const Monitor::Use use : {Monitor::Use::broad_read, Monitor::Use::write}) {
    for (const Passed& array : arrays_) {
      // Outside the sanitizer only runtime parameters are watched, and kernels read those.
      const Access access = linked.access.empty() ? Access::read : linked.access[array.position];
      const Access wanted = use == Monitor::Use::write ? Access::write : Access::read;
      if ((access == wanted || access == Access::update) && monitor.watches(array.buffer)) {
        monitor.access(agent_, array.buffer, array.begin, array.end - array.begin, use,
                       {call.where});
      }
    }
  }
}

void KernelWatch::end() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

const KernelWatch::Passed* KernelWatch::nearest(const std::byte* address) const {
  const auto found = std::ranges::min_element(arrays_, {}, [&](const Passed& array) {
    return std::max<std::ptrdiff_t>({array.begin - address, address - array.end + 1, 0});
  });
  return found == arrays_.end() ? nullptr : &*found;
}

void KernelWatch::access(const void* address, std::uint64_t bytes, bool is_write,
                         const void* code) {
  const auto* begin = static_cast<const std::byte*>(address);
  if (!hardware_.owns(begin) || failure_) return;
  try {
    for (const Passed& array : arrays_) {
      if (begin < array.begin || begin + bytes > array.end) continue;
      if (!hardware_.monitor->watches(array.buffer)) return;
      return hardware_.monitor->access(
          agent_, array.buffer, begin, static_cast<std::int64_t>(bytes),
          is_write ? Monitor::Use::write : Monitor::Use::read, {call_->where, code});
    }
    const Passed* array = nearest(begin);
    if (array == nullptr || !warned_.emplace(Kind::out_of_bounds, code).second) return;
    const Type& type = kernel().parameters()[array->position];
    const std::byte* outside =
        begin < array->begin ? begin - size_of(type.dtype) + 1 : std::max(begin, array->end);
    warn(Kind::out_of_bounds, code,
         fmt::format("{} element {} of argument {}, {}, which has {}",
                     is_write ? "writes" : "reads", (outside - array->begin) / size_of(type.dtype),
                     array->position + 1, hardware_.image.design.describe_buffer(array->buffer),
                     counted(type.elements(), "element")),
         fmt::format("it is declared to take {} there; on a device it runs into the next buffer",
                     type.text()));
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void KernelWatch::misaligned(const void* address, unsigned alignment, const void* code) {
  if (failure_ || !warned_.emplace(Kind::alignment, code).second) return;
  try {
    const auto* at = static_cast<const std::byte*>(address);
    const Passed* array = nearest(at);
    const bool is_inside = array != nullptr && at >= array->begin && at < array->end;
    warn(Kind::alignment, code,
         fmt::format("uses a vector{} that is {} bytes past a multiple of {}; the device rounds "
                     "the address down",
                     is_inside ? fmt::format(" at byte {} of argument {}", at - array->begin,
                                             array->position + 1)
                               : "",
                     reinterpret_cast<std::uintptr_t>(address) % alignment, alignment),
         "keep the address aligned, or use aie::load_unaligned_v or aie::store_unaligned_v");
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void KernelWatch::hazard(const char* deed, const char* cure, const void* code) {
  if (failure_ || !warned_.emplace(Kind::kernel, code != nullptr ? code : call_).second) return;
  try {
    warn(Kind::kernel, code, deed, cure);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void KernelWatch::warn(Kind kind, const void* code, const std::string& deed, std::string cure) {
  const Location line = line_of({call_->where, code});
  hardware_.findings.warn(
      {kind,
       line,
       fmt::format("kernel '{}' {}", kernel().symbol(), deed),
       {{call_->where,
         fmt::format("it is called here by {}", hardware_.image.design.describe(core_))},
        {kind == Kind::out_of_bounds ? kernel().where() : line, std::move(cure)}}});
}

}  // namespace ironsand::machine
