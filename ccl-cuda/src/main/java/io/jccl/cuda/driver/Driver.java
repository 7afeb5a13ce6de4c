package io.jccl.cuda.driver;

import static io.jccl.cuda.driver.Calls.check;
import static java.util.stream.Collectors.joining;
import static jcuda.driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
import static jcuda.driver.JCudaDriver.cuDeviceGetCount;
import static jcuda.driver.JCudaDriver.cuDriverGetVersion;
import static jcuda.driver.JCudaDriver.cuInit;
import static jcuda.driver.JCudaDriver.cuThreadExchangeStreamCaptureMode;

import io.jccl.JcclException;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.stream.IntStream;
import jcuda.driver.CUresult;

/** The CUDA driver, which is loaded when first asked for. */
public final class Driver {
  static final String SONAME = "libcuda.so.1";

  /** The youngest function in use. JCuda binds lazily, and a missing one would end the process. */
  private static final String YOUNGEST_FUNCTION = "cuStreamWaitValue32_v2";

  private static boolean loaded;

  private Driver() {}

  /**
   * Returns the GPUs that this process may use, of which there is at least one.
   *
   * @throws JcclException with the reason and the fix, if CUDA cannot be used
   */
  public static List<Gpu> gpus() {
    try {
      load();
      initialize();
    } catch (JcclException e) {
      throw new JcclException("CUDA cannot be used: " + e.getMessage(), e);
    }
    int[] count = new int[1];
    check("cuDeviceGetCount", () -> cuDeviceGetCount(count));
    return IntStream.range(0, count[0]).mapToObj(Gpu::new).toList();
  }

  /** Returns the driver's version and the GPUs in one line, or throws as {@link #gpus} does. */
  public static String describe() {
    List<Gpu> gpus = gpus();
    int[] version = new int[1];
    check("cuDriverGetVersion", () -> cuDriverGetVersion(version));
    return "CUDA %s.%s driver, %s x %s"
        .formatted(
            version[0] / 1000,
            version[0] % 1000 / 10,
            gpus.size(),
            gpus.stream().map(Gpu::name).distinct().collect(joining(" or ")));
  }

  /** Lets this thread ask about events while another captures a stream, which it would spoil. */
  public static void ignoreCaptures() {
    int[] mode = {CU_STREAM_CAPTURE_MODE_RELAXED};
    check("cuThreadExchangeStreamCaptureMode", () -> cuThreadExchangeStreamCaptureMode(mode));
  }

  private static synchronized void load() {
    if (loaded) {
      return;
    }
    SymbolLookup driver =
        Natives.find(SONAME)
            .orElseThrow(
                () ->
                    new JcclException(
                        SONAME
                            + " was not found. Install NVIDIA's driver, or put its folder in"
                            + " LD_LIBRARY_PATH; a container needs the GPUs passed in."));
    if (driver.find(YOUNGEST_FUNCTION).isEmpty()) {
      throw new JcclException("the driver is older than CUDA 11.7. Install a later one.");
    }
    Natives.load(CUresult.class, "JCudaDriver");
    loaded = true;
  }

  private static void initialize() {
    try {
      check("cuInit", () -> cuInit(0));
    } catch (DriverException e) {
      String visible = System.getenv("CUDA_VISIBLE_DEVICES");
      throw e.with(
          "Check that nvidia-smi lists a GPU"
              + (visible == null ? "." : " that CUDA_VISIBLE_DEVICES='" + visible + "' names."));
    }
  }
}
