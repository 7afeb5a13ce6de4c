package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;
import io.jccl.spi.RecordType;
import io.jccl.spi.UserOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Runs a program's operator on packed elements, which it sees as aligned copies in its own layout.
 * Counts are in lanes of a given type. Not thread-safe.
 */
public final class UserCombiner {
  private static final int TILE_BYTES = 8 * 1024;

  private final UserOp op;
  private final BuiltInType lane;
  private final Packing packing;
  private final int tileCount;
  private final MemorySegment left;
  private final MemorySegment right;

  public UserCombiner(UserOp op, BuiltInType lane) {
    this.lane = lane;
    this.op = op;
    this.packing = Packing.of(op.type());
    this.tileCount = Math.max(1, TILE_BYTES / op.type().byteSize());
    long alignment = op.type() instanceof RecordType record ? record.layout().byteAlignment() : 8;
    this.left = Arena.ofAuto().allocate((long) tileCount * op.type().byteSize(), alignment);
    this.right = Arena.ofAuto().allocate(left.byteSize(), alignment);
  }

  /** Sets {@code out = a op b}. The output is exactly one of the inputs, or apart from them. */
  public void combine(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count) {
    long elements = (count << lane.shift()) / packing.bytes();
    for (long done = 0; done < elements; done += tileCount) {
      int piece = (int) Math.min(tileCount, elements - done);
      long at = done * packing.bytes();
      op.combiner()
          .combine(load(left, a, aOffset + at, piece), load(right, b, bOffset + at, piece), piece);
      long bytes = (long) piece * packing.bytes();
      if (op.type() instanceof RecordType record) {
        record.pack(left, 0, out, outOffset + at, bytes);
      } else {
        Kernels.copy(out, outOffset + at, left, 0, bytes);
      }
    }
  }

  private MemorySegment load(MemorySegment tile, MemorySegment packed, long at, int elements) {
    long bytes = (long) elements * packing.bytes();
    if (op.type() instanceof RecordType record) {
      record.unpack(tile, 0, packed, at, bytes);
    } else {
      Kernels.copy(tile, 0, packed, at, bytes);
    }
    return tile.asSlice(0, (long) elements * op.type().byteSize());
  }
}
