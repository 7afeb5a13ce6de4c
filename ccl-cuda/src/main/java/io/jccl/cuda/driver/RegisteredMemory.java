package io.jccl.cuda.driver;

import static jcuda.driver.JCudaDriver.CU_MEMHOSTREGISTER_DEVICEMAP;
import static jcuda.driver.JCudaDriver.CU_MEMHOSTREGISTER_PORTABLE;
import static jcuda.driver.JCudaDriver.cuMemHostGetDevicePointer;
import static jcuda.driver.JCudaDriver.cuMemHostRegister;
import static jcuda.driver.JCudaDriver.cuMemHostUnregister;

import java.lang.foreign.MemorySegment;
import jcuda.driver.CUdeviceptr;

/** Native memory that someone else owns, pinned so that copies and kernels can use it. */
public final class RegisteredMemory implements AutoCloseable {
  private final Context context;
  private final MemorySegment segment;
  private final CUdeviceptr device = new CUdeviceptr();
  private final Lifetime lifetime = new Lifetime("registered memory");

  /** Pins whole pages, which must stay mapped until {@link #close}. May synchronise. */
  public RegisteredMemory(Context context, MemorySegment segment) {
    this.context = context;
    this.segment = segment;
    int flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    context.call(
        "cuMemHostRegister of " + segment.byteSize() + " bytes",
        () -> cuMemHostRegister(Handles.pointer(segment), segment.byteSize(), flags));
    try {
      context.call(
          "cuMemHostGetDevicePointer",
          () -> cuMemHostGetDevicePointer(device, Handles.pointer(segment), 0));
    } catch (DriverException e) {
      try (RegisteredMemory _ = this) {
        throw e;
      }
    }
  }

  /** Returns the address that a {@link Stream} and a kernel know it by. */
  public long deviceAddress() {
    lifetime.requireOpen();
    return Handles.valueOf(device);
  }

  /** Unpins it. May synchronise. */
  @Override
  public void close() {
    if (lifetime.end()) {
      context.call("cuMemHostUnregister", () -> cuMemHostUnregister(Handles.pointer(segment)));
    }
  }
}
