package io.jccl.runtime.transport.shm;

import java.lang.foreign.MemorySegment;

/**
 * One rank's view of the payload buffers that go to and fro between it and a peer. Whoever last
 * received one holds it, and fills it for the next frame that it sends. Its cache lines are then on
 * the sender's core already, so they cross once a frame; a ring's lines cross twice.
 */
final class PingPongBuffers {
  /** How many each rank starts with, in its outgoing lane. */
  static final int EACH = 4;

  /** The bits of a shuttle's number. From {@link #EACH} on, they are in the incoming lane. */
  static final int MASK = 2 * EACH - 1;

  private final ShmQueue out;
  private final ShmQueue in;

  /** A stack of numbers, four bits each, with the last received, and warmest, on top. */
  private int stack = 0x3210;

  private int held = EACH;

  PingPongBuffers(ShmQueue out, ShmQueue in) {
    this.out = out;
    this.in = in;
  }

  /** Returns the number that a shuttle has at the other end. */
  static int mirror(int buffer) {
    return buffer ^ EACH;
  }

  boolean holdsAny() {
    return held > 0;
  }

  int next() {
    return stack & MASK;
  }

  void sendNext() {
    stack >>>= 4;
    held--;
  }

  void keep(int buffer) {
    stack = (stack << 4) | buffer;
    held++;
  }

  MemorySegment memory(int buffer) {
    return (buffer < EACH ? out : in).memory();
  }

  int offset(int buffer) {
    return out.buffer(buffer & (EACH - 1));
  }
}
