package io.jccl.spi;

/** The ports on which a rank may listen. Port 0 is whichever the kernel picks. */
public record Ports(int first, int last) {
  public static final Ports ANY = new Ports(0, 0);

  public static final int HIGHEST = 65_535;

  public boolean isAny() {
    return first == 0;
  }

  /** Returns a port if it is allowed, and else one that follows from it and is. */
  public int fit(int port) {
    return isAny() || (port >= first && port <= last) ? port : first + port % (last - first + 1);
  }

  @Override
  public String toString() {
    return first + "-" + last;
  }
}
