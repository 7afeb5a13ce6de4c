package io.jccl.topology;

/**
 * The links of one tier of the topology.
 *
 * @param bytesPerSecond the stated speed, in one direction, of the ring's slowest hop: per rank at
 *     level 0 and per NIC above; 0 if unknown
 * @param linkPerPair whether each pair has a link of its own, rather than sharing a port or a bus
 * @param ports the NICs in use on each node, at least 1; always 1 at level 0
 */
public record Level(LinkClass link, double bytesPerSecond, boolean linkPerPair, int ports) {
  /** Returns a level of which only the class is known. */
  static Level of(LinkClass link) {
    return new Level(link, 0, false, 1);
  }

  /** Returns what both can offer. A speed that is unknown on either side stays unknown. */
  Level orSlower(Level other) {
    return new Level(
        link.orSlower(other.link),
        Math.min(bytesPerSecond, other.bytesPerSecond),
        linkPerPair && other.linkPerPair,
        Math.min(ports, other.ports));
  }
}
