package io.jccl.runtime.p2p;

/**
 * What a frame on the message links is. The word in place of its fingerprint holds the kind, a
 * <i>detail</i> of 29 bits and a <i>label</i> of 31. A payload starts with the kind's words.
 */
public enum FrameKind {
  /** A whole message, or the end of one. The detail is its {@link TypeCode}, the label its tag. */
  EAGER(0),
  /** An earlier piece of an eager message. */
  PART(0),
  /**
   * Like EAGER, for a message that waits for its receive. Words: its number and its bytes. An odd
   * number says that a kernel has the data.
   */
  OFFER(2),
  /** Asks for an offer's data. With the detail {@link #BETWEEN_KERNELS}, no frame will bring it. */
  ACCEPT(1),
  /** An offer's receiver is closing. */
  DECLINE(1),
  /** A piece of the oldest data that has been asked for. */
  DATA(0),
  /** So much of the room for eager messages is free again. */
  CREDIT(1),
  /** Asks for a reply, which shows that all frames before it have been dealt with. */
  FLUSH(0),
  /** The answer to the oldest question. */
  REPLY(1),
  /** From here on, the label is a window. Word: the offset in bytes. */
  PUT(1),
  /** Like PUT. The detail is the operator. */
  ACCUMULATE(1),
  /** Asks for data. Words: the offset and the length. */
  GET(2),
  /** A question. The detail says which; words: an index and two operands. */
  ATOMIC(3),
  /** A receive waits for a message behind all that have been offered. Word: how many more. */
  MORE_OFFERS(1),

  /** The {@link TypeCode} of the messages of mixed records from here on. */
  TYPE(1);

  static final int BETWEEN_KERNELS = 1;

  private static final FrameKind[] ALL = values();
  private static final int LABEL_BITS = 31;
  private static final int KIND_SHIFT = 60;

  private final int words;

  FrameKind(int words) {
    this.words = words;
  }

  /** Returns the size of its words. */
  public int wordBytes() {
    return words * Long.BYTES;
  }

  public long header(int detail, int label) {
    return (long) ordinal() << KIND_SHIFT | (long) detail << LABEL_BITS | label;
  }

  static FrameKind of(long header) {
    int ordinal = (int) (header >>> KIND_SHIFT);
    BadFrameException.unless(ordinal < ALL.length, "is of no known kind");
    return ALL[ordinal];
  }

  public static int detailOf(long header) {
    return (int) (header << (Long.SIZE - KIND_SHIFT) >>> (Long.SIZE - KIND_SHIFT + LABEL_BITS));
  }

  public static int labelOf(long header) {
    return (int) header & Integer.MAX_VALUE;
  }
}
