package io.jccl.ucx;

import io.jccl.spi.DeviceNetwork.Range;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.spi.Transfer;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.Peer.Kind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tagged messages from and into a range of device memory, through one UCX context. */
final class DevicePath implements AutoCloseable {
  private final int rank;
  private final Context context;
  private final Region region;
  private final Worker worker;
  private final Map<Integer, Peer> peers = new HashMap<>();
  private final Set<Message> pending = new HashSet<>();
  private List<byte[]> addresses = List.of();

  DevicePath(Member member, Range range, Map<String, String> settings) {
    this.rank = member.rank();
    this.context = new Context(settings, member.size());
    try {
      this.region = context.adoptCudaMemory(range.address(), range.bytes());
      this.worker = new Worker(context);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
  }

  byte[] address() {
    return worker.address();
  }

  void introduce(List<byte[]> all) {
    addresses = all;
  }

  Transfer send(int to, long offset, int bytes) {
    return track(new Message(peer(to), false, peer(to).send(Kind.FRAME, region, offset, bytes)));
  }

  Transfer receive(int from, long offset, int bytes) {
    Peer peer = peer(from);
    return track(new Message(peer, true, peer.receive(Kind.FRAME, region, offset, bytes)));
  }

  void progress() {
    worker.progress();
  }

  @Override
  public void close() {
    worker.disconnect();
    pending.forEach(Message::giveUp);
    worker.destroy();
    context.close();
  }

  private Message track(Message message) {
    pending.add(message);
    return message;
  }

  private Peer peer(int other) {
    return peers.computeIfAbsent(other, _ -> new Peer(worker, rank, other, addresses.get(other)));
  }

  private final class Message implements Transfer {
    private final Peer peer;
    private final boolean incoming;
    private long request;

    Message(Peer peer, boolean incoming, long request) {
      this.peer = peer;
      this.incoming = incoming;
      this.request = request;
    }

    @Override
    public boolean isDone() {
      request = Calls.poll(request);
      if (Calls.isPending(request)) {
        return false;
      }
      pending.remove(this);
      if (request != Calls.DONE) {
        throw peer.broken(request);
      }
      return true;
    }

    void giveUp() {
      if (incoming) {
        peer.cancel(request);
      } else {
        Calls.abandon(request);
      }
    }
  }
}
