package io.jccl.runtime.rma;

import io.jccl.DataType;
import io.jccl.runtime.p2p.WindowTarget;
import java.lang.foreign.MemorySegment;

/** Parts of windows for tests in other packages. */
public final class Hosts {
  private Hosts() {}

  public static WindowTarget of(DataType type, int count) {
    long bytes = MappedPart.controlBytes(1) + (long) count * type.byteSize();
    return new MappedPart(
        MemorySegment.ofArray(new long[(int) bytes / Long.BYTES]), type, 1, () -> {});
  }
}
