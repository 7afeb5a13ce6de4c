package io.jccl.runtime.settings;

import java.util.Locale;

/** The values of {@code JCCL_GPUDIRECT}. */
public enum GpuDirect {
  /** Where the set-up proves that a NIC reads and writes device memory by itself. */
  AUTO,
  OFF,
  /** Even where UCX has to copy it through the host. */
  FORCE;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
