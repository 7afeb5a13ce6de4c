package io.jccl.cuda.peer;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.transport.socket.Message;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A little shared host memory for each rank of a node, in which its neighbours say what they do
 * with its {@link PeerMemory}. It needs neither the driver nor a communicator that still works.
 */
public final class NodePages {
  private static final VarHandle WORD = JAVA_LONG.varHandle();

  // Each neighbour has a cache line.
  private static final long LINE = 64;
  private static final long MAPPED = 0;
  private static final long COPIED = 8;

  private final DeviceGroup group;
  private final List<Integer> neighbours;
  private final NodeFiles files;
  private final Map<Integer, MemorySegment> ownLines = new HashMap<>();
  private final Map<Integer, MemorySegment> theirLines = new HashMap<>();
  private final Map<Integer, Optional<ProcessHandle>> processes = new HashMap<>();

  NodePages(DeviceGroup group) {
    this.group = group;
    this.neighbours = group.neighboursOf(group.rank());
    this.files = new NodeFiles();
  }

  /** Returns how many messages a neighbour has copied out of this rank's memory. */
  public long copiedBy(int peer) {
    return (long) WORD.getAcquire(theirLines.get(peer), COPIED);
  }

  /** Tells a neighbour how many messages this rank has copied out of its memory. */
  public void setCopiedFrom(int peer, long messages) {
    WORD.setRelease(ownLines.get(peer), COPIED, messages);
  }

  /** Makes this rank's page, and returns what its neighbours {@link #attach}. */
  byte[] create() {
    if (neighbours.isEmpty()) {
      return new byte[0];
    }
    MemorySegment page = files.create(neighbours.size() * LINE);
    for (int i = 0; i < neighbours.size(); i++) {
      theirLines.put(neighbours.get(i), page.asSlice(i * LINE, LINE));
    }
    return new Message().bytes(files.address()).number(ProcessHandle.current().pid()).toBytes();
  }

  void attach(int peer, byte[] address) {
    var in = new Message.Reader(address);
    long line = group.neighboursOf(peer).indexOf(group.rank()) * LINE;
    ownLines.put(peer, files.map(in.bytes()).asSlice(line, LINE));
    processes.put(peer, ProcessHandle.of(in.number()));
  }

  void seal() {
    files.seal();
  }

  void setMapped(int peer, boolean isMapped) {
    WORD.setVolatile(ownLines.get(peer), MAPPED, isMapped ? 1L : 0L);
  }

  /** Returns whether no neighbour maps this rank's memory. One that cannot be seen may live. */
  boolean isUnmapped() {
    return theirLines.entrySet().stream()
        .filter(line -> (long) WORD.getVolatile(line.getValue(), MAPPED) != 0)
        .map(line -> processes.getOrDefault(line.getKey(), Optional.empty()))
        .noneMatch(process -> process.map(ProcessHandle::isAlive).orElse(true));
  }

  void close() {
    files.close();
  }
}
