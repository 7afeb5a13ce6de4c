package io.jccl.runtime.device;

import io.jccl.Device;
import io.jccl.DeviceStream;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.local.LocalKernels;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Device}, as its communicator sees it. */
public interface Accelerator extends Device {
  Properties properties();

  /** Returns whether a stream's work now goes into a graph. False for one that is not usable. */
  boolean isCapturing(DeviceStream stream);

  /**
   * Makes, on all ranks together, an executor whose calls are one kernel each.
   *
   * @param blocks how many thread blocks of each rank are sure to be resident at once
   * @param sharesContext whether another rank of this process uses the same GPU
   * @throws SetupException on all ranks, if it does not work on one
   */
  DeviceExecutor kernel(Host host, DeviceGroup group, int blocks, boolean sharesContext);

  /**
   * Makes, on all ranks together, an executor whose messages stay in device memory.
   *
   * @param provedOnly whether to refuse paths on which UCX might copy through the host
   * @throws SetupException on all ranks, if it does not work on one
   */
  DeviceExecutor direct(Host host, DeviceGroup group, boolean provedOnly);

  /**
   * Makes an executor whose messages go through pinned memory and the host's links.
   *
   * @param gated whether streams may wait for messages, rather than the calling thread
   */
  DeviceExecutor staged(Host host, boolean gated);

  /**
   * Returns local operations on a stream or, for null, on the default stream.
   *
   * @throws IllegalArgumentException if the stream is not on this GPU, or is closed
   */
  LocalKernels localKernels(@Nullable DeviceStream stream);

  /** Frees what it has made, after its executors are closed. */
  void close();

  /**
   * What other ranks need to know of a GPU.
   *
   * @param uuid identifies it across processes
   * @param busId such as {@code 0000:3b:00.0}
   * @param computeCapability such as 90
   * @param hasMps whether the kernels of several processes run on it at once
   * @param nvLinks for each active link, the bus id of the GPU at its end; empty for a switch
   */
  record Properties(
      String uuid,
      String busId,
      int computeCapability,
      int multiprocessors,
      boolean hasMps,
      List<String> nvLinks) {}

  /**
   * What an executor gets from its communicator. Only the driver uses the links and the idle
   * strategy.
   */
  record Host(Links links, IdleStrategy idleStrategy, long bufferBytes, Supervisor supervisor) {
    /** Fails the communicator. Any thread may call it. */
    public void onFault(Throwable fault) {
      supervisor.giveUp("on its GPU, " + fault.getMessage(), fault);
    }
  }
}
