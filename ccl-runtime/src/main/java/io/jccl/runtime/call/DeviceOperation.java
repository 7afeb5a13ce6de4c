package io.jccl.runtime.call;

import io.jccl.Request;

/** A device call that its executor has prepared, for the engine to run in its turn. */
public interface DeviceOperation {
  /** Returns whether, once it is launched, later work on its stream sees its result. */
  boolean isOrderedByLaunch();

  /** Returns whether its launch goes into a graph, and runs only when that does. */
  default boolean isCaptured() {
    return false;
  }

  /** Returns whether it follows the schedule that its plan chooses. */
  default boolean hasSchedule() {
    return true;
  }

  /**
   * Does the issuer's part, once the call has joined the request queue. It may wait for the GPU.
   */
  void launch(Request request, long sequence, long fingerprint);

  /** Does the driver's part, to the end of the call. */
  void run(long fingerprint);

  /** Follows a {@link #run} that threw, or replaces it. It leaves no stream blocked. */
  void cancel();
}
