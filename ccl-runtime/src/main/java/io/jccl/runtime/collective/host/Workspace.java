package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Space;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** What one program's tasks share while it runs a call. */
final class Workspace {
  private static final Call NO_CALL = new Call(0, 1, false);

  private final Scratch scratch;
  private Call call = NO_CALL;
  private Precision precision = Scratch.BYTES;
  private Arithmetic arithmetic;
  private boolean hasPadding;
  private long fingerprint;
  private long slotBytes;
  private long round;

  Workspace(Scratch scratch) {
    this.scratch = scratch;
    this.arithmetic = scratch.forBytes();
  }

  /** Storing a reference can cost a memory fence, so those that stay the same are left alone. */
  @SuppressWarnings("ReferenceEquality")
  void begin(Call next, Precision nextPrecision, long nextFingerprint) {
    if (call != next) {
      call = next;
    }
    if (precision != nextPrecision || hasPadding != next.hasPadding()) {
      precision = nextPrecision;
      hasPadding = next.hasPadding();
      arithmetic = scratch.arithmetic(precision, hasPadding);
    }
    fingerprint = nextFingerprint;
  }

  /** Makes room for so many slots of so many elements. */
  void reserve(int slots, long elements) {
    long bytes = (elements * precision.lanes()) << precision.accumulator().shift();
    slotBytes = bytes < 1024 ? bytes : (bytes + 63) & -64;
    scratch.reserve(slots * slotBytes);
  }

  void setRound(long round) {
    this.round = round;
  }

  MemorySegment memory(Space space) {
    if (space == Space.SCRATCH) {
      return scratch.slots();
    }
    return (space == Space.INPUT ? call.in() : call.out()).segment();
  }

  @Nullable RecordType padded(Space space) {
    return space == Space.SCRATCH ? null : (space == Space.INPUT ? call.in() : call.out()).padded();
  }

  boolean hasPrivateCounts() {
    return call.kind().counts() == CallKind.Counts.PRIVATE;
  }

  Precision precision() {
    return precision;
  }

  Arithmetic arithmetic() {
    return arithmetic;
  }

  long fingerprint() {
    return fingerprint;
  }

  long slotBytes() {
    return slotBytes;
  }

  long round() {
    return round;
  }
}
