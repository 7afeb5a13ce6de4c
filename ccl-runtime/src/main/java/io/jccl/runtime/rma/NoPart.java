package io.jccl.runtime.rma;

import io.jccl.runtime.p2p.Payload;
import io.jccl.runtime.p2p.WindowPart;
import io.jccl.spi.BuiltInOp;

/** The part of {@link io.jccl.Messages#NOBODY}: nothing moves, and its words are always 0. */
enum NoPart implements WindowPart {
  INSTANCE;

  @Override
  public void put(Payload data, long first) {}

  @Override
  public void get(Payload into, long first) {}

  @Override
  public void accumulate(Payload data, BuiltInOp op, long first) {}

  @Override
  public long atomic(Atomic kind, long index, long value, long expected) {
    return 0;
  }

  @Override
  public void flush() {}
}
