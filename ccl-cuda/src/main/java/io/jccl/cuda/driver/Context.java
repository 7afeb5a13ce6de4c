package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Calls.check;
import static jcuda.driver.CUresult.CUDA_ERROR_NOT_READY;
import static jcuda.driver.CUresult.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
import static jcuda.driver.JCudaDriver.cuCtxEnablePeerAccess;
import static jcuda.driver.JCudaDriver.cuCtxGetCurrent;
import static jcuda.driver.JCudaDriver.cuCtxPopCurrent;
import static jcuda.driver.JCudaDriver.cuCtxPushCurrent;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRelease;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuMemGetInfo;

import java.util.function.IntSupplier;
import jcuda.driver.CUcontext;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** A reference to a GPU's primary context. Close it after everything that was made in it. */
public final class Context implements AutoCloseable {
  private final Gpu gpu;
  private final CUcontext context = new CUcontext();
  private final Lifetime lifetime = new Lifetime("context");

  /** The context that the thread has made current for a {@link #batch}. */
  private static final ThreadLocal<@Nullable Context> BATCHED = new ThreadLocal<>();

  /** The time during which a context is current. Scopes nest. */
  public interface Scope extends AutoCloseable {
    /** Restores what the thread had before. Call it once, on the thread that entered. */
    @Override
    void close();
  }

  Context(Gpu gpu) {
    this.gpu = gpu;
    check("cuDevicePrimaryCtxRetain", () -> cuDevicePrimaryCtxRetain(context, gpu.device));
  }

  /** Returns the handle of the calling thread's context, or 0 if it has none. */
  static long currentHandle() {
    CUcontext current = new CUcontext();
    check("cuCtxGetCurrent", () -> cuCtxGetCurrent(current));
    return Handles.valueOf(current);
  }

  /** Returns the GPU. */
  public Gpu gpu() {
    return gpu;
  }

  /** Returns the {@code CUcontext}. */
  public long handle() {
    return Handles.valueOf(context);
  }

  /**
   * Makes the context current, for code outside this package, such as UCX. It is the platform
   * thread's, so a virtual thread must not block or yield within the scope.
   */
  public Scope enter() {
    lifetime.requireOpen();
    check("cuCtxPushCurrent", () -> cuCtxPushCurrent(context));
    return () -> check("cuCtxPopCurrent", () -> cuCtxPopCurrent(new CUcontext()));
  }

  /** Makes calls of this package with one push and one pop in all. They must not block or yield. */
  public void batch(Runnable calls) {
    try (Scope _ = enter()) {
      BATCHED.set(this);
      calls.run();
    } finally {
      BATCHED.set(null);
    }
  }

  /** Waits for all work in the context, whoever enqueued it, with no deadline. */
  public void synchronize() {
    call("cuCtxSynchronize", JCudaDriver::cuCtxSynchronize);
  }

  /** Lets kernels reach the memory of another GPU's context, for as long as both live. */
  public void enablePeerAccess(Context peer) {
    int result = resultOf(() -> cuCtxEnablePeerAccess(peer.context, 0));
    if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
      check("cuCtxEnablePeerAccess", result);
    }
  }

  /** Returns how much of the GPU's memory is free, in bytes. */
  public long freeBytes() {
    long[] free = new long[1];
    call("cuMemGetInfo", () -> cuMemGetInfo(free, new long[1]));
    return free[0];
  }

  /** Gives the reference up. The last one in the process destroys the context. May synchronise. */
  @Override
  public void close() {
    if (lifetime.end()) {
      check("cuDevicePrimaryCtxRelease", () -> cuDevicePrimaryCtxRelease(gpu.device));
    }
  }

  /** Makes a call of the driver with this context current. */
  void call(String name, IntSupplier call) {
    check(name, resultOf(call));
  }

  /** Likewise, and returns whether the work that the call asks about is done. */
  boolean query(String name, IntSupplier call) {
    int result = resultOf(call);
    if (result == CUDA_ERROR_NOT_READY) {
      return false;
    }
    check(name, result);
    return true;
  }

  int resultOf(IntSupplier call) {
    Context batched = BATCHED.get();
    if (batched != null && batched.handle() == handle()) {
      return Calls.resultOf(call);
    }
    try (Scope _ = enter()) {
      return Calls.resultOf(call);
    }
  }
}
