package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.RecordType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.Stream;

/**
 * Lets another arithmetic work on buffers whose elements have padding. Offsets count as if there
 * were none, and such operands go through tiles in which there is none.
 */
final class PaddedArithmetic implements Arithmetic {
  private final Arithmetic packed;
  private final int tileCount;
  private final MemorySegment sourceTile = Arena.ofAuto().allocate(TILE_BYTES, 64);
  private final MemorySegment targetTile = Arena.ofAuto().allocate(TILE_BYTES, 64);
  private final Piece piece = new Piece();
  private Piece[] pieces = {};

  /** Where a part of an operand lies without padding. */
  static final class Piece implements Source {
    private MemorySegment memory = MemorySegment.NULL;
    private long offset;
    private boolean isCallersInput;
    private Form form = Form.RESULT;
    private BuiltInType type = BuiltInType.INT8;

    @Override
    public MemorySegment memory() {
      return memory;
    }

    @Override
    public long offset() {
      return offset;
    }

    @Override
    public boolean isCallersInput() {
      return isCallersInput;
    }

    @Override
    public Form form() {
      return form;
    }

    @Override
    public BuiltInType type() {
      return type;
    }

    @Override
    public void skip(long elements) {
      offset += elements << type.shift();
    }

    private void aim(Source whole, long start, MemorySegment tile) {
      isCallersInput = whole.isCallersInput();
      form = whole.form();
      type = whole.type();
      memory = whole.padded() == null ? whole.memory() : tile;
      offset = whole.padded() == null ? offsetOf(whole, start) : 0;
    }
  }

  PaddedArithmetic(Arithmetic packed, Precision precision) {
    this.packed = packed;
    this.tileCount = precision.whole(TILE_BYTES >> precision.accumulator().shift());
  }

  @Override
  public void convert(MemorySegment out, long offset, BuiltInType type, Source source, long count) {
    for (long done = 0; done < count; done += tileCount) {
      long length = Math.min(tileCount, count - done);
      load(piece, source, done, length);
      packed.convert(out, offset + (done << type.shift()), type, piece, length);
    }
  }

  @Override
  public void reduce(Source target, Source[] sources, long count) {
    if (pieces.length != sources.length) {
      pieces = Stream.generate(Piece::new).limit(sources.length).toArray(Piece[]::new);
    }
    RecordType padded = target.padded();
    for (long done = 0; done < count; done += tileCount) {
      long length = Math.min(tileCount, count - done);
      for (int i = 0; i < sources.length; i++) {
        load(pieces[i], sources[i], done, length);
      }
      piece.aim(target, done, targetTile);
      packed.reduce(piece, pieces, length);
      if (padded != null) {
        long bytes = length << target.type().shift();
        padded.unpack(target.memory(), offsetOf(target, done), targetTile, 0, bytes);
      }
    }
  }

  /** An operation has one local source at most, so one tile is enough. */
  private void load(Piece part, Source source, long start, long length) {
    part.aim(source, start, sourceTile);
    RecordType padded = source.padded();
    if (padded != null) {
      long bytes = length << source.type().shift();
      padded.pack(source.memory(), offsetOf(source, start), sourceTile, 0, bytes);
    }
  }

  private static long offsetOf(Source source, long element) {
    return source.offset() + (element << source.type().shift());
  }
}
