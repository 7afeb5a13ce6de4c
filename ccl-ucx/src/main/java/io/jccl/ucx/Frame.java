package io.jccl.ucx;

/** The layout of a slot: padding, a header, and a payload that starts on a cache line. */
final class Frame {
  /** With all headers, this fits one 64 KiB segment of UCX over TCP; two cost much more. */
  static final int MAX_PAYLOAD = 63 * 1024;

  /** A long. */
  static final int FINGERPRINT = 40;

  /** An int: the payload's size in bytes; negative if it follows as a {@link Bulk} message. */
  static final int LENGTH = 48;

  /** An int: how many frames the sender has released, of those that travel the other way. */
  static final int CREDIT = 52;

  /** An int: the latest credit that the sender had heard of. */
  static final int CREDIT_HEARD = 56;

  static final int PAYLOAD = 64;

  /** Where the message starts, and how much of it precedes the payload. */
  static final int HEADER = FINGERPRINT;

  static final int HEADER_BYTES = PAYLOAD - HEADER;

  private Frame() {}

  /** Returns the offset of a slot, or the size of that many. */
  static long slot(int index) {
    return (long) index * (PAYLOAD + MAX_PAYLOAD);
  }
}
