#pragma once

// A listener is told what the Machine does as it runs, which is how watches and the debugger see
// inside a call. While one is set the call runs on the calling thread alone, and is never replayed.

#include <cstddef>
#include <cstdint>

#include "compile/image.hpp"

namespace ironsand::machine {

class DmaChannel;
struct TileArray;

/// A `core` is a position in `Image::cores`, or `ir::none` for the sequence. A `ring` is a position
/// in that core's `Bytecode::rings`. Any member may throw, which ends the call.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Nothing of the call has run yet. The array lives at least until the call's observers return.
  virtual void begin_call(TileArray& /*array*/) {}

  /// Whether `before_instruction` is to hear of the cores too, which then run one instruction at a
  /// time.
  virtual bool wants_steps() const { return false; }
  /// An instruction that has to wait is announced each time that it is tried.
  virtual void before_instruction(int /*core*/, const Instruction& /*instruction*/) {}

  /// A store, a row of a copy, or a word that the sequence writes.
  virtual void before_write(int /*core*/, const Location& /*where*/, const std::byte* /*address*/,
                            std::int64_t /*bytes*/) {}
  virtual void before_kernel(int /*core*/, const Instruction& /*call*/,
                             const Scalar* /*arguments*/) {}
  virtual void after_kernel(int /*core*/, const Instruction& /*call*/) {}
  /// The ring has come to hold `count` objects more.
  virtual void after_acquire(int /*core*/, int /*ring*/, int /*count*/) {}
  virtual void after_release(int /*core*/, int /*ring*/, int /*count*/) {}

  /// The channel is about to send the next bytes of its descriptor, at which its cursor points.
  virtual void before_send(DmaChannel& /*from*/, const Route& /*route*/, std::int64_t /*bytes*/) {}
  /// A word that comes from no memory: a packet's header, or what a kernel puts on its stream port.
  virtual void after_word(const DmaChannel& /*from*/, const Route& /*route*/,
                          std::uint32_t /*word*/) {}
  /// The bytes are in memory, and the channel still counts them as remaining.
  virtual void after_receive(const DmaChannel& /*to*/, std::int64_t /*bytes*/) {}
};

}  // namespace ironsand::machine
