package io.jccl.runtime.collective.host;

import io.jccl.runtime.collective.plan.Precision;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.UserOp;
import java.lang.foreign.MemorySegment;

/** What operations do to elements under one {@link Precision}. It moves no cursor. */
sealed interface Arithmetic permits BuiltInArithmetic, UserArithmetic, PaddedArithmetic {
  /** The size of the pieces that go through several steps; a few fit the first-level cache. */
  int TILE_BYTES = 8 * 1024;

  static Arithmetic of(Precision precision) {
    UserOp custom = precision.custom();
    return custom == null
        ? new BuiltInArithmetic(precision)
        : new UserArithmetic(precision, custom);
  }

  /** Copies elements, giving them a type. */
  void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count);

  /** Sets {@code target = sources[0] op sources[1] op ...}; the target may be one of them. */
  void reduce(Source target, Source[] sources, long count);
}
