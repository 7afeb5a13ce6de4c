package io.jccl.cuda.driver;

import static jcuda.driver.CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
import static jcuda.driver.JCudaDriver.cuIpcCloseMemHandle;
import static jcuda.driver.JCudaDriver.cuIpcOpenMemHandle;

import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;

/** Another process's device memory, mapped into this one. */
public final class ImportedMemory implements AutoCloseable {
  private final Context context;
  private final CUdeviceptr pointer = new CUdeviceptr();
  private final Lifetime lifetime = new Lifetime("imported memory");

  /** Maps what {@link DeviceMemory#export} gave out. May synchronise. */
  public ImportedMemory(Context context, byte[] exported) {
    this.context = context;
    var handle = new CUipcMemHandle();
    System.arraycopy(exported, 0, Handles.bytesOf(handle), 0, exported.length);
    context.call(
        "cuIpcOpenMemHandle",
        () -> cuIpcOpenMemHandle(pointer, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  }

  /** Returns its device address. */
  public long address() {
    lifetime.requireOpen();
    return Handles.valueOf(pointer);
  }

  /** Unmaps it. May synchronise. */
  @Override
  public void close() {
    if (lifetime.end()) {
      context.call("cuIpcCloseMemHandle", () -> cuIpcCloseMemHandle(pointer));
    }
  }
}
