package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** A function of NVIDIA's that JCuda does not bind, and that returns a status. Calls are slow. */
final class NativeFunction {
  private final MethodHandle handle;

  @SuppressWarnings("restricted")
  NativeFunction(MemorySegment address, MemoryLayout... parameters) {
    handle =
        Linker.nativeLinker().downcallHandle(address, FunctionDescriptor.of(JAVA_INT, parameters));
  }

  int call(Object... arguments) {
    try {
      return (int) handle.invokeWithArguments(arguments);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new AssertionError("A native call throws no checked exception.", e);
    }
  }
}
