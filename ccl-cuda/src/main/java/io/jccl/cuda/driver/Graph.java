package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Calls.check;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
import static jcuda.driver.JCudaDriver.cuGraphDestroy;
import static jcuda.driver.JCudaDriver.cuGraphExecDestroy;
import static jcuda.driver.JCudaDriver.cuGraphInstantiate;
import static jcuda.driver.JCudaDriver.cuGraphLaunch;
import static jcuda.driver.JCudaDriver.cuStreamBeginCapture;
import static jcuda.driver.JCudaDriver.cuStreamEndCapture;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;

/** An instantiated CUDA graph. */
public final class Graph implements AutoCloseable {
  private final Context context;
  private final CUgraphExec exec = new CUgraphExec();
  private final Lifetime lifetime = new Lifetime("graph");

  private Graph(Context context, CUgraph graph) {
    this.context = context;
    context.call("cuGraphInstantiate", () -> cuGraphInstantiate(exec, graph, 0));
  }

  /**
   * Captures what some code enqueues. The mode is relaxed: no other binds only this stream, and
   * lets a virtual thread end on another carrier than it began on.
   */
  public static Graph capture(Stream stream, Runnable work) {
    Context context = stream.context();
    CUgraph graph = new CUgraph();
    Runnable end =
        () -> context.call("cuStreamEndCapture", () -> cuStreamEndCapture(stream.open(), graph));
    context.call(
        "cuStreamBeginCapture",
        () -> cuStreamBeginCapture(stream.open(), CU_STREAM_CAPTURE_MODE_RELAXED));
    try {
      try {
        work.run();
      } catch (Throwable e) {
        DriverException.ignoring(end);
        throw e;
      }
      end.run();
      return new Graph(context, graph);
    } finally {
      if (Handles.valueOf(graph) != 0) {
        DriverException.ignoring(() -> context.call("cuGraphDestroy", () -> cuGraphDestroy(graph)));
      }
    }
  }

  /** Returns what tells a capturing stream's capture from all others. JCuda lacks this call. */
  public static long captureId(Stream stream) {
    String name = "cuStreamGetCaptureInfo_v2";
    try (Arena arena = Arena.ofConfined();
        Context.Scope _ = stream.context().enter()) {
      MemorySegment id = arena.allocate(JAVA_LONG);
      MemorySegment none = MemorySegment.NULL;
      check(
          name,
          CaptureInfo.FUNCTION.call(
              stream.handle(), arena.allocate(JAVA_INT), id, none, none, none));
      return id.get(JAVA_LONG, 0);
    }
  }

  /** A separate class, so that only a capture links it. */
  private static final class CaptureInfo {
    static final NativeFunction FUNCTION =
        new NativeFunction(
            Natives.find(Driver.SONAME).orElseThrow().findOrThrow("cuStreamGetCaptureInfo_v2"),
            JAVA_LONG,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            ADDRESS,
            ADDRESS);
  }

  /** Returns its context. */
  public Context context() {
    return context;
  }

  /** Enqueues it. Frees wait for it, as it may hold collective calls. */
  public void launch(Stream stream) {
    lifetime.requireOpen();
    Releases.holdDuring(
        stream, () -> context.call("cuGraphLaunch", () -> cuGraphLaunch(exec, stream.open())));
  }

  /** Destroys it without waiting. Its launches still run. */
  @Override
  public void close() {
    if (lifetime.end()) {
      context.call("cuGraphExecDestroy", () -> cuGraphExecDestroy(exec));
    }
  }
}
