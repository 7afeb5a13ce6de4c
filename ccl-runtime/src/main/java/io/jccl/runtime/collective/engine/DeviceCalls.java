package io.jccl.runtime.collective.engine;

import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.DeviceExecutor;
import java.util.Optional;
import java.util.function.Supplier;

/** A communicator's means for device calls, which its first such call readies. */
public interface DeviceCalls {
  /**
   * What device calls need.
   *
   * @param gpu the ordinal of this rank's GPU
   */
  record Ready(int gpu, DeviceExecutor executor, ScheduleCache schedules) {}

  /** Returns this rank's GPU, which takes no other rank. */
  Accelerator accelerator();

  /** Returns the means. The first time, it makes collective calls to ready them. */
  Ready ready(Supplier<Issuer> onHost);

  /** Returns the means, if they are ready. */
  Optional<Ready> ifReady();
}
