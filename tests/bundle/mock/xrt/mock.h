#pragma once

// A mock of as much of XRT as a bundle's host program uses. A buffer has two copies, so a missing
// `sync` shows, and what a call does is up to the test.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

enum xclBOSyncDirection { XCL_BO_SYNC_BO_TO_DEVICE, XCL_BO_SYNC_BO_FROM_DEVICE };
enum ert_cmd_state { ERT_CMD_STATE_COMPLETED = 4, ERT_CMD_STATE_TIMEOUT = 8 };
constexpr std::uint32_t XCL_BO_FLAGS_CACHEABLE = 1U << 24, XRT_BO_FLAGS_HOST_ONLY = 1U << 29;

namespace xrt {

struct MockCall {
  std::string configuration;
  /// No call came before it in its context.
  bool is_first;
  std::string instructions;
  std::vector<std::span<char>> tensors = {};
};

/// Returns whether the call completes.
inline std::function<bool(const MockCall&)> mock_device;

struct xclbin {
  explicit xclbin(std::string file) : path(std::move(file)) {}
  const std::string& get_uuid() const { return path; }
  std::string path;
};

struct device {
  explicit device(unsigned /*index*/) {}
  void register_xclbin(const xclbin& file) { registered = file.path; }
  std::string registered;
};

struct hw_context {
  hw_context(const device& owner, std::string uuid) : configuration(std::move(uuid)) {
    if (owner.registered != configuration) throw std::runtime_error("not registered");
  }
  std::string configuration;
  int calls = 0;
};

struct kernel {
  kernel(hw_context& owner, const std::string& name) : context(&owner) {
    if (name != "MLIR_AIE") throw std::runtime_error("no such kernel");
  }
  static int group_id(int argument) { return argument; }
  hw_context* context;
};

class bo {
 public:
  bo(const device& /*owner*/, std::size_t bytes, std::uint32_t /*flags*/, int /*group*/)
      : copies_(std::make_shared<std::vector<char>>(2 * bytes, '?')),
        host_(copies_->data(), bytes),
        device_(copies_->data() + bytes, bytes) {}
  bo(const bo& whole, std::size_t bytes, std::size_t offset)
      : copies_(whole.copies_),
        host_(whole.host_.subspan(offset, bytes)),
        device_(whole.device_.subspan(offset, bytes)) {}

  std::size_t size() const { return host_.size(); }
  template <class Pointer>
  Pointer map() {
    return host_.data();
  }
  void sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset) {
    const bool goes_out = direction == XCL_BO_SYNC_BO_TO_DEVICE;
    std::copy_n(&(goes_out ? host_ : device_)[offset], bytes,
                &(goes_out ? device_ : host_)[offset]);
  }

 private:
  friend class run;
  std::shared_ptr<std::vector<char>> copies_;
  std::span<char> host_, device_;
};

class run {
 public:
  explicit run(const kernel& function) : context_(function.context) {}
  void set_arg(int position, std::uint64_t number) { numbers_[position] = number; }
  void set_arg(int position, const bo& buffer) { buffers_[position] = buffer.device_; }

  void start() {
    if (numbers_.at(0) != 3) throw std::runtime_error("wrong opcode");
    MockCall call{context_->configuration, context_->calls++ == 0,
                  std::string(buffers_.at(1).data(), 4 * numbers_.at(2))};
    for (int i = 3; buffers_.contains(i); ++i) call.tensors.push_back(buffers_[i]);
    is_complete_ = mock_device(call);
  }
  ert_cmd_state wait(std::chrono::milliseconds /*limit*/) const {
    return is_complete_ ? ERT_CMD_STATE_COMPLETED : ERT_CMD_STATE_TIMEOUT;
  }

 private:
  hw_context* context_;
  std::map<int, std::uint64_t> numbers_;
  std::map<int, std::span<char>> buffers_;
  bool is_complete_ = false;
};

}  // namespace xrt
