package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Handles.pointer;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static jcuda.jcublas.JCublas2.cublasCreate;
import static jcuda.jcublas.JCublas2.cublasDaxpy;
import static jcuda.jcublas.JCublas2.cublasDestroy;
import static jcuda.jcublas.JCublas2.cublasDscal;
import static jcuda.jcublas.JCublas2.cublasGetProperty;
import static jcuda.jcublas.JCublas2.cublasSaxpy;
import static jcuda.jcublas.JCublas2.cublasSetStream;
import static jcuda.jcublas.JCublas2.cublasSetWorkspace;
import static jcuda.jcublas.JCublas2.cublasSscal;
import static jcuda.jcublas.cublasStatus.CUBLAS_STATUS_SUCCESS;

import io.jccl.JcclException;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.jcublas.cublasHandle;
import jcuda.jcublas.cublasStatus;
import jcuda.libraryPropertyType;
import jcuda.runtime.cudaStream_t;

/**
 * A cuBLAS handle, for sums and scaling of FLOAT32 and FLOAT64 in place. It is for one thread at a
 * time. cuBLAS loads each of its kernels on first use, which may synchronise.
 */
public final class Cublas implements AutoCloseable {
  private static final String SONAME = "libcublas.so.12";

  /** With less, cuBLAS's manual does not rule out CUBLAS_STATUS_ALLOC_FAILED. */
  private static final int WORKSPACE_BYTES = 16 << 10;

  private static boolean loaded;

  private final Context context;
  private final cublasHandle handle = new cublasHandle();
  private final DeviceMemory workspace;
  private final MemorySegment alpha = Arena.ofAuto().allocate(JAVA_DOUBLE);
  private final Lifetime lifetime = new Lifetime("cuBLAS handle");

  /**
   * Makes the handle and its workspace. May synchronise.
   *
   * @throws JcclException with the reason and the fix, if cuBLAS cannot be used
   */
  public Cublas(Context context) {
    load();
    this.context = context;
    workspace = new DeviceMemory(context, WORKSPACE_BYTES);
    try {
      call("cublasCreate", () -> cublasCreate(handle));
    } catch (DriverException e) {
      try (workspace) {
        throw e;
      }
    }
  }

  /** Returns the version in one line, or throws as the constructor does. */
  public static String describe() {
    load();
    return "cuBLAS %s.%s.%s"
        .formatted(
            property(libraryPropertyType.MAJOR_VERSION),
            property(libraryPropertyType.MINOR_VERSION),
            property(libraryPropertyType.PATCH_LEVEL));
  }

  /** Enqueues {@code target += source}. */
  public void add(Stream stream, BuiltInType type, long target, long source, int count) {
    Pointer one = prepare(stream, type, 1);
    if (type == BuiltInType.FLOAT32) {
      call(
          "cublasSaxpy",
          () -> cublasSaxpy(handle, count, one, pointer(source), 1, pointer(target), 1));
    } else {
      call(
          "cublasDaxpy",
          () -> cublasDaxpy(handle, count, one, pointer(source), 1, pointer(target), 1));
    }
  }

  /** Enqueues {@code target *= factor}, with the factor rounded to the type. */
  public void scale(Stream stream, BuiltInType type, long target, double factor, int count) {
    Pointer by = prepare(stream, type, factor);
    if (type == BuiltInType.FLOAT32) {
      call("cublasSscal", () -> cublasSscal(handle, count, by, pointer(target), 1));
    } else {
      call("cublasDscal", () -> cublasDscal(handle, count, by, pointer(target), 1));
    }
  }

  /** Destroys the handle. Synchronises. */
  @Override
  public void close() {
    if (lifetime.end()) {
      try (workspace) {
        call("cublasDestroy", () -> cublasDestroy(handle));
      }
    }
  }

  /** Selects the stream, and returns the factor where cuBLAS reads it during the call. */
  private Pointer prepare(Stream stream, BuiltInType type, double factor) {
    lifetime.requireOpen();
    switch (type) {
      case FLOAT32 -> alpha.set(JAVA_FLOAT, 0, (float) factor);
      case FLOAT64 -> alpha.set(JAVA_DOUBLE, 0, factor);
      default -> throw new IllegalArgumentException("cuBLAS is not used for " + type + ".");
    }
    call("cublasSetStream", () -> cublasSetStream(handle, new cudaStream_t(stream.open())));
    // Setting the stream goes back to cuBLAS's own pool, which may allocate.
    call(
        "cublasSetWorkspace",
        () -> cublasSetWorkspace(handle, pointer(workspace.address()), WORKSPACE_BYTES));
    return pointer(alpha);
  }

  private void call(String name, IntSupplier call) {
    try (Context.Scope _ = context.enter()) {
      check(name, call);
    }
  }

  private static void check(String name, IntSupplier call) {
    int status = Calls.resultOf(call, cublasStatus::stringFor);
    if (status != CUBLAS_STATUS_SUCCESS) {
      String error = cublasStatus.stringFor(status);
      throw new DriverException(error, name + " failed with " + error + ".");
    }
  }

  private static int property(int type) {
    int[] value = new int[1];
    check("cublasGetProperty", () -> cublasGetProperty(type, value));
    return value[0];
  }

  private static synchronized void load() {
    if (loaded) {
      return;
    }
    try {
      if (Natives.find(SONAME).isEmpty()) {
        throw new JcclException(
            SONAME
                + " was not found. JCCL's own kernels give the same results. JCublas cannot use"
                + " CUDA 13's cuBLAS, so to have it, put the libraries of a CUDA 12 toolkit, such"
                + " as conda-forge's libcublas=12, in LD_LIBRARY_PATH.");
      }
      Natives.load(cublasStatus.class, "JCublas2");
      // JCuda loads the library, so only a call shows whether JCublas has native access too.
      property(libraryPropertyType.MAJOR_VERSION);
    } catch (IllegalCallerException e) {
      throw new JcclException(
          "cuBLAS cannot be used: native access is denied. " + Natives.ACCESS_FIX, e);
    } catch (JcclException e) {
      throw new JcclException("cuBLAS cannot be used: " + e.getMessage(), e);
    }
    loaded = true;
  }
}
