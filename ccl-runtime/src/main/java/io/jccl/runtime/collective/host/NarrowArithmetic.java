package io.jccl.runtime.collective.host;

import static io.jccl.spi.BuiltInType.FLOAT32;

import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.kernel.Combiner;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.Mapper;
import io.jccl.runtime.kernel.NarrowAdder;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The arithmetic of elements that are float32 in some places, and a narrow float in others. */
final class NarrowArithmetic implements Arithmetic {
  private static final int TILE_COUNT = TILE_BYTES / Float.BYTES;

  // Offsets of the three tiles.
  private static final int SUM = 0;
  private static final int OPERAND = TILE_BYTES;
  private static final int ROUNDED = 2 * TILE_BYTES;

  private final MemorySegment tiles;
  private final boolean roundsEachHop;
  private final Combiner combiner;
  private final Mapper widener;
  private final Mapper narrower;
  private final @Nullable Mapper halver;
  private final @Nullable Mapper finisher;
  private final @Nullable NarrowAdder adder;

  NarrowArithmetic(Precision precision, MemorySegment tiles) {
    this.tiles = tiles;
    this.roundsEachHop = precision.roundsEachHop();
    this.combiner = Kernels.combiner(FLOAT32, precision.op());
    this.widener = Kernels.widener(precision.narrow());
    this.narrower = Kernels.narrower(precision.narrow());
    int halvings = precision.halvings();
    this.halver = halvings == 0 ? null : Kernels.scaler(FLOAT32, Math.scalb(1.0, -halvings));
    this.adder =
        halvings == 0 ? NarrowAdder.of(precision.data(), precision.op(), precision.factor()) : null;
    this.finisher = Arithmetic.finisher(precision);
  }

  @Override
  public void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    if (halver != null && source.isCallersInput()) {
      convertHalved(out, offset, type, source, count);
    } else if (source.type() == type) {
      Kernels.copy(out, offset, source.memory(), source.offset(), count << type.shift());
    } else {
      (type == FLOAT32 ? widener : narrower)
          .map(out, offset, source.memory(), source.offset(), count);
    }
  }

  @Override
  public void reduce(Source target, Source[] sources, long count) {
    if (sources.length == 1 && !Arithmetic.finishes(target, sources)) {
      convert(target.memory(), target.offset(), target.type(), sources[0], count);
      return;
    }
    for (long done = addAtOnce(target, sources, count); done < count; done += TILE_COUNT) {
      long piece = Math.min(TILE_COUNT, count - done);
      load(SUM, sources[0], done, piece);
      for (int i = 1; i < sources.length; i++) {
        add(sources[i], done, piece);
      }
      store(target, done, piece);
    }
  }

  private void convertHalved(
      MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    for (long done = 0; done < count; done += TILE_COUNT) {
      long piece = Math.min(TILE_COUNT, count - done);
      long to = offset + (done << type.shift());
      halve(SUM, source, done, piece);
      if (type == FLOAT32) {
        round(out, to, tiles, SUM, piece);
      } else {
        narrower.map(out, to, tiles, SUM, piece);
      }
    }
  }

  private void halve(int tile, Source source, long start, long count) {
    Mapper scaler = Objects.requireNonNull(halver);
    if (source.type() == FLOAT32) {
      scaler.map(tiles, tile, source.memory(), offsetOf(source, start), count);
    } else {
      widener.map(tiles, tile, source.memory(), offsetOf(source, start), count);
      scaler.map(tiles, tile, tiles, tile, count);
    }
  }

  /** Returns how many elements a fused loop could finish. */
  private long addAtOnce(Source target, Source[] sources, long count) {
    if (adder == null || sources.length != 2 || target.form() != Form.RESULT) {
      return 0;
    }
    Source a = sources[0];
    Source b = sources[1];
    return a.type() == FLOAT32 || b.type() == FLOAT32
        ? 0
        : adder.add(
            target.memory(),
            target.offset(),
            a.memory(),
            a.offset(),
            b.memory(),
            b.offset(),
            count);
  }

  private void add(Source source, long start, long count) {
    if (isReadyToCombine(source)) {
      combiner.combine(tiles, SUM, tiles, SUM, source.memory(), offsetOf(source, start), count);
    } else {
      load(OPERAND, source, start, count);
      combiner.combine(tiles, SUM, tiles, SUM, tiles, OPERAND, count);
    }
  }

  private void load(int tile, Source source, long start, long count) {
    long from = offsetOf(source, start);
    if (halver != null && source.isCallersInput()) {
      halve(tile, source, start, count);
      round(tiles, tile, tiles, tile, count);
    } else if (isReadyToCombine(source)) {
      Kernels.copy(tiles, tile, source.memory(), from, count * Float.BYTES);
    } else if (source.type() == FLOAT32) {
      round(tiles, tile, source.memory(), from, count);
    } else {
      widener.map(tiles, tile, source.memory(), from, count);
    }
  }

  private void store(Source target, long start, long count) {
    long to = offsetOf(target, start);
    if (target.form() != Form.RESULT) {
      Kernels.copy(target.memory(), to, tiles, SUM, count * Float.BYTES);
      return;
    }
    if (finisher != null) {
      finisher.map(tiles, SUM, tiles, SUM, count);
    }
    if (target.type() == FLOAT32) {
      round(target.memory(), to, tiles, SUM, count);
    } else {
      narrower.map(target.memory(), to, tiles, SUM, count);
    }
  }

  /** Gives float32 elements the values that they would have after crossing the wire. */
  private void round(MemorySegment out, long to, MemorySegment in, long from, long count) {
    narrower.map(tiles, ROUNDED, in, from, count);
    widener.map(out, to, tiles, ROUNDED, count);
  }

  private boolean isReadyToCombine(Source source) {
    return source.type() == FLOAT32 && !roundsEachHop;
  }

  private static long offsetOf(Source source, long element) {
    return source.offset() + (element << source.type().shift());
  }
}
