package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.NativeKernels;
import io.jccl.runtime.kernel.Tile;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** The arithmetic of the built-in operators, and of conversions to and from narrow floats. */
final class BuiltInArithmetic implements Arithmetic {
  private final BuiltInOp op;
  private final double factor;
  private final int divisor;
  private final double halving;
  private final boolean roundsEachHop;
  private final boolean converts;
  private final Tile sum;
  private final Tile term;

  BuiltInArithmetic(Precision precision) {
    this.op = precision.op();
    this.factor = precision.factor();
    this.divisor = precision.divisor();
    this.halving = Math.scalb(1.0, -precision.halvings());
    this.roundsEachHop = precision.roundsEachHop();
    this.converts = precision.converts();
    this.sum = Tile.of(precision.narrow(), op);
    this.term = Tile.of(precision.narrow(), op);
  }

  @Override
  public void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    if (source.type() == type && !isHalved(source)) {
      Kernels.copy(out, offset, source.memory(), source.offset(), count << type.shift());
      return;
    }
    for (long done = 0; done < count; done += sum.capacity()) {
      int piece = (int) Math.min(sum.capacity(), count - done);
      sum.load(source.type(), source.memory(), offsetOf(source, done), piece);
      if (isHalved(source)) {
        sum.scale(halving, piece);
        roundIfWide(sum, type, piece);
      }
      sum.store(type, out, offset + (done << type.shift()), piece);
    }
  }

  @Override
  public void reduce(Source target, Source[] sources, long count) {
    boolean finishes = target.form() == Form.RESULT && sources[0].form() != Form.RESULT;
    if (sources.length == 1 && !(finishes && (converts || factor != 1 || divisor != 1))) {
      convert(target.memory(), target.offset(), target.type(), sources[0], count);
      return;
    }
    if (sources.length > 1 && reduceInOnePass(target, sources, count)) {
      return;
    }
    for (long done = 0; done < count; done += sum.capacity()) {
      reduceTile(target, sources, done, (int) Math.min(sum.capacity(), count - done));
    }
  }

  /** Returns whether a kernel that needs no tiles could do it. */
  private boolean reduceInOnePass(Source target, Source[] sources, long count) {
    BuiltInType type = target.type();
    Source a = sources[0];
    Source b = sources[1];
    long bytes = count << type.shift();
    double scale = target.form() == Form.RESULT ? factor : 1;
    boolean isNarrowPair =
        sources.length == 2 && type.isNarrowFloat() && a.type() == type && b.type() == type;
    if (divisor != 1 || halving != 1 || (converts && !isNarrowPair)) {
      return false;
    }
    if (bytes >= NativeKernels.LEAST_BYTES && NativeKernels.has(type, op)) {
      if (sources.length == 2) {
        NativeKernels.reduce(
            type,
            op,
            scale,
            target.memory(),
            target.offset(),
            a.memory(),
            a.offset(),
            b.memory(),
            b.offset(),
            count);
      } else {
        reduceChain(target, sources, scale, count);
      }
      return true;
    }
    if (sources.length == 2 && scale == 1 && Kernels.areWords(type, bytes)) {
      Kernels.combineWords(
          type,
          op,
          target.memory(),
          target.offset(),
          a.memory(),
          a.offset(),
          b.memory(),
          b.offset(),
          (int) bytes);
      return true;
    }
    return false;
  }

  /** Writes the target last, since it may be one of the sources. */
  private void reduceChain(Source target, Source[] sources, double scale, long count) {
    for (long done = 0; done < count; done += sum.capacity()) {
      MemorySegment partial = sources[0].memory();
      long partialAt = offsetOf(sources[0], done);
      for (int i = 1; i < sources.length; i++) {
        boolean isLast = i == sources.length - 1;
        MemorySegment out = isLast ? target.memory() : sum.memory();
        long outAt = isLast ? offsetOf(target, done) : 0;
        NativeKernels.reduce(
            target.type(),
            op,
            isLast ? scale : 1,
            out,
            outAt,
            partial,
            partialAt,
            sources[i].memory(),
            offsetOf(sources[i], done),
            Math.min(sum.capacity(), count - done));
        partial = out;
        partialAt = outAt;
      }
    }
  }

  private void reduceTile(Source target, Source[] sources, long start, int count) {
    load(sum, sources[0], start, count);
    for (int i = 1; i < sources.length; i++) {
      load(term, sources[i], start, count);
      sum.combine(op, term, count);
    }
    if (target.form() == Form.RESULT) {
      finish(target.type(), count);
    }
    sum.store(target.type(), target.memory(), offsetOf(target, start), count);
  }

  private void load(Tile tile, Source source, long start, int count) {
    tile.load(source.type(), source.memory(), offsetOf(source, start), count);
    if (isHalved(source)) {
      tile.scale(halving, count);
      tile.round(count);
    } else if (roundsEachHop) {
      roundIfWide(tile, source.type(), count);
    }
  }

  private void finish(BuiltInType stored, int count) {
    if (divisor != 1) {
      sum.divide(divisor, count);
    } else if (factor != 1) {
      sum.scale(factor, count);
    }
    if (converts) {
      roundIfWide(sum, stored, count);
    }
  }

  private boolean isHalved(Source source) {
    return halving != 1 && source.isCallersInput();
  }

  /** Gives float32 elements the values that they would have after crossing the wire. */
  private static void roundIfWide(Tile tile, BuiltInType stored, int count) {
    if (stored == BuiltInType.FLOAT32) {
      tile.round(count);
    }
  }

  private static long offsetOf(Source source, long element) {
    return source.offset() + (element << source.type().shift());
  }
}
