package io.jccl.parallel;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Grid;
import io.jccl.JcclException;
import io.jccl.Window;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.HelperSupport;

/**
 * An array of which each node has one copy, which all its ranks address directly. What one writes
 * is sure to be seen by the others after {@link #sync}. Any thread may use the memory, and one at a
 * time the collective methods, whose failures are the communicator's.
 */
public final class SharedArray implements AutoCloseable {
  private final Communicator node;
  private final Window window;

  private SharedArray(Communicator node, Window window) {
    this.node = node;
    this.window = window;
  }

  /**
   * Collectively makes an array of zeros, which the caller closes.
   *
   * @throws JcclException on all ranks, if a node's shared memory has no room for it
   */
  public static SharedArray create(Communicator comm, DataType type, long count) {
    CollectiveCheck.requireSame(comm, "create", () -> Region.of(count) + " of " + type);
    Communicator node = HelperSupport.of(comm).adopt(comm.splitByNode(), "shared array");
    try {
      Window[] window = new Window[1];
      CollectiveCheck.onAll(
          comm,
          "create",
          () -> {
            window[0] = node.createWindow(type, node.rank() == 0 ? count : 0);
            if (window[0].direct(0).isEmpty()) {
              throw new JcclException("/dev/shm has no room for %s x %s.".formatted(count, type));
            }
            return "";
          });
      return new SharedArray(node, window[0]);
    } catch (RuntimeException e) {
      try (node) {
        throw e;
      }
    }
  }

  /** Returns this node's copy, which lives as long as the array. */
  public Buffer buffer() {
    return window.direct(0).orElseThrow();
  }

  /** Returns this rank's even share of the indices, for dividing work within the node. */
  public Region share() {
    return new Blocks(Grid.of(node, node.size()), Region.of(window.count(0)), 0).of(node.rank());
  }

  /** Waits for the node's other ranks to call this, and makes their writes visible. */
  public void sync() {
    window.fence();
  }

  /** Frees the array, together with the node's other ranks. Closing twice is harmless. */
  @Override
  public void close() {
    try (node) {
      window.close();
    }
  }
}
