package io.jccl.runtime.transport.shm;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.transport.socket.Message;
import io.jccl.spi.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Links between the ranks of a node. Each rank owns one file, with a lane from each of the others.
 * All ranks make theirs, exchange {@link #address}es, {@link #attach}, and then {@link #seal}.
 */
public final class ShmTransport implements Transport {
  private final List<Integer> members;
  private final int rank;
  private final int laneBytes;
  private final SharedFile file;
  private final Arena peerFiles = Arena.ofShared();
  private final Map<Integer, ShmLink> links = new HashMap<>();

  /** Makes this rank's file, for a node of the given ranks, with lanes of about a total size. */
  public ShmTransport(List<Integer> members, int rank, int totalBytes) throws IOException {
    this.members = List.copyOf(members);
    this.rank = rank;
    this.laneBytes = ShmQueue.bytes(members.size(), totalBytes);
    SharedDirectory.removeOrphans();
    this.file = SharedFile.create((long) laneBytes * (members.size() - 1));
  }

  /** Returns what the other members need to attach. */
  public byte[] address() {
    return new Message()
        .text(file.path().toString())
        .number(file.nonce())
        .number(ProcessHandle.current().pid())
        .number(file.descriptor())
        .toBytes();
  }

  /** Maps the other members' files, given addresses by rank. */
  public void attach(List<byte[]> addresses) throws IOException {
    for (int peer : members) {
      if (peer != rank) {
        links.put(peer, attach(peer, new Message.Reader(addresses.get(peer))));
      }
    }
  }

  /** Removes this rank's file from the directory, once all members have attached. */
  public void seal() {
    file.unlink();
  }

  @Override
  public ShmLink link(int peer) {
    return requireNonNull(links.get(peer));
  }

  /** Returns whether a peer is on this node. */
  public boolean reaches(int peer) {
    return links.containsKey(peer);
  }

  @Override
  public boolean progress() {
    return true;
  }

  /** Lets go of the buffers that peers have freed. */
  public void tidy() {
    links.values().forEach(link -> link.borrowed().dropFreed());
  }

  /** Called when a call fails, before its buffers go back to the caller. */
  public void revokeLoans() {
    links.values().forEach(ShmLink::revokeLoans);
  }

  @Override
  public void close() {
    links.values().forEach(link -> link.borrowed().close());
    peerFiles.close();
    file.close();
    // A neighbour may have been killed while a file of its own had a name.
    SharedDirectory.removeOrphans();
  }

  private ShmLink attach(int peer, Message.Reader address) throws IOException {
    Path path = Path.of(address.text());
    long nonce = address.number();
    MemorySegment theirs = SharedFile.map(path, nonce, MapMode.READ_WRITE, peerFiles);
    ShmQueue out = lane(theirs.asSlice(SharedFile.PAGE), peer, rank);
    ShmQueue in = lane(file.contents(), rank, peer);
    var borrowed = new PeerMappings(address.number());
    if (borrowed.canOpen(nonce, address.smallNumber())) {
      in.setReceiverBorrows();
    }
    return new ShmLink(peer, out, in, borrowed);
  }

  private ShmQueue lane(MemorySegment lanes, int receiver, int sender) {
    int index = members.indexOf(sender);
    int skippingOwn = index > members.indexOf(receiver) ? index - 1 : index;
    return new ShmQueue(lanes.asSlice((long) skippingOwn * laneBytes, laneBytes));
  }
}
