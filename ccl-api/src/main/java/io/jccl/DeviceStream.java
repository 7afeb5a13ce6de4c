package io.jccl;

/**
 * A CUDA stream: a queue of work that a {@link Device} does in order. Safe for many threads. An
 * error of the driver is a {@link JcclException} that names it.
 */
public interface DeviceStream extends AutoCloseable {
  /** Returns the {@code CUstream}, for kernels of your own. */
  long handle();

  /**
   * Copies a buffer to another that is apart from it, after the work so far. Between device buffers
   * it returns at once. If either is a host buffer, it returns when the copy is done, and throws as
   * {@link #synchronize} does.
   *
   * @throws IllegalArgumentException if the types or counts differ, or neither is on this GPU
   */
  void copy(Buffer from, Buffer to);

  /** Returns a new event, which happens when the work so far is done. The caller closes it. */
  DeviceEvent record();

  /** Holds later work back until an event has happened. */
  void waitFor(DeviceEvent event);

  /**
   * Captures in a CUDA graph, and does not run, what the calling thread enqueues on this stream
   * meanwhile. Calls can be captured in the mode {@code kernel}, here or by any other capture of
   * the stream; see {@link Collectives#on}. The caller closes the result.
   *
   * @throws JcclException if the work does what a capture forbids, such as waiting for the GPU
   */
  default DeviceGraph capture(Runnable work) {
    throw new UnsupportedOperationException("This stream does not come from a Device.");
  }

  /** Returns whether its work now goes into a graph, by {@link #capture} or any other capture. */
  default boolean isCapturing() {
    return false;
  }

  /**
   * Waits until the work so far is done.
   *
   * @throws JcclException if some of it failed, a call of a communicator or its replay included
   */
  void synchronize();

  /** Destroys a stream that {@link Device#newStream} made. Its work still gets done. */
  @Override
  void close();
}
