package io.jccl.djl;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.JcclException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The stable C functions of the libtorch that DJL has loaded. They take DJL's tensor handles. */
@SuppressWarnings("restricted")
final class Libtorch {
  private static final Function DATA = new Function("cpu", "aoti_torch_get_data_ptr", JAVA_LONG);
  private static final Function STRIDES = new Function("cpu", "aoti_torch_get_strides", JAVA_LONG);
  private static final Function STREAM =
      new Function("cuda", "aoti_torch_get_current_cuda_stream", JAVA_INT);
  private static final Map<Function, MethodHandle> LINKED = new ConcurrentHashMap<>();

  private Libtorch() {}

  /** One that takes an argument, stores a pointer, and returns 0. */
  private record Function(String library, String name, MemoryLayout argument) {
    MethodHandle link() {
      // The loader finds a library that is loaded already by its bare name.
      String file = "libtorch_" + library + ".so";
      return Linker.nativeLinker()
          .downcallHandle(
              SymbolLookup.libraryLookup(file, Arena.global()).findOrThrow(name),
              FunctionDescriptor.of(JAVA_INT, argument, ADDRESS));
    }
  }

  static long addressOf(long tensor) {
    return call(DATA, tensor);
  }

  static long[] stridesOf(long tensor, int dimensions) {
    return MemorySegment.ofAddress(call(STRIDES, tensor))
        .reinterpret((long) dimensions * Long.BYTES)
        .toArray(JAVA_LONG);
  }

  /** Returns the stream on which this thread's operations on a GPU run. */
  static long currentStream(int gpu) {
    return call(STREAM, gpu);
  }

  static MemorySegment hostMemory(long address, long bytes) {
    return MemorySegment.ofAddress(address).reinterpret(bytes);
  }

  private static long call(Function function, Number argument) {
    int status;
    long pointer;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_LONG);
      status = (int) LINKED.computeIfAbsent(function, Function::link).invoke(argument, result);
      pointer = result.get(JAVA_LONG, 0);
    } catch (Throwable e) {
      throw new JcclException(
          "Tensors cannot be reached without libtorch's %s: %s".formatted(function.name, e), e);
    }
    if (status != 0) {
      throw new JcclException("libtorch's %s failed.".formatted(function.name));
    }
    return pointer;
  }
}
