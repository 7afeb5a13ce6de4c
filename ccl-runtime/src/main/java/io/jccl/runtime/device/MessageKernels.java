package io.jccl.runtime.device;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Kernels that stand for sends and receives on a stream. One tells the host when its stream has
 * come so far, and moves each message as the host then says. Safe for many threads.
 */
public interface MessageKernels {
  /** The most messages that one launch takes. */
  int MOST_MESSAGES = 128;

  /** A device buffer, as its extent, and the direction in which it goes. */
  record Message(HostBuffer extent, boolean isSent) {}

  /**
   * One kernel, whose messages are known by their index. If it is captured, it runs any number of
   * times. Only {@link #enqueue} and {@link #follow} may call the driver. The other methods are for
   * one thread at a time, whichever launch they are of.
   */
  interface Launch {
    boolean isCaptured();

    /** Has the stream's synchronisation await a request, until {@link #free}. */
    void follow(Request request);

    void enqueue();

    /** Returns true once for each run that has started. */
    boolean takeStart();

    /** Returns whether the last run that {@link #takeStart} told of is over. */
    boolean hasEnded();

    /** Returns whether no run has been aborted. */
    boolean hasSucceeded();

    /** Copies some of a message to the host. */
    void read(int index, long first, MemorySegment to, long at, long bytes);

    /** Sets some of a message from the host. */
    void write(int index, long first, MemorySegment from, long at, long bytes);

    /**
     * Has a message go from GPU to GPU, after which it needs no more commands. Both ranks call this
     * for their messages in the same order.
     */
    void transfer(int index, int peer, long bytes);

    /** Tells the kernel that it is done with a message. */
    void end(int index);

    /**
     * Follows the end of an eager launch, or the communicator's.
     *
     * @param keepsRequest whether the stream has yet to hear of a failure
     */
    void free(boolean keepsRequest);
  }

  /**
   * Prepares a launch, or returns null if it must wait for an earlier one to be freed.
   *
   * @throws IllegalArgumentException if the stream is not on this GPU or is closed, or if too many
   *     messages have been captured
   */
  @Nullable Launch prepare(List<Message> messages, DeviceStream stream);

  /** Returns whether a stream can take such a kernel. */
  boolean suits(DeviceStream stream);

  /** Has the next synchronisation after a replay throw. */
  void noteFailedReplay(Runnable thrower);

  /** Waits for replays, if that is safe, and throws if one has failed. */
  void finishReplays();
}
