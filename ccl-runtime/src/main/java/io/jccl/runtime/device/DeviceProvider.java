package io.jccl.runtime.device;

import io.jccl.JcclException;
import java.util.ServiceLoader;

/**
 * The service that adds GPUs. Making one loads nothing. Where a part cannot work, its method throws
 * a {@link JcclException} with the reason and the fix.
 */
public interface DeviceProvider {
  /** Returns the provider that this JVM has. */
  static DeviceProvider find() {
    return ServiceLoader.load(DeviceProvider.class, DeviceProvider.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () -> new JcclException("CUDA cannot be used: add the dependency io.jccl:ccl-cuda."));
  }

  /** Returns the driver and its GPUs, in one line. */
  String describe();

  /** Returns the BLAS library, in one line. */
  String describeBlas();

  /** Returns the number of visible GPUs, which is at least 1. */
  int count();

  Accelerator open(int ordinal);
}
