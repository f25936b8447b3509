#pragma once

/// @file
/// The states that an XRT run can be in.

/// How far a run has come. Here a run has already ended when `start` returns, so a host never sees
/// the states in between.
enum ert_cmd_state {
  ERT_CMD_STATE_NEW = 1,         ///< The run has not been started.
  ERT_CMD_STATE_QUEUED = 2,      ///< On a device, it waits for its turn.
  ERT_CMD_STATE_RUNNING = 3,     ///< On a device, it has begun and has not ended.
  ERT_CMD_STATE_COMPLETED = 4,   ///< It reached the end of its sequence.
  ERT_CMD_STATE_ERROR = 5,       ///< It failed for a reason other than a hang.
  ERT_CMD_STATE_ABORT = 6,       ///< It was skipped, because an earlier run of its list failed.
  ERT_CMD_STATE_SUBMITTED = 7,   ///< On a device, it has been handed to the hardware.
  ERT_CMD_STATE_TIMEOUT = 8,     ///< It hung, as in a deadlock.
  ERT_CMD_STATE_NORESPONSE = 9,  ///< On a device, the hardware has stopped answering.
  ERT_CMD_STATE_SKERROR = 10,    ///< For other AMD products. No run ends in it here.
  ERT_CMD_STATE_SKCRASHED = 11,  ///< For other AMD products. No run ends in it here.
  ERT_CMD_STATE_MAX,             ///< One more than the highest state.
};
