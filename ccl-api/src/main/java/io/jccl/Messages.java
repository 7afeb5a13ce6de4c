package io.jccl;

import java.util.Optional;

/**
 * Tagged messages from one rank to another, or to itself.
 *
 * <p>A receive takes the oldest message that has its source and tag, so messages with the same two
 * never overtake each other. They have nothing to do with collective calls, and any number of
 * threads may send and receive at once. Tags go from 0 up. A device buffer is used after the work
 * so far on the view's stream or, without one, on the default stream.
 *
 * <p>In the CUDA mode {@code kernel}, once the communicator has made a collective device call,
 * {@link #send}, {@link #receive}, {@link #sendReceive(Buffer, int, Buffer, int, int)} and {@link
 * Batch#run} of a view with a stream are one launch on it. They return at once, later work on the
 * stream follows them, and they can be captured. Their {@link Status} waits for the message when
 * asked for something that the call did not name. Their failures are thrown by that or by {@link
 * DeviceStream#synchronize}. All other calls copy device buffers through host memory.
 *
 * <p>A bad argument is an {@link IllegalArgumentException}. A message that is longer than its
 * buffer, or of another type, is a {@link MismatchException}, and stays there for another receive.
 * A peer that has closed is a {@link RankFailedException}, but what it sent before still arrives.
 * After those three, the communicator goes on. A timeout or an interrupt fails it on all ranks.
 */
public interface Messages {
  /** As a source: whichever rank has a message. */
  int ANY_SOURCE = -1;

  /** As the tag of a receive or a probe: any. */
  int ANY_TAG = -1;

  /** As a source or destination: the call does nothing, as at the edge of a {@link Grid}. */
  int NOBODY = -2;

  /**
   * Sends, and returns once the buffer may be used again. That waits for the receive if the message
   * is beyond {@code JCCL_EAGER_LIMIT}, or the receiver has too many that it has not taken yet.
   */
  void send(Buffer data, int destination, int tag);

  /** Sends, and returns only once a receive has taken the message. */
  void sendSynchronously(Buffer data, int destination, int tag);

  /** Receives into the start of a buffer, which may be longer than the message. */
  Status receive(Buffer into, int source, int tag);

  /** Sends and receives at once, so that neighbours cannot block each other. */
  default Status sendReceive(Buffer data, int destination, Buffer into, int source, int tag) {
    return batch().receive(into, source, tag).send(data, destination, tag).run().getFirst();
  }

  /** Sends a buffer's contents, from a copy, and replaces them with a message. */
  Status sendReceive(Buffer data, int destination, int source, int tag);

  /** Waits for a message, and describes it. The next receive of its source and tag gets it. */
  Status probe(int source, int tag);

  /** Does {@link #probe} without waiting. */
  Optional<Status> tryProbe(int source, int tag);

  /**
   * Does {@link #probe}, and takes the message for the caller. So several threads can each size a
   * buffer for a message of their own.
   */
  default MatchedMessage matchedProbe(int source, int tag) {
    throw new UnsupportedOperationException();
  }

  /** Does {@link #matchedProbe} without waiting. */
  default Optional<MatchedMessage> tryMatchedProbe(int source, int tag) {
    throw new UnsupportedOperationException();
  }

  /** Returns an empty batch. */
  Batch batch();
}
