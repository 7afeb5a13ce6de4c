package io.jccl.topology;

import java.util.List;

/**
 * The active NVLinks of one GPU, as its driver reports them.
 *
 * @param computeCapability such as 90
 * @param farEnds for each link, the bus id of a GPU, or {@link #SWITCH}
 */
public record NvLinks(String busId, int computeCapability, List<String> farEnds) {
  /** The far end of a link to an NVSwitch. */
  public static final String SWITCH = "";

  /**
   * Returns the maker's peak rate for one link, one way; NVML and NCCL's files only count links.
   */
  static double bytesPerSecond(int computeCapability) {
    if (computeCapability >= 100) {
      return 50e9;
    }
    return computeCapability == 86 ? 14.0625e9 : computeCapability / 10 == 6 ? 20e9 : 25e9;
  }
}
