package io.jccl.runtime.p2p;

import io.jccl.Messages;
import io.jccl.Status;

/** What a receive is matched with. */
record Envelope(int source, int tag, long typeCode, long bytes) implements Status {
  /** That of the library's own messages, which no wildcard matches. */
  static final int GROUP_TAG = -2;

  /** Stands for it in a header's detail. */
  static final int GROUP_FLAG = 1 << 28;

  static final Envelope OF_NOBODY = new Envelope(Messages.NOBODY, Messages.ANY_TAG, 0, 0);

  /** Takes the source's last {@link FrameKind#TYPE} too. */
  static Envelope of(int source, long header, long mixedType, long bytes) {
    int detail = FrameKind.detailOf(header);
    if ((detail & GROUP_FLAG) != 0) {
      return new Envelope(source, GROUP_TAG, detail & ~GROUP_FLAG, bytes);
    }
    long type = TypeCode.isMixed(detail) ? mixedType : detail;
    return new Envelope(source, FrameKind.labelOf(header), type, bytes);
  }

  @Override
  public long count() {
    return bytes / TypeCode.elementBytes(typeCode);
  }

  @Override
  public String toString() {
    return "%s x %s from rank %s with tag %s"
        .formatted(count(), TypeCode.describe(typeCode), source, tag);
  }
}
