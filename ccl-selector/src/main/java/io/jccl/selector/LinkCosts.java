package io.jccl.selector;

import io.jccl.topology.Level;
import io.jccl.topology.LinkClass;

/** The parameters of one level: the defaults of its link class, unless a profile has them. */
public final class LinkCosts {
  /** The part of a link's stated speed that is left for payload after framing and flow control. */
  private static final double EFFICIENCY = 0.85;

  private static final int K = 1024;

  /** From a launch to the kernel's first step: the base latency in NCCL's own model. */
  static final double LAUNCH_SECONDS = 6.6e-6;

  private final double[] values;
  private final boolean linkPerPair;

  private LinkCosts(double[] values, boolean linkPerPair) {
    this.values = values;
    this.linkPerPair = linkPerPair;
  }

  /** Each row is in the order, and the units, of {@link Parameter}. */
  private static double[] row(LinkClass link) {
    return switch (link) {
      case SHARED_MEMORY -> row(0.12, 0.04, 0.015, 1.0, 0.07, 0.01, 0.01, 0, 0, 0, 256 * K);
      case CROSS_NUMA -> row(0.3, 0.05, 0.015, 1.0, 0.12, 0.015, 0.01, 0.2, 0, 0, 256 * K);
      case LOOPBACK -> row(2, 3, 0.015, 1.0, 0.2, 0, 0.01, 0, 0, 0, 1024 * K);
      case ETHERNET -> row(25, 3, 0.015, 1.0, 0.25, 0.9, 0.01, 0.4, 0, 0, 1024 * K);
      case RDMA_ETHERNET -> row(6, 0.5, 0.015, 1.0, 0.1, 0.09, 0.01, 0.4, 16 * K, 6, 1024 * K);
      case INFINIBAND -> row(2, 0.3, 0.015, 1.0, 0.1, 0.09, 0.01, 0.3, 16 * K, 2, 1024 * K);
      case NVSWITCH -> row(2, 0.3, 0.05, 0, 0.005, 0, 0.001, 0, 0, 0, 4096 * K);
      case NVLINK, XGMI -> row(2, 0.3, 0.05, 0, 0.025, 0, 0.001, 0.5, 0, 0, 4096 * K);
      case PCIE -> row(3, 0.3, 0.05, 0, 0.08, 0, 0.001, 0.5, 0, 0, 4096 * K);
    };
  }

  private static double[] row(double... inUnits) {
    for (Parameter parameter : Parameter.values()) {
      inUnits[parameter.ordinal()] *= parameter.unit();
    }
    return inUnits;
  }

  /**
   * Returns the costs of a level from its class and stated speed.
   *
   * @param onDevice whether GPUs move the data, so that no host copy limits a rank
   */
  static LinkCosts defaults(int index, Level level, boolean onDevice) {
    var costs = new LinkCosts(row(level.link()), level.linkPerPair());
    if (level.bytesPerSecond() > 0 && level.link() != LinkClass.LOOPBACK) {
      double perByte = 1 / (EFFICIENCY * level.bytesPerSecond());
      if (index > 0) {
        costs = costs.with(Parameter.SHARED_BETA, perByte / level.ports());
      }
      if (index == 0 || onDevice) {
        costs = costs.with(Parameter.BETA, perByte);
      }
    }
    if (level.linkPerPair()) {
      costs = costs.with(Parameter.CONTENTION, 0);
    }
    // A GPU reduces at its own pace, whichever link brought the data.
    return onDevice
        ? costs.with(Parameter.GAMMA, row(LinkClass.PCIE)[Parameter.GAMMA.ordinal()])
        : costs;
  }

  /**
   * Returns these costs between two kernels, whose long messages need a fence at either end. That
   * is what NCCL's model charges a hop for its fenced protocol, beyond its unfenced one.
   */
  LinkCosts withFences(LinkClass link) {
    return with(Parameter.EAGER_LIMIT, 64 * K)
        .with(Parameter.RENDEZVOUS, link == LinkClass.PCIE ? 4.7e-6 : 2.8e-6);
  }

  /**
   * Returns these costs between two GPUs, each of which fences and signals its host across PCIe.
   * NCCL's model gives such a hop 14 us, of which InfiniBand itself takes 2.
   */
  LinkCosts behindProxy() {
    return plus(Parameter.ALPHA, 12e-6);
  }

  LinkCosts plus(Parameter parameter, double more) {
    return with(parameter, get(parameter) + more);
  }

  public double get(Parameter parameter) {
    return values[parameter.ordinal()];
  }

  public boolean linkPerPair() {
    return linkPerPair;
  }

  LinkCosts with(Parameter parameter, double value) {
    double[] changed = values.clone();
    changed[parameter.ordinal()] = value;
    return new LinkCosts(changed, linkPerPair);
  }
}
