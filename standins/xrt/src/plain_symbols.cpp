// Four functions take the caller's line here, which XRT's own do not. A project that carries XRT's
// headers calls them without one, so they are exported under those names too.

#include "xrt/experimental/xrt_kernel.h"

namespace ironsand::host {

void start(xrt::run* self) asm("_ZN3xrt3run5startEv");
void start(xrt::run* self) { self->start({}); }

void execute(xrt::runlist* self) asm("_ZN3xrt7runlist7executeEv");
void execute(xrt::runlist* self) { self->execute({}); }

void read(xrt::bo* self, void* target, std::size_t bytes,
          std::size_t offset) asm("_ZN3xrt2bo4readEPvmm");
void read(xrt::bo* self, void* target, std::size_t bytes, std::size_t offset) {
  self->read(target, bytes, offset, {});
}

void sync(xrt::bo* self, xclBOSyncDirection direction, std::size_t bytes,
          std::size_t offset) asm("_ZN3xrt2bo4syncE18xclBOSyncDirectionmm");
void sync(xrt::bo* self, xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
  self->sync(direction, bytes, offset, {});
}

}  // namespace ironsand::host
