package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.Mapper;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What operations do to elements under one {@link Precision}. It moves no cursor. */
sealed interface Arithmetic permits PlainArithmetic, NarrowArithmetic, PaddedArithmetic {
  /** The size of the pieces that go through several kernels; a few fit the first-level cache. */
  int TILE_BYTES = 8 * 1024;

  /** The working memory that an arithmetic needs. */
  int TILES_BYTES = 3 * TILE_BYTES;

  static Arithmetic of(Precision precision, MemorySegment tiles) {
    return precision.converts()
        ? new NarrowArithmetic(precision, tiles)
        : new PlainArithmetic(precision, tiles);
  }

  /** Copies elements, giving them a type. */
  void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count);

  /** Sets {@code target = sources[0] op sources[1] op ...}; the target may be one of them. */
  void reduce(Source target, Source[] sources, long count);

  /** Returns whether an operation ends a reduction, rather than carry it on or copy its result. */
  static boolean finishes(Source target, Source[] sources) {
    return target.form() == Form.RESULT && sources[0].form() != Form.RESULT;
  }

  /** Returns the last step of a reduction, if it has one. */
  static @Nullable Mapper finisher(Precision precision) {
    if (precision.divisor() != 1) {
      return Kernels.divider(precision.accumulator(), precision.divisor());
    }
    return precision.factor() == 1
        ? null
        : Kernels.scaler(precision.accumulator(), precision.factor());
  }
}
