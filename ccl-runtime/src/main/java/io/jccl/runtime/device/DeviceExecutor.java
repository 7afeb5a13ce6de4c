package io.jccl.runtime.device;

import io.jccl.DeviceStream;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.control.LaunchLog;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs calls on device memory. Once it is made, it allocates, frees and loads nothing there. */
public interface DeviceExecutor {
  /** Returns whether, inside this rank's node, data goes straight from GPU to GPU. */
  boolean usesPeerAccess();

  /**
   * Prepares a call, on its issuer's thread, to follow the work so far on a stream.
   *
   * @param stream null for the default stream
   * @throws IllegalArgumentException if the stream is not on this GPU, is closed, or is being
   *     captured and this call cannot be
   */
  DeviceOperation prepare(
      Call call, CallPlan plan, @Nullable DeviceStream stream, boolean blocking);

  default Optional<KernelPath> kernelPath() {
    return Optional.empty();
  }

  default LaunchLog launches() {
    return LaunchLog.EMPTY;
  }

  /** Is called on every tick of the supervisor, and so must not wait or call the driver. */
  default void supervise() {}

  /**
   * Waits for replays and lets go of the peers' memory, once every operation has run or been
   * cancelled.
   *
   * @throws io.jccl.JcclException if a replay has failed, and nothing has reported it
   */
  void finish();

  /** Frees everything. */
  void close();
}
