#pragma once

/// @file
/// The release of XRT whose interface these headers have.

/// Is defined only by Ironsand's headers, so that a host can tell them from the real XRT's.
#define XRT_IRONSAND 1
/// Packs a release into one number, which can be compared with `XRT_VERSION_CODE`.
#define XRT_VERSION(major, minor) (((major) << 16) + (minor))
/// The release that these headers stand in for, 2.26, as one number.
#define XRT_VERSION_CODE XRT_VERSION(2, 26)
/// Gives the part before the dot of a packed release.
#define XRT_MAJOR(code) ((code) >> 16)
/// Gives the part after the dot of a packed release.
#define XRT_MINOR(code) ((code) & 0xffff)

namespace xrt::detail {

/// The release that a host was compiled against.
struct abi {
  unsigned major = XRT_MAJOR(XRT_VERSION_CODE);
  unsigned minor = XRT_MINOR(XRT_VERSION_CODE);
  unsigned code = XRT_VERSION_CODE;
};

}  // namespace xrt::detail
