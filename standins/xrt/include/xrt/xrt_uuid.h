#pragma once

/// @file
/// The identifiers by which XRT refers to loaded files.

#include "detail/pimpl.h"

/// The 16 raw bytes of an identifier.
using xuid_t = unsigned char[16];

namespace xrt {

/// Identifies an xclbin or an ELF. Here it is a hash of the file.
class uuid {
 public:
  /// Makes the null identifier, which is all zeros.
  uuid() = default;
  /// Copies an identifier from its 16 bytes.
  uuid(const xuid_t bytes) { std::copy_n(bytes, sizeof bytes_, bytes_); }
  /// Parses the text that `to_string` gives. Empty text gives the null identifier, and anything
  /// else throws.
  explicit uuid(const std::string& text);
  // Written out, so that a function returns it as it would return XRT's own.
  uuid(const uuid& other) : uuid(other.bytes_) {}
  uuid& operator=(const uuid&) = default;

  /// Returns the 16 bytes of the identifier.
  const xuid_t& get() const { return bytes_; }
  /// Returns 32 hexadecimal digits, in groups of 8, 4, 4, 4 and 12 with hyphens between them.
  std::string to_string() const;

  /// Returns false for the null identifier, and true for any other.
  operator bool() const { return *this != uuid(); }
  /// Two identifiers are equal if all their bytes are.
  bool operator==(const uuid& other) const { return view() == other.view(); }
  /// Two identifiers differ if any of their bytes does.
  bool operator!=(const uuid& other) const { return view() != other.view(); }
  /// Orders identifiers by their bytes, so that they can be the keys of a map.
  bool operator<(const uuid& other) const { return view() < other.view(); }

 private:
  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_), sizeof bytes_}; }

  xuid_t bytes_ = {};
};

}  // namespace xrt
