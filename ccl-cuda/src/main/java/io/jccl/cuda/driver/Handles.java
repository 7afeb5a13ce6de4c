package io.jccl.cuda.driver;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import jcuda.NativePointerObject;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;

/** Moves raw values into and out of JCuda's objects, which keep them private. */
final class Handles {
  private static final VarHandle VALUE =
      field(NativePointerObject.class, "nativePointer", long.class);
  private static final VarHandle IPC_BYTES = field(CUipcMemHandle.class, "reserved", byte[].class);

  private Handles() {}

  static long valueOf(NativePointerObject object) {
    return (long) VALUE.get(object);
  }

  static <T extends NativePointerObject> T holding(T object, long value) {
    VALUE.set(object, value);
    return object;
  }

  /** Returns the handle's own array. */
  static byte[] bytesOf(CUipcMemHandle handle) {
    return (byte[]) IPC_BYTES.get(handle);
  }

  static CUdeviceptr pointer(long address) {
    return holding(new CUdeviceptr(), address);
  }

  /**
   * Points to native memory. JCuda pins a Java array for the length of a call, which stops some
   * collectors, and so every thread, if the call blocks.
   */
  static Pointer pointer(MemorySegment segment) {
    if (!segment.isNative()) {
      throw new IllegalArgumentException("The driver needs native memory, not a Java array.");
    }
    return pointer(segment.address());
  }

  private static VarHandle field(Class<?> owner, String name, Class<?> type) {
    try {
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .findVarHandle(owner, name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JCuda is not the version that JCCL was built with.", e);
    }
  }
}
