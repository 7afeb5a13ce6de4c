package io.jccl.runtime.call;

import io.jccl.Request;

/** A device call that its executor has prepared, for the engine to run in its turn. */
public interface DeviceOperation {
  /** Does the issuer's part, once the call has joined the backlog. It may wait for the GPU. */
  void launch(Request request);

  /** Does the driver's part, to the end of the call. */
  void run(long fingerprint);

  /** Follows a {@link #run} that threw, or replaces it. It leaves no stream blocked. */
  void cancel();
}
