package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Handles.pointer;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
import static jcuda.driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER;
import static jcuda.driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
import static jcuda.driver.JCudaDriver.cuFuncGetAttribute;
import static jcuda.driver.JCudaDriver.cuLaunchKernel;
import static jcuda.driver.JCudaDriver.cuModuleGetFunction;
import static jcuda.driver.JCudaDriver.cuModuleLoadDataEx;
import static jcuda.driver.JCudaDriver.cuModuleUnload;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;

/** Kernels that the driver has compiled from PTX and loaded, so that a launch loads nothing. */
public final class PtxModule implements AutoCloseable {
  private static final Pattern ENTRY = Pattern.compile("\\.entry\\s+([\\w$]+)\\s*\\(");
  private static final int LOG_BYTES = 4096;

  private final Context context;
  private final CUmodule module = new CUmodule();
  private final Map<String, Kernel> kernels = new HashMap<>();
  private final Lifetime lifetime = new Lifetime("module");

  /** Loads the PTX and every kernel in it. May synchronise. */
  public PtxModule(Context context, String ptx) {
    this.context = context;
    compile(ptx);
    try {
      for (Matcher entry = ENTRY.matcher(ptx); entry.find(); ) {
        kernels.put(entry.group(1), new Kernel(entry.group(1)));
      }
    } catch (DriverException e) {
      try (PtxModule _ = this) {
        throw e;
      }
    }
  }

  /** Returns the kernel with this name. */
  public Kernel kernel(String name) {
    Kernel kernel = kernels.get(name);
    if (kernel == null) {
      throw new IllegalArgumentException("The module has no kernel named " + name + ".");
    }
    return kernel;
  }

  /** Unloads it. No launch of its kernels may be pending. May synchronise. */
  @Override
  public void close() {
    if (lifetime.end()) {
      context.call("cuModuleUnload", () -> cuModuleUnload(module));
    }
  }

  private void compile(String ptx) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment image = arena.allocateFrom(ptx);
      MemorySegment log = arena.allocate(LOG_BYTES + 1);
      int[] options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
      MemorySegment values = arena.allocateFrom(JAVA_LONG, log.address(), LOG_BYTES);
      try {
        context.call(
            "cuModuleLoadDataEx",
            () ->
                cuModuleLoadDataEx(
                    module, pointer(image), options.length, options, pointer(values)));
      } catch (DriverException e) {
        String complaint = log.getString(0).strip();
        throw complaint.isEmpty() ? e : e.with("The compiler said: " + complaint);
      }
    }
  }

  /** One of the module's kernels. */
  public final class Kernel {
    private final String launchName;
    private final CUfunction function = new CUfunction();
    private final int[] maxThreads = new int[1];

    private Kernel(String name) {
      launchName = "cuLaunchKernel of " + name;
      // Under lazy loading, looking a kernel up loads it; asking about it makes doubly sure.
      context.call("cuModuleGetFunction", () -> cuModuleGetFunction(function, module, name));
      context.call(
          "cuFuncGetAttribute",
          () -> cuFuncGetAttribute(maxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    }

    /** Returns the most threads that a block of it can have on this GPU. */
    public int maxThreads() {
      return maxThreads[0];
    }

    /**
     * Enqueues it on a one-dimensional grid.
     *
     * @param parameters native memory with the address of each parameter's value. The driver has
     *     copied the values when the call returns.
     */
    public void launch(Stream stream, int blocks, int threads, MemorySegment parameters) {
      lifetime.requireOpen();
      context.call(
          launchName,
          () ->
              cuLaunchKernel(
                  function,
                  blocks,
                  1,
                  1,
                  threads,
                  1,
                  1,
                  0,
                  stream.open(),
                  pointer(parameters),
                  null));
    }
  }
}
