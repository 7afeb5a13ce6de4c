package io.jccl.cuda;

import io.jccl.cuda.driver.Cublas;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.Gpu;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.DeviceProvider;
import java.util.List;

/** The service that adds NVIDIA's GPUs. */
public final class CudaProvider implements DeviceProvider {
  /** Loads nothing. */
  public CudaProvider() {}

  @Override
  public String describe() {
    List<Gpu> gpus = Driver.gpus();
    int pairs = gpus.size() * (gpus.size() - 1) / 2;
    long joined =
        gpus.stream()
            .flatMap(gpu -> gpus.subList(0, gpu.ordinal()).stream().filter(gpu::canAccess))
            .count();
    return Driver.describe()
        + (pairs == 0 ? "" : ", peer access in %s of %s pairs".formatted(joined, pairs));
  }

  @Override
  public String describeBlas() {
    return Cublas.describe();
  }

  @Override
  public int count() {
    return Driver.gpus().size();
  }

  @Override
  public Accelerator open(int ordinal) {
    return new CudaDevice(Driver.gpus().get(ordinal));
  }
}
