package io.jccl.ucx;

import io.jccl.JcclException;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.spi.OneSided;
import io.jccl.spi.Transfer;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.Peer.Kind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tagged messages, puts and gets between ranges of device memory, each registered once. */
final class UcxDeviceNetwork implements DeviceNetwork {
  private final int rank;
  private final Context context;
  private final Region region;
  private final byte[] key;
  private final Worker worker;
  private final RemoteMemory remoteMemory;
  private final Map<Integer, Peer> peers = new HashMap<>();
  private final Map<Integer, OneSided.Target> targets = new HashMap<>();
  private final Set<Message> pending = new HashSet<>();
  private List<byte[]> addresses = List.of();

  UcxDeviceNetwork(
      Member member, Range range, Devices devices, boolean gpuDirectOnly, Version version) {
    if (gpuDirectOnly && devices.rdmaPorts().isEmpty()) {
      throw new JcclException("there is no active RDMA port for GPUDirect.");
    }
    this.rank = member.rank();
    this.context =
        new Context(
            Tuning.within(
                member.ports(),
                Tuning.ofGpu(devices, gpuDirectOnly, version, System.getenv()),
                version),
            member.size(),
            true);
    try {
      this.region = context.adoptCudaMemory(range.address(), range.bytes());
      this.key = RemoteMemory.keyOf(context, region.registration(), range.address());
      if (gpuDirectOnly && !RemoteMemory.grantsAccess(key)) {
        throw new JcclException(
            "no NIC can register the GPU's memory. GPUDirect needs nvidia-peermem or DMA-BUF.");
      }
      this.worker = new Worker(context);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
    this.remoteMemory = new RemoteMemory(context, this::peer, region);
  }

  @Override
  public byte[] address() {
    byte[] own = worker.address();
    ByteBuffer both = ByteBuffer.allocate(Integer.BYTES + own.length + key.length);
    return both.putInt(own.length).put(own).put(key).array();
  }

  @Override
  public void introduce(List<byte[]> all) {
    addresses = all;
  }

  @Override
  public Transfer send(int to, long offset, int bytes) {
    return track(new Message(peer(to), false, peer(to).send(Kind.FRAME, region, offset, bytes)));
  }

  @Override
  public Transfer receive(int from, long offset, int bytes) {
    Peer peer = peer(from);
    return track(new Message(peer, true, peer.receive(Kind.FRAME, region, offset, bytes)));
  }

  @Override
  public OneSided.Target target(int peer) {
    return targets.computeIfAbsent(peer, _ -> remoteMemory.attach(peer, part(peer, false)));
  }

  @Override
  public void progress() {
    worker.progress();
  }

  @Override
  public void close() {
    remoteMemory.abandon();
    worker.disconnect();
    pending.forEach(Message::giveUp);
    targets.values().forEach(OneSided.Target::close);
    worker.destroy();
    context.close();
  }

  /** Returns a peer's worker address, or else its key. */
  private byte[] part(int peer, boolean first) {
    byte[] both = addresses.get(peer);
    int border = Integer.BYTES + ByteBuffer.wrap(both).getInt();
    return Arrays.copyOfRange(both, first ? Integer.BYTES : border, first ? border : both.length);
  }

  private Message track(Message message) {
    pending.add(message);
    return message;
  }

  private Peer peer(int other) {
    return peers.computeIfAbsent(other, _ -> new Peer(worker, rank, other, part(other, true)));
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
