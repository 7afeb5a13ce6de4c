package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static jcuda.driver.CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
import static jcuda.driver.JCudaDriver.cuIpcCloseMemHandle;
import static jcuda.driver.JCudaDriver.cuIpcGetMemHandle;
import static jcuda.driver.JCudaDriver.cuIpcOpenMemHandle;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.cuda.GpuTest;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The calls by which ranks map each other's memory. */
class IpcTest extends GpuTest {
  @Test
  void anotherProcessWritesIntoExportedMemory(@TempDir Path folder) throws Exception {
    long address = device(4 << 20).address();
    PinnedMemory seen = pinned(4);
    stream.fill(address, (byte) 1, 4);
    drain(stream);
    CUipcMemHandle handle = new CUipcMemHandle();
    context.call("cuIpcGetMemHandle", () -> cuIpcGetMemHandle(handle, Handles.pointer(address)));

    Map<String, String> environment = Map.of("HANDLE", HexFormat.of().formatHex(bytesOf(handle)));
    assertThat(Probe.start(folder, "import", environment).said()).isEqualTo("DEVICE\n");

    stream.copy(seen.deviceAddress(), address, 4);
    drain(stream);
    assertThat(seen.segment().toArray(JAVA_BYTE)).containsExactly(1, 7, 7, 1);
  }

  /** The other process's part. */
  static Allocation.Kind fillImported(String hex) {
    try (Context context = Driver.gpus().getFirst().retainContext();
        Stream stream = Stream.create(context)) {
      CUipcMemHandle handle = new CUipcMemHandle();
      System.arraycopy(HexFormat.of().parseHex(hex), 0, bytesOf(handle), 0, hex.length() / 2);
      CUdeviceptr imported = new CUdeviceptr();
      context.call(
          "cuIpcOpenMemHandle",
          () -> cuIpcOpenMemHandle(imported, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
      long address = Handles.valueOf(imported);
      stream.fill(address + 1, (byte) 7, 2);
      stream.synchronize();
      Allocation.Kind kind = Allocation.at(context, address).orElseThrow().kind();
      context.call("cuIpcCloseMemHandle", () -> cuIpcCloseMemHandle(imported));
      return kind;
    }
  }

  private static byte[] bytesOf(CUipcMemHandle handle) {
    try {
      return (byte[])
          MethodHandles.privateLookupIn(CUipcMemHandle.class, MethodHandles.lookup())
              .findVarHandle(CUipcMemHandle.class, "reserved", byte[].class)
              .get(handle);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JCuda has changed.", e);
    }
  }
}
