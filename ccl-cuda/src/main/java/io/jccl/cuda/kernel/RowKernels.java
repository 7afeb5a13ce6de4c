package io.jccl.cuda.kernel;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;

/**
 * The kernels of rows.cu on one GPU, and the little memory that they need. Safe for many threads.
 */
public final class RowKernels implements AutoCloseable {
  static final int WORKSPACE_BYTES = 2 << 20;

  private static final int THREADS = 256;
  private static final int OUTBOX_BYTES = 4 * WORKSPACE_BYTES;

  private final Resources resources = new Resources();
  private final PtxModule module;
  private final DeviceMemory workspace;
  private final PinnedMemory outbox;
  private final Event workspaceFree;
  private long outboxUsed;

  /** Loads and allocates, and so may synchronise. */
  public RowKernels(Context context) {
    try {
      module = Ptx.load(context, "rows.ptx", resources);
      workspace = resources.add(new DeviceMemory(context, WORKSPACE_BYTES), DeviceMemory::close);
      outbox = resources.add(new PinnedMemory(context, OUTBOX_BYTES), PinnedMemory::close);
      workspaceFree = resources.add(Event.create(context), Event::close);
    } catch (RuntimeException e) {
      try (resources) {
        throw e;
      }
    }
  }

  @Override
  public void close() {
    resources.close();
  }

  void launch(Stream stream, String kernel, long threads, long... parameters) {
    if (threads == 0) {
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      long values = arena.allocateFrom(JAVA_LONG, parameters).address();
      MemorySegment pointers = arena.allocate(JAVA_LONG, parameters.length);
      for (int i = 0; i < parameters.length; i++) {
        pointers.setAtIndex(JAVA_LONG, i, values + (long) i * Long.BYTES);
      }
      module
          .kernel(kernel)
          .launch(stream, Math.toIntExact(Math.ceilDiv(threads, THREADS)), THREADS, pointers);
    }
  }

  /** Gives the workspace's address to what is enqueued meanwhile. One stream uses it at a time. */
  synchronized void withWorkspace(Stream stream, LongConsumer work) {
    requireNoCapture(stream);
    stream.waitFor(workspaceFree);
    work.accept(workspace.address());
    stream.record(workspaceFree);
  }

  /** Likewise, having filled the workspace with some numbers. */
  synchronized void withNumbers(
      Stream stream, int[] numbers, int first, int count, LongConsumer work) {
    requireNoCapture(stream);
    long bytes = (long) count * Integer.BYTES;
    if (outboxUsed + bytes > OUTBOX_BYTES) {
      workspaceFree.synchronize();
      outboxUsed = 0;
    }
    // From pinned memory, since a copy from any other would wait for the stream.
    MemorySegment.copy(numbers, first, outbox.segment(), JAVA_INT, outboxUsed, count);
    long from = outbox.deviceAddress() + outboxUsed;
    outboxUsed += bytes;
    withWorkspace(
        stream,
        address -> {
          stream.copy(address, from, bytes);
          work.accept(address);
        });
  }

  /** A graph would go on using the workspace with no regard for whose turn it is. */
  private static void requireNoCapture(Stream stream) {
    if (stream.isCapturing()) {
      throw new IllegalArgumentException(
          "The stream is being captured, and operations on rows and norms cannot be.");
    }
  }
}
