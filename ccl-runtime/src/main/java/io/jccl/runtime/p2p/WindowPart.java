package io.jccl.runtime.p2p;

import io.jccl.spi.BuiltInOp;

/** One rank's part of a window, as another uses it. Offsets are in bytes as they travel. */
public interface WindowPart {
  /** What can be done to one word, all at once. Each gives the word's old value. */
  enum Atomic {
    ADD,
    COMPARE_AND_SWAP,
    /** Adds to one of the words behind locks and signals. */
    ADD_TO_CONTROL
  }

  void put(Payload data, long first);

  void get(Payload into, long first);

  void accumulate(Payload data, BuiltInOp op, long first);

  long atomic(Atomic kind, long index, long value, long expected);

  /** Returns once all writes so far have arrived. */
  void flush();
}
