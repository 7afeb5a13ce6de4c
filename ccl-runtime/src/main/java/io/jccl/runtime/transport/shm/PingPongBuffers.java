package io.jccl.runtime.transport.shm;

/**
 * The payload buffers that one rank holds, of those that go to and fro between it and a peer.
 * Whoever last received one fills it for the next frame that it sends. Its cache lines are then on
 * the sender's core already, so they cross once a frame; a ring's lines cross twice.
 *
 * <p>A buffer goes by its offset in this rank's pool, or the complement of that in the peer's.
 */
final class PingPongBuffers {
  /** How many each rank adds, with its bulk ring. */
  static final int EACH = 4;

  /** The last received, and warmest, is on top. */
  private final int[] stack = new int[2 * EACH];

  private int held;

  boolean holdsAny() {
    return held > 0;
  }

  int top() {
    return stack[held - 1];
  }

  void pop() {
    held--;
  }

  void push(int buffer) {
    stack[held++] = buffer;
  }
}
