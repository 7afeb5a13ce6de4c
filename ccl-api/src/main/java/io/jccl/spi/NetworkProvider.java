package io.jccl.spi;

import io.jccl.JcclException;
import java.net.InetAddress;
import java.util.List;

/** The service that adds a kind of {@link Network}. Making a provider loads nothing. */
public interface NetworkProvider {
  /** Returns the value of {@code JCCL_NET} that asks for this network. */
  String name();

  /** Returns how much {@code JCCL_NET=auto} likes this network; the highest that works wins. */
  int priority();

  /** Returns the {@link Link#maxPayload} of its links. */
  int maxPayload();

  /**
   * Returns one line for {@code jccl info}, such as a version.
   *
   * @throws JcclException if the network cannot work here, with the reason and the fix
   */
  String describe();

  /**
   * Opens one rank's end of the network.
   *
   * @throws JcclException if the network cannot work here, with the reason and the fix
   */
  Network open(Member member);

  /**
   * Opens and closes a rank's end, and returns a few words on what it uses. It warns if that is
   * much slower than what the host has.
   *
   * @throws JcclException if the network cannot work here, with the reason and the fix
   */
  default String tryOut(Member member) {
    open(member).close();
    return name();
  }

  /** Does {@link #open}, with {@link Network#oneSided} where this kind of network has it. */
  default Network openOneSided(Member member) {
    return open(member);
  }

  /**
   * Returns the way to carry device memory.
   *
   * @throws JcclException if there is none here, with the reason and the fix
   */
  default ForDevices forDevices() {
    throw new JcclException(name() + " carries host memory only.");
  }

  /** Opens networks for device memory. */
  interface ForDevices {
    /**
     * Opens one rank's end, with the GPU's context current.
     *
     * @param nic the names of the NIC nearest to the GPU; none if that is unknown
     * @param gpuDirectOnly whether to refuse unless a NIC itself reads and writes the range
     */
    DeviceNetwork open(
        Member member, DeviceNetwork.Range range, List<String> nic, boolean gpuDirectOnly);
  }

  /**
   * The rank that opens a network.
   *
   * @param address where to listen; if it is loopback, nothing may listen anywhere else
   * @param secret known to this communicator's ranks alone, and new for each communicator
   * @param nics the names of the NICs that it has been assigned; none for any
   * @param bytesPerSecond the speed of the job's NICs, the same on all ranks; 0 if unknown
   */
  record Member(
      int rank,
      int size,
      InetAddress address,
      String secret,
      List<String> nics,
      double bytesPerSecond,
      Ports ports) {
    /** Describes a rank of whose NICs nothing is known. */
    public Member(int rank, int size, InetAddress address, String secret) {
      this(rank, size, address, secret, List.of(), 0, Ports.ANY);
    }

    @Override
    public String toString() {
      return "rank " + rank + " of " + size + " at " + address;
    }
  }
}
