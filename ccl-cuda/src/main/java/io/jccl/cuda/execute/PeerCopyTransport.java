package io.jccl.cuda.execute;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.Batch.Message;
import io.jccl.cuda.peer.PeerMemory;
import io.jccl.runtime.collective.host.ForeignFrameException;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.Link;
import java.lang.invoke.VarHandle;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Moves slots in device memory. A neighbour gets the slot's offset on the host's link, copies the
 * slot out of this rank's mapped pool, and says when it is through. Other ranks need a network.
 */
final class PeerCopyTransport implements SlotTransport {
  private static final VarHandle WORD = JAVA_INT.varHandle();

  private final Context context;
  private final Links links;
  private final int rank;
  private final PeerMemory pools;
  private final BitSet mapped = new BitSet();
  private final @Nullable SlotTransport network;
  private final long[] sent;
  private final long[] received;
  private final long[] acknowledged;
  private @Nullable Copier copier;
  private int copies;

  /** A stream for the copies, and the word in which it counts them. */
  private record Copier(Stream stream, PinnedMemory counter) {}

  PeerCopyTransport(
      Context context,
      Links links,
      DeviceGroup group,
      PeerMemory pools,
      @Nullable SlotTransport network) {
    this.context = context;
    this.links = links;
    this.rank = group.rank();
    this.pools = pools;
    this.network = network;
    this.sent = new long[group.size()];
    this.received = new long[group.size()];
    this.acknowledged = new long[group.size()];
    if (pools.isMapped()) {
      group.neighboursOf(rank).forEach(mapped::set);
    }
  }

  void open(Resources resources) {
    var counter = resources.add(new PinnedMemory(context, Integer.BYTES), PinnedMemory::close);
    counter.segment().fill((byte) 0);
    copier = new Copier(resources.add(Stream.create(context), Stream::close), counter);
    resources.add(copier.stream, Stream::synchronize);
  }

  @Override
  public SlotTransfer send(Message message, long fingerprint) {
    return mapped.get(message.peer())
        ? new Send(message, fingerprint)
        : requireNonNull(network).send(message, fingerprint);
  }

  @Override
  public SlotTransfer receive(Message message, long fingerprint) {
    return mapped.get(message.peer())
        ? new Receive(message, fingerprint)
        : requireNonNull(network).receive(message, fingerprint);
  }

  @Override
  public boolean progress() {
    return network == null || network.progress();
  }

  @Override
  public void tidy() {
    if (network != null) {
      network.tidy();
    }
  }

  @Override
  public boolean usesPeerAccess() {
    return pools.isMapped();
  }

  @Override
  public void finish() {
    pools.closeImports(requireNonNull(copier).stream::synchronize);
  }

  @Override
  public void awaitNeighbours() {
    pools.awaitNeighbours();
  }

  private final class Send implements SlotTransfer {
    private final Message message;
    private final long fingerprint;
    private long number;

    Send(Message message, long fingerprint) {
      this.message = message;
      this.fingerprint = fingerprint;
    }

    @Override
    public Stage advance() {
      if (number == 0) {
        Link link = links.to(message.peer());
        long at = link.claim(Long.BYTES);
        if (at == Link.NOT_READY) {
          return Stage.BLOCKED;
        }
        link.outbox().set(JAVA_LONG_UNALIGNED, at, message.offset());
        link.commit(fingerprint);
        number = ++sent[message.peer()];
      }
      return pools.pages().copiedBy(message.peer()) >= number ? Stage.DONE : Stage.POSTED;
    }
  }

  private final class Receive implements SlotTransfer {
    private final Message message;
    private final long fingerprint;
    private final Copier own = requireNonNull(copier);
    private long number;
    private int copy;

    Receive(Message message, long fingerprint) {
      this.message = message;
      this.fingerprint = fingerprint;
    }

    @Override
    public Stage advance() {
      int peer = message.peer();
      if (number == 0 && !start(peer)) {
        return Stage.BLOCKED;
      }
      if ((int) WORD.getAcquire(own.counter.segment(), 0L) - copy < 0) {
        return Stage.POSTED;
      }
      // The copies end in order, but their transfers may notice in any.
      acknowledged[peer] = Math.max(acknowledged[peer], number);
      pools.pages().setCopiedFrom(peer, acknowledged[peer]);
      return Stage.DONE;
    }

    private boolean start(int peer) {
      Link link = links.to(peer);
      long at = link.peek();
      if (at == Link.NOT_READY) {
        return false;
      }
      if (link.fingerprint() != fingerprint || link.length() != Long.BYTES) {
        throw new ForeignFrameException(peer, fingerprint, link.fingerprint());
      }
      long from = pools.addressOf(peer) + link.inbox().get(JAVA_LONG_UNALIGNED, at);
      link.release();
      number = ++received[peer];
      copy = ++copies;
      own.stream.copy(pools.addressOf(rank) + message.offset(), from, message.bytes());
      own.stream.writeValue(own.counter.deviceAddress(), copy);
      return true;
    }
  }
}
