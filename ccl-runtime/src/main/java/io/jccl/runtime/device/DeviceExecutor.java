package io.jccl.runtime.device;

import io.jccl.DeviceStream;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.route.Route;
import org.jspecify.annotations.Nullable;

/** Runs calls on device memory. Once it is made, it allocates, frees and loads nothing there. */
public interface DeviceExecutor {
  /** Returns whether a launched operation is ordered on its stream before it has run. */
  boolean isGated();

  /**
   * Prepares a call, on its issuer's thread, to follow the work so far on a stream.
   *
   * @param stream null for the default stream
   * @throws IllegalArgumentException if the stream is not on this GPU, or is closed
   */
  DeviceOperation prepare(Call call, Route route, @Nullable DeviceStream stream);

  /** Frees everything, once every operation has run or been cancelled. */
  void close();
}
