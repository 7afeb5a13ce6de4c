package io.jccl.runtime.settings;

import java.util.Locale;

/** The values of {@code JCCL_CUDA_MODE}. */
public enum CudaMode {
  AUTO,
  KERNEL,
  DIRECT,
  STAGED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
