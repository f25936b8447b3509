#pragma once

// Notices when a program first reads some memory through a plain pointer.
// XRT's stand-in uses it under `--sanitize`, to find results that are read without a `sync`.

#include <atomic>
#include <csignal>
#include <cstddef>
#include <functional>
#include <span>

namespace ironsand::os {

/// Makes whole pages inaccessible until they are first touched, or until it is destroyed. A system
/// call that is given them meanwhile fails. It does nothing on a processor that does not tell
/// reads from writes, or when a few hundred traps are set already.
class ReadTrap {
 public:
  /// If the first touch is a read, `on_read` is called before it, on the thread that reads.
  ReadTrap(std::span<std::byte> pages, std::function<void(const std::byte*)> on_read);
  ~ReadTrap();
  ReadTrap(const ReadTrap&) = delete;
  ReadTrap& operator=(const ReadTrap&) = delete;

 private:
  static void on_fault(int signal, siginfo_t* info, void* context);
  /// Returns false if the pages were open already.
  bool open();

  std::span<std::byte> pages_;
  std::function<void(const std::byte*)> on_read_;
  std::atomic<bool> is_set_ = false;
};

}  // namespace ironsand::os
