package io.jccl.runtime.window;

import io.jccl.runtime.message.Cargo;
import io.jccl.runtime.message.Part;
import io.jccl.spi.BuiltInOp;

/** The part of {@link io.jccl.Messages#NOBODY}: nothing moves, and its words are always 0. */
enum NoPart implements Part {
  INSTANCE;

  @Override
  public void put(Cargo data, long first) {}

  @Override
  public void get(Cargo into, long first) {}

  @Override
  public void accumulate(Cargo data, BuiltInOp op, long first) {}

  @Override
  public long atomic(Atomic kind, long index, long value, long expected) {
    return 0;
  }

  @Override
  public void flush() {}
}
