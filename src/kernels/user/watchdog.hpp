#pragma once

namespace ironsand::user_kernels {

class Guard;

/// One thread looks at every watched guard a few times a second, and stops a call that has run
/// past its patience, or that is running long when Ctrl-C comes. The calls themselves pay nothing.
void watch(Guard& guard);
void unwatch(Guard& guard);

}  // namespace ironsand::user_kernels
