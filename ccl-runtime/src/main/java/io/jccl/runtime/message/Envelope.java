package io.jccl.runtime.message;

import io.jccl.Messages;
import io.jccl.Status;

/** What a receive is matched with. */
record Envelope(int source, int tag, int typeCode, long bytes) implements Status {
  static final Envelope OF_NOBODY = new Envelope(Messages.NOBODY, Messages.ANY_TAG, 0, 0);

  static Envelope of(int source, long header, long bytes) {
    return new Envelope(source, Kind.labelOf(header), Kind.detailOf(header), bytes);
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
