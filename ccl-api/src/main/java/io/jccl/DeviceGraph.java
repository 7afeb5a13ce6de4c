package io.jccl;

/**
 * An instantiated CUDA graph, from {@link DeviceStream#capture}. It keeps the addresses of its
 * buffers, so those, and the communicators of its calls, must stay open while it is launched.
 */
public interface DeviceGraph extends AutoCloseable {
  /**
   * Enqueues its work on a stream of the same GPU, and returns at once. The device calls of one
   * communicator must not run at the same time, so the caller orders that stream after any other
   * that has such calls pending, and before any that gets the next. {@link
   * DeviceStream#synchronize} throws if a call in the graph fails.
   *
   * @throws IllegalArgumentException if the stream is not on this GPU, or is closed
   * @throws IllegalStateException if the graph is closed
   */
  void launch(DeviceStream stream);

  /** Destroys it. Launches that are pending still run. */
  @Override
  void close();
}
