#pragma once

/// @file
/// The flags of a buffer, and the directions of a `sync`. On an NPU, instructions go in a
/// `CACHEABLE` buffer and data goes in `HOST_ONLY` ones.

/// Asks for no particular sort of memory.
#define XCL_BO_FLAGS_NONE (0)
/// Asks for the memory that holds an NPU's instructions.
#define XCL_BO_FLAGS_CACHEABLE (1U << 24)
/// Asks for shared virtual memory, which is for other AMD products.
#define XCL_BO_FLAGS_SVM (1U << 27)
/// Asks for memory that the host cannot reach, which is for other AMD products.
#define XCL_BO_FLAGS_DEV_ONLY (1U << 28)
/// Asks for host memory that the NPU can reach, which is what data buffers use.
#define XCL_BO_FLAGS_HOST_ONLY (1U << 29)
/// Asks for memory that other PCIe devices can reach, which is for other AMD products.
#define XCL_BO_FLAGS_P2P (1U << 30)

/// Another spelling of `XCL_BO_FLAGS_NONE`.
#define XRT_BO_FLAGS_NONE XCL_BO_FLAGS_NONE
/// Another spelling of `XCL_BO_FLAGS_CACHEABLE`.
#define XRT_BO_FLAGS_CACHEABLE XCL_BO_FLAGS_CACHEABLE
/// Another spelling of `XCL_BO_FLAGS_SVM`.
#define XRT_BO_FLAGS_SVM XCL_BO_FLAGS_SVM
/// Another spelling of `XCL_BO_FLAGS_DEV_ONLY`.
#define XRT_BO_FLAGS_DEV_ONLY XCL_BO_FLAGS_DEV_ONLY
/// Another spelling of `XCL_BO_FLAGS_HOST_ONLY`.
#define XRT_BO_FLAGS_HOST_ONLY XCL_BO_FLAGS_HOST_ONLY
/// Another spelling of `XCL_BO_FLAGS_P2P`.
#define XRT_BO_FLAGS_P2P XCL_BO_FLAGS_P2P

/// Who is to see whose writes after `xrt::bo::sync`. On an NPU, both of the first two flush the
/// host's cache.
enum xclBOSyncDirection {
  XCL_BO_SYNC_BO_TO_DEVICE = 0,  ///< The host has written the buffer, and the NPU will read it.
  XCL_BO_SYNC_BO_FROM_DEVICE,    ///< The NPU has written the buffer, and the host will read it.
  XCL_BO_SYNC_BO_GMIO_TO_AIE,    ///< For Versal devices. Here it is an error.
  XCL_BO_SYNC_BO_AIE_TO_GMIO,    ///< For Versal devices. Here it is an error.
};
