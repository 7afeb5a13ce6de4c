package io.jccl.cuda.driver;

import static jcuda.driver.JCudaDriver.cuIpcGetMemHandle;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemFree;

import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;

/** An allocation on a GPU, aligned to 256 bytes and not cleared. */
public final class DeviceMemory implements AutoCloseable {
  private final Context context;
  private final long byteSize;
  private final CUdeviceptr pointer = new CUdeviceptr();
  private final Lifetime lifetime = new Lifetime("device memory");

  /** Allocates it. Even an empty one has an address of its own. May synchronise. */
  public DeviceMemory(Context context, long byteSize) {
    if (byteSize < 0) {
      throw new IllegalArgumentException("Cannot allocate " + byteSize + " bytes.");
    }
    this.context = context;
    this.byteSize = byteSize;
    context.call(
        "cuMemAlloc of " + byteSize + " bytes on " + context.gpu(),
        () -> cuMemAlloc(pointer, Math.max(byteSize, 1)));
  }

  /** Returns its device address. */
  public long address() {
    lifetime.requireOpen();
    return Handles.valueOf(pointer);
  }

  /** Returns its size. */
  public long byteSize() {
    return byteSize;
  }

  /** Returns what another process needs to make an {@link ImportedMemory} of it. */
  public byte[] export() {
    var handle = new CUipcMemHandle();
    context.call("cuIpcGetMemHandle", () -> cuIpcGetMemHandle(handle, pointer));
    return Handles.bytesOf(handle);
  }

  /** Frees it, which no other process may have open. May synchronise. */
  @Override
  public void close() {
    if (lifetime.end()) {
      context.call("cuMemFree", () -> cuMemFree(pointer));
    }
  }
}
