package io.jccl.runtime.collective.host;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.kernel.Combiner;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.Mapper;
import io.jccl.runtime.kernel.UserCombiner;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The arithmetic of elements that keep their type all the way. */
final class PlainArithmetic implements Arithmetic {
  private final int shift;
  private final int tileCount;
  private final MemorySegment tile;

  /** Null for narrow floats, which are plain only in calls that do not reduce. */
  private final @Nullable Combiner combiner;

  private final @Nullable Mapper finisher;

  PlainArithmetic(Precision precision, MemorySegment tile) {
    BuiltInType type = precision.data();
    this.shift = type.shift();
    this.tile = tile;
    this.tileCount = precision.whole(TILE_BYTES >> shift);
    if (precision.custom() != null) {
      this.combiner = new UserCombiner(precision.custom(), type);
    } else {
      this.combiner = type.isNarrowFloat() ? null : Kernels.combiner(type, precision.op());
    }
    this.finisher = Arithmetic.finisher(precision);
  }

  @Override
  public void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    Kernels.copy(out, offset, source.memory(), source.offset(), count << shift);
  }

  @Override
  public void reduce(Source target, Source[] sources, long count) {
    Mapper finish = finisher != null && Arithmetic.finishes(target, sources) ? finisher : null;
    MemorySegment out = target.memory();
    Source first = sources[0];
    if (sources.length == 2 && finish == null) {
      Source second = sources[1];
      requireNonNull(combiner)
          .combine(
              out,
              target.offset(),
              first.memory(),
              first.offset(),
              second.memory(),
              second.offset(),
              count);
    } else if (sources.length > 1) {
      for (long done = 0; done < count; done += tileCount) {
        reduceTile(target, sources, done << shift, Math.min(tileCount, count - done), finish);
      }
    } else if (finish == null) {
      Kernels.copy(out, target.offset(), first.memory(), first.offset(), count << shift);
    } else {
      finish.map(out, target.offset(), first.memory(), first.offset(), count);
    }
  }

  /** Writes the target last, and once. */
  private void reduceTile(
      Source target, Source[] sources, long start, long count, @Nullable Mapper finish) {
    MemorySegment sum = sources[0].memory();
    long sumAt = sources[0].offset() + start;
    for (int i = 1; i < sources.length; i++) {
      boolean last = i == sources.length - 1 && finish == null;
      MemorySegment out = last ? target.memory() : tile;
      long outAt = last ? target.offset() + start : 0;
      requireNonNull(combiner)
          .combine(out, outAt, sum, sumAt, sources[i].memory(), sources[i].offset() + start, count);
      sum = out;
      sumAt = outAt;
    }
    if (finish != null) {
      finish.map(target.memory(), target.offset() + start, tile, 0, count);
    }
  }
}
