package io.jccl.topology;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;

/**
 * What one rank knows of its own place. Ranks exchange these when they connect.
 *
 * @param node equal for ranks that share memory
 * @param pod empty if the job has no pods
 * @param numaNode the NUMA node that holds all its CPUs, or -1
 * @param gpu the index of its GPU, or -1
 * @param ringPosition orders the ranks of a node: its GPU's place on the ring, else its NUMA node
 * @param cpus the CPUs that it may run on
 * @param host equal for ranks under one kernel, even on different pretend nodes
 * @param networkNamespace equal for ranks of a host that share a loopback interface
 * @param inside its links to the other ranks of its node
 * @param network its node's NICs
 * @param nics a bit for each of those that it uses, by {@link Nic#index}; 0 for any
 */
public record Site(
    int node,
    String pod,
    int numaNode,
    int gpu,
    int ringPosition,
    CpuSet cpus,
    long host,
    long networkNamespace,
    Level inside,
    Level network,
    long nics) {
  /** Describes a rank that may use any NIC. */
  public Site(
      int node,
      String pod,
      int numaNode,
      int gpu,
      int ringPosition,
      CpuSet cpus,
      long host,
      long networkNamespace,
      Level inside,
      Level network) {
    this(node, pod, numaNode, gpu, ringPosition, cpus, host, networkNamespace, inside, network, 0);
  }

  /** Returns the site of the calling process, using host memory. */
  public static Site of(Hardware hardware, int node, String pod) {
    return of(
        hardware,
        node,
        pod,
        ThisProcess.cpus(),
        ThisProcess.host(),
        ThisProcess.networkNamespace());
  }

  static Site of(Hardware hardware, int node, String pod, CpuSet cpus, long host, long namespace) {
    int numaNode = numaNodeOf(hardware, cpus);
    boolean local = numaNode >= 0 || hardware.numaNodes().size() == 1;
    Level inside = Level.of(local ? LinkClass.SHARED_MEMORY : LinkClass.CROSS_NUMA);
    return new Site(
        node, pod, numaNode, -1, numaNode, cpus, host, namespace, inside, hardware.network());
  }

  private static int numaNodeOf(Hardware hardware, CpuSet cpus) {
    CpuSet known = CpuSet.NONE;
    for (NumaNode numaNode : hardware.numaNodes()) {
      known = known.union(numaNode.cpus());
    }
    // The affinity mask may hold CPUs that a file does not mention.
    CpuSet placed = cpus.intersection(known);
    for (NumaNode numaNode : hardware.numaNodes()) {
      if (hardware.numaNodes().size() == 1
          || (placed.count() > 0 && numaNode.cpus().containsAll(placed))) {
        return numaNode.id();
      }
    }
    return -1;
  }

  /** Returns this site working on a GPU, placed on the ring through all the node's GPUs. */
  public Site onGpu(Hardware hardware, int index) {
    if (index < 0 || index >= hardware.gpus().size()) {
      throw new IllegalArgumentException(
          "There is no GPU %s: %s has %s."
              .formatted(index, hardware.source(), hardware.gpus().size()));
    }
    GpuRing ring = new GpuRing(hardware, hardware.gpus().size());
    int position = ring.positions()[index];
    return new Site(
        node, pod, numaNode, index, position, cpus, host, networkNamespace, ring.level(), network);
  }

  /** Returns this site working on a GPU whose data goes through PCIe, whatever links it has. */
  public Site onPcie(int index) {
    Level pcie = Level.of(LinkClass.PCIE);
    return new Site(
        node, pod, numaNode, index, ringPosition, cpus, host, networkNamespace, pcie, network);
  }

  /** Returns this site using only some NICs. */
  public Site using(List<Nic> own) {
    long bits = 0;
    for (Nic nic : own) {
      bits |= 1L << nic.index();
    }
    return new Site(
        node,
        pod,
        numaNode,
        gpu,
        ringPosition,
        cpus,
        host,
        networkNamespace,
        inside,
        network,
        bits);
  }

  /** Returns the number of CPUs that this rank may run on. */
  public int cores() {
    return cpus.count();
  }

  /** Returns the bytes that {@link #decode} reads; about 80 on a small machine. */
  public byte[] encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeInt(node);
      out.writeUTF(pod);
      out.writeInt(numaNode);
      out.writeInt(gpu);
      out.writeInt(ringPosition);
      byte[] mask = cpus.toBytes();
      out.writeShort(mask.length);
      out.write(mask);
      out.writeLong(host);
      out.writeLong(networkNamespace);
      write(out, inside);
      write(out, network);
      out.writeLong(nics);
    } catch (IOException e) {
      throw new IllegalArgumentException("JCCL_POD_ID is longer than 65,535 bytes.", e);
    }
    return bytes.toByteArray();
  }

  /**
   * Reads what {@link #encode} wrote.
   *
   * @throws IllegalArgumentException if the bytes are anything else
   */
  public static Site decode(byte[] bytes) {
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
      Site site =
          new Site(
              in.readInt(),
              in.readUTF(),
              in.readInt(),
              in.readInt(),
              in.readInt(),
              CpuSet.fromBytes(in.readNBytes(in.readUnsignedShort())),
              in.readLong(),
              in.readLong(),
              readLevel(in),
              readLevel(in),
              in.readLong());
      if (in.available() > 0) {
        throw new IOException("Bytes are left over.");
      }
      return site;
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "These " + bytes.length + " bytes do not describe a rank's site.", e);
    }
  }

  private static void write(DataOutputStream out, Level level) throws IOException {
    out.writeByte(level.link().ordinal());
    out.writeDouble(level.bytesPerSecond());
    out.writeBoolean(level.linkPerPair());
    out.writeInt(level.ports());
  }

  private static Level readLevel(DataInputStream in) throws IOException {
    int link = in.readUnsignedByte();
    if (link >= LinkClass.values().length) {
      throw new IOException("There is no link class " + link + ".");
    }
    return new Level(LinkClass.values()[link], in.readDouble(), in.readBoolean(), in.readInt());
  }
}
