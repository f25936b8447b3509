#pragma once

// The release of XRT whose interface these headers have.
// A host can tell that they are Ironsand's by `XRT_IRONSAND`.

#define XRT_IRONSAND 1
#define XRT_VERSION(major, minor) (((major) << 16) + (minor))
#define XRT_VERSION_CODE XRT_VERSION(2, 26)
#define XRT_MAJOR(code) ((code) >> 16)
#define XRT_MINOR(code) ((code) & 0xffff)

namespace xrt::detail {

/// The release that a host was compiled against.
struct abi {
  unsigned major = XRT_MAJOR(XRT_VERSION_CODE);
  unsigned minor = XRT_MINOR(XRT_VERSION_CODE);
  unsigned code = XRT_VERSION_CODE;
};

}  // namespace xrt::detail
