package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.MixedCombiner;
import io.jccl.runtime.kernel.UserCombiner;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.UserOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The arithmetic of a program's own operator, and of those that take its form. */
final class UserArithmetic implements Arithmetic {
  private final int shift;
  private final int tileCount;
  private final MemorySegment tile = Arena.ofAuto().allocate(TILE_BYTES, Long.BYTES);
  private final UserCombiner combiner;
  private final @Nullable MixedCombiner averager;
  private final int divisor;

  UserArithmetic(Precision precision, UserOp op) {
    this.shift = precision.data().shift();
    this.tileCount = precision.whole(TILE_BYTES >> shift);
    this.divisor = precision.divisor();
    this.averager = divisor > 1 && op.combiner() instanceof MixedCombiner mixed ? mixed : null;
    this.combiner = new UserCombiner(op, precision.data());
  }

  @Override
  public void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    Kernels.copy(out, offset, source.memory(), source.offset(), count << shift);
  }

  @Override
  public void reduce(Source target, Source[] sources, long count) {
    if (sources.length == 1 && !averages(target, sources)) {
      convert(target.memory(), target.offset(), target.type(), sources[0], count);
      return;
    }
    for (long done = 0; done < count; done += tileCount) {
      reduceTile(target, sources, done << shift, Math.min(tileCount, count - done));
    }
  }

  /** Writes the target last, and once. */
  private void reduceTile(Source target, Source[] sources, long start, long count) {
    MemorySegment sum = sources[0].memory();
    long sumAt = sources[0].offset() + start;
    boolean averages = averages(target, sources);
    for (int i = 1; i < sources.length; i++) {
      boolean last = i == sources.length - 1 && !averages;
      MemorySegment out = last ? target.memory() : tile;
      long outAt = last ? target.offset() + start : 0;
      combiner.combine(
          out, outAt, sum, sumAt, sources[i].memory(), sources[i].offset() + start, count);
      sum = out;
      sumAt = outAt;
    }
    if (averages) {
      Kernels.copy(tile, 0, sum, sumAt, sources.length == 1 ? count << shift : 0);
      Objects.requireNonNull(averager).divide(tile, count << shift, divisor);
      Kernels.copy(target.memory(), target.offset() + start, tile, 0, count << shift);
    }
  }

  private boolean averages(Source target, Source[] sources) {
    return averager != null
        && target.form() == Form.RESULT
        && (sources.length > 1 || sources[0].form() != Form.RESULT);
  }
}
