#pragma once

#include "detail/pimpl.h"

using xuid_t = unsigned char[16];

namespace xrt {

/// Names an xclbin. Here it is a hash of the file.
class uuid {
 public:
  uuid() = default;
  uuid(const xuid_t bytes) { std::copy_n(bytes, sizeof bytes_, bytes_); }
  /// From the text that `to_string` gives. Empty text is the null identifier.
  explicit uuid(const std::string& text);
  // Written out, so that a function returns it as it would return XRT's own.
  uuid(const uuid& other) : uuid(other.bytes_) {}
  uuid& operator=(const uuid&) = default;

  const xuid_t& get() const { return bytes_; }
  /// 32 hexadecimal digits, in groups of 8, 4, 4, 4 and 12.
  std::string to_string() const;

  /// False for the null identifier, which is all zeros.
  operator bool() const { return *this != uuid(); }
  bool operator==(const uuid& other) const { return view() == other.view(); }
  bool operator!=(const uuid& other) const { return view() != other.view(); }
  bool operator<(const uuid& other) const { return view() < other.view(); }

 private:
  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_), sizeof bytes_}; }

  xuid_t bytes_ = {};
};

}  // namespace xrt
