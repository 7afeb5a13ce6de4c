package io.jccl;

import java.time.Duration;
import java.util.Optional;

/**
 * What one rank has done on a communicator so far. It is live, any thread may read it, and it may
 * lag behind calls on other threads. It stays readable after the close. A rank that does not exist
 * is an {@link IllegalArgumentException}.
 */
public interface Counters {
  /** Returns the number of collective calls. */
  long calls();

  /** Returns the bytes of data sent to a rank by collective calls, messages and windows. */
  long bytesSentTo(int rank);

  /** Returns the bytes of data received from a rank. Direct access to a window is not counted. */
  long bytesReceivedFrom(int rank);

  /**
   * Returns how long calls have waited for a rank, but for the first microseconds of each wait.
   * That rank may only be passing on another's delay: see {@link #straggler}.
   */
  Duration waitedFor(int rank);

  /**
   * Returns the rank that has held the whole job up in its last several seconds of collective calls
   * on host buffers, if there is one and it is in this communicator. All ranks get the same
   * verdict, which is renewed about once a second. It does not wait.
   */
  default Optional<Straggler> straggler() {
    return Optional.empty();
  }
}
