package io.jccl.spi;

import java.lang.foreign.MemorySegment;

/**
 * An ordered, reliable channel of frames to and from one peer. A frame is a fingerprint and up to
 * {@link #maxPayload} bytes, possibly none. Payloads are written and read in the link's own native
 * memory, so that packing and reducing need no further copy.
 *
 * <p>No method blocks, and none allocates once traffic flows. A link may connect on first use, and
 * may accept nothing until the peer polls its end. Its queues are finite. A link that is broken
 * throws {@link LinkBrokenException} or stays not ready for ever. The threading rule is its {@link
 * Transport}'s.
 */
public interface Link {
  /** What {@link #claim} and {@link #peek} return when the caller should try again later. */
  long NOT_READY = -1;

  /** The payload that a small frame has at most, and that every link can carry. */
  int SMALL_FRAME = 4096;

  /** Takes little of any cache from the data. */
  int SHORT_WINDOW = 128 * 1024;

  /** Below this, a copy is always quicker than waiting for the peer to release a frame. */
  int LEAST_ZERO_COPY = 8 * 1024;

  /** So many small frames get committed, given progress, though the peer releases none. */
  int LEAST_QUEUE = 2;

  /** Returns the most that a frame can hold: a multiple of 64, and the same at both ends. */
  int maxPayload();

  /** Returns the size of the frames for a message, which may spare the link from growing. */
  default int payloadFor(long messageBytes) {
    return maxPayload();
  }

  /** Likewise for a message whose receiver has nothing else to do, and so should start early. */
  default int oneWayPayloadFor(long messageBytes) {
    return payloadFor(messageBytes);
  }

  /** Returns whether the peer sees a frame as it is committed, with no progress. */
  default boolean isSharedMemory() {
    return false;
  }

  /**
   * Does ahead of time what the first frame in one direction would do, and returns whether that is
   * done. The receiving end needs the peer to have opened the sending one.
   */
  default boolean open(boolean forSending) {
    return true;
  }

  /**
   * Reserves room for the next frame. The caller fills all of it and commits it before it calls
   * anything else on this transport.
   *
   * @return the payload's offset in {@link #outbox}, or {@link #NOT_READY}
   */
  long claim(int bytes);

  /** Does {@link #claim}, but keeps to the first {@link #SHORT_WINDOW} of a ring, if it has one. */
  default long claimInShortWindow(int bytes) {
    return claim(bytes);
  }

  /** Returns the memory of the claimed frame. */
  MemorySegment outbox();

  /** Sends the claimed frame. It may need {@link Transport#progress} to leave. */
  void commit(long fingerprint);

  /**
   * Returns how many of some bytes one frame can send from where they lie; 0 if a copy is better.
   */
  default int zeroCopyBytes(MemorySegment memory, long bytes) {
    return 0;
  }

  /**
   * Sends a frame by reference. Its memory must stay as it is until it {@link #isReleased}, or the
   * communicator has failed.
   *
   * @return the frame's number, or {@link #NOT_READY}
   */
  default long sendZeroCopy(MemorySegment memory, long offset, int bytes, long fingerprint) {
    throw new UnsupportedOperationException();
  }

  /** Returns whether the peer is done with a frame that was sent by reference. */
  default boolean isReleased(long frame) {
    return true;
  }

  /**
   * Looks at the oldest frame received, which stays valid, and the oldest, until {@link #release}.
   *
   * @return the payload's offset in {@link #inbox}, or {@link #NOT_READY}
   */
  long peek();

  /**
   * Does {@link #peek}, but may have the payload put straight into the caller's memory, if it has
   * the fingerprint and fits. That memory may be written at any time until the frame is ready or
   * {@link Transport#revokeZeroCopy} has returned.
   */
  default long peekInto(MemorySegment memory, long offset, long room, long fingerprint) {
    return peek();
  }

  /** Returns whether {@link #peek} would find a frame. */
  default boolean hasFrame() {
    return peek() != NOT_READY;
  }

  /** Returns the memory of the frame last peeked at. */
  MemorySegment inbox();

  /**
   * Returns whether the frame last peeked at lies in the memory that {@link #peekInto} was given.
   */
  default boolean isDelivered() {
    return false;
  }

  /** Returns the payload length of the frame last peeked at. */
  int length();

  /** Returns the fingerprint of the frame last peeked at. */
  long fingerprint();

  /** Is done with the frame last peeked at. */
  void release();
}
