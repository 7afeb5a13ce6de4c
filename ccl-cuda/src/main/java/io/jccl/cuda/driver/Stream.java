package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Handles.pointer;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUresult.CUDA_SUCCESS;
import static jcuda.driver.CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE;
import static jcuda.driver.CUstreamWaitValue_flags.CU_STREAM_WAIT_VALUE_GEQ;
import static jcuda.driver.CUstreamWriteValue_flags.CU_STREAM_WRITE_VALUE_DEFAULT;
import static jcuda.driver.CUstream_flags.CU_STREAM_NON_BLOCKING;
import static jcuda.driver.JCudaDriver.cuEventRecord;
import static jcuda.driver.JCudaDriver.cuMemcpyAsync;
import static jcuda.driver.JCudaDriver.cuMemsetD8Async;
import static jcuda.driver.JCudaDriver.cuStreamCreate;
import static jcuda.driver.JCudaDriver.cuStreamDestroy;
import static jcuda.driver.JCudaDriver.cuStreamGetCtx;
import static jcuda.driver.JCudaDriver.cuStreamIsCapturing;
import static jcuda.driver.JCudaDriver.cuStreamQuery;
import static jcuda.driver.JCudaDriver.cuStreamSynchronize;
import static jcuda.driver.JCudaDriver.cuStreamWaitEvent;
import static jcuda.driver.JCudaDriver.cuStreamWaitValue32;
import static jcuda.driver.JCudaDriver.cuStreamWriteValue32;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;
import jcuda.driver.CUcontext;
import jcuda.driver.CUstream;

/**
 * A queue of work for a GPU. Enqueuing returns at once, unless the driver's queue is full. A fault
 * in the work is reported by a later call, and by every call in the context after that.
 */
public final class Stream implements AutoCloseable {
  private static final long LEGACY = 1;
  private static final long PER_THREAD = 2;

  private final Context context;
  private final CUstream stream;
  private final boolean owned;
  private final Lifetime lifetime = new Lifetime("stream");

  private Stream(Context context, CUstream stream, boolean owned) {
    this.context = context;
    this.stream = stream;
    this.owned = owned;
  }

  /** Makes a stream that does not take turns with the default stream. */
  public static Stream create(Context context) {
    CUstream stream = new CUstream();
    context.call("cuStreamCreate", () -> cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
    return new Stream(context, stream, true);
  }

  /**
   * Wraps a live {@code CUstream} or {@code cudaStream_t}, which closing leaves alone. 0 and 1 are
   * the legacy default stream; 2 is the default stream of whichever thread makes a call.
   *
   * @throws IllegalArgumentException if it belongs to another context
   */
  public static Stream wrap(Context context, long handle) {
    CUstream stream = Handles.holding(new CUstream(), handle);
    CUcontext owner = new CUcontext();
    context.call("cuStreamGetCtx", () -> cuStreamGetCtx(stream, owner));
    if (Handles.valueOf(owner) != context.handle()) {
      throw new IllegalArgumentException(
          "The stream 0x%x is not in the primary context of %s.".formatted(handle, context.gpu()));
    }
    return new Stream(context, stream, false);
  }

  /** Returns whether it has not been closed. */
  public boolean isOpen() {
    return lifetime.isOpen();
  }

  /** Returns its context. */
  public Context context() {
    return context;
  }

  /** Returns the {@code CUstream}. */
  public long handle() {
    return Handles.valueOf(open());
  }

  /**
   * Enqueues a copy between ranges that do not overlap, each in device, pinned or ordinary native
   * memory. With ordinary memory, or from host to host, the call may wait for the stream.
   */
  public void copy(long to, long from, long bytes) {
    if (hasWork(bytes)) {
      context.call("cuMemcpyAsync", () -> cuMemcpyAsync(pointer(to), pointer(from), bytes, open()));
    }
  }

  /** Copies as {@link #copy} does, after the work so far, and returns when that is done. */
  public void upload(long to, MemorySegment from) {
    copy(to, from.address(), from.byteSize());
    synchronize();
  }

  /** Returns a word of device memory, as the work so far leaves it. */
  public long readLong(long address) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment word = arena.allocate(JAVA_LONG);
      copy(word.address(), address, Long.BYTES);
      synchronize();
      return word.get(JAVA_LONG, 0);
    }
  }

  /** Sets a word of device memory, and returns when that is done. */
  public void writeLong(long address, long value) {
    try (Arena arena = Arena.ofConfined()) {
      upload(address, arena.allocateFrom(JAVA_LONG, value));
    }
  }

  /** Enqueues the filling of device memory. The driver may do that with a kernel. */
  public void fill(long to, byte value, long bytes) {
    if (hasWork(bytes)) {
      context.call("cuMemsetD8Async", () -> cuMemsetD8Async(pointer(to), value, bytes, open()));
    }
  }

  /** Enqueues a write of an aligned word. Whoever sees it also sees the work before it. */
  public void writeValue(long deviceAddress, int value) {
    context.call(
        "cuStreamWriteValue32",
        () ->
            cuStreamWriteValue32(
                open(), pointer(deviceAddress), value, CU_STREAM_WRITE_VALUE_DEFAULT));
  }

  /**
   * Holds later work back until an aligned word has reached the value: {@code word - value >= 0}.
   */
  public void waitValue(long deviceAddress, int value) {
    context.call(
        "cuStreamWaitValue32",
        () -> cuStreamWaitValue32(open(), pointer(deviceAddress), value, CU_STREAM_WAIT_VALUE_GEQ));
  }

  /** Sets an event of the same context to the end of the work so far. */
  public void record(Event event) {
    context.call("cuEventRecord", () -> cuEventRecord(event.open(), open()));
  }

  /** Holds later work back until the event's latest record; recording it again changes nothing. */
  public void waitFor(Event event) {
    context.call("cuStreamWaitEvent", () -> cuStreamWaitEvent(open(), event.open(), 0));
  }

  /** Returns whether it is the legacy default stream, which all threads share. */
  public boolean isLegacyDefault() {
    return handle() == 0 || handle() == LEGACY;
  }

  /** Returns whether it stands for another stream on each thread. */
  public boolean isPerThread() {
    return handle() == PER_THREAD;
  }

  /** Returns whether its work now goes into a graph, or would if the capture were not spoilt. */
  public boolean isCapturing() {
    if (isLegacyDefault()) {
      return false;
    }
    int[] status = new int[1];
    IntSupplier query = () -> cuStreamIsCapturing(open(), status);
    // A stream knows its context, which saves two of a collective call's few calls of the driver.
    if (isPerThread() || Calls.resultOf(query) != CUDA_SUCCESS) {
      context.call("cuStreamIsCapturing", query);
    }
    return status[0] != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  /** Returns whether all its work is done. */
  public boolean isIdle() {
    return context.query("cuStreamQuery", () -> cuStreamQuery(open()));
  }

  /** Waits until the work so far is done, with no deadline. */
  public void synchronize() {
    context.call("cuStreamSynchronize", () -> cuStreamSynchronize(open()));
  }

  /** Destroys a stream that was made here, without waiting. Its work still gets done. */
  @Override
  public void close() {
    if (lifetime.end() && owned) {
      context.call("cuStreamDestroy", () -> cuStreamDestroy(stream));
    }
  }

  CUstream open() {
    lifetime.requireOpen();
    return stream;
  }

  private static boolean hasWork(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException(
          "A size cannot be negative, but this one is " + bytes + ".");
    }
    return bytes > 0;
  }
}
