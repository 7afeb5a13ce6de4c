package io.jccl.cuda.interpreter;

import static io.jccl.algorithms.schedule.Stage.SLOTS;
import static io.jccl.cuda.interpreter.FifoLayout.FIRST_MESSAGE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Link;
import io.jccl.spi.OneSided;
import io.jccl.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Carries all channels' FIFOs to and from one rank of another node, on one link. A slot is free
 * only once the peer's kernel has freed its twin. So a frame always has a slot to go to, no channel
 * holds up another, and the FIFO has the same bound as one inside a node.
 */
final class ProxyConnection {
  // A frame starts with a channel, a kind, and a number: an offset in the slot, or a freed count.
  private static final int CHANNEL = 0;
  private static final int KIND = 4;
  private static final int NUMBER = 8;
  private static final int PREFIX_BYTES = 16;

  // The bits of a kind. Without FREES it has data, of which the LAST frame may have none.
  private static final int SMALL = 1;
  private static final int LAST = 2;
  private static final int FREES = 4;

  private final ProxyFifos fifos;
  private final int peer;
  private final Link link;
  private final Channel[] channels;

  ProxyConnection(ProxyFifos fifos, int peer) {
    this.fifos = fifos;
    this.peer = peer;
    this.link = fifos.network().link(peer);
    this.channels =
        IntStream.range(0, fifos.layout().allChannels())
            .mapToObj(Channel::new)
            .toArray(Channel[]::new);
  }

  int peer() {
    return peer;
  }

  /** Does what can be done at once, and returns whether that was anything. */
  boolean advance() {
    boolean moved = false;
    for (Channel channel : channels) {
      moved |= channel.reportFreed();
      moved |= channel.forward();
    }
    for (int frames = 0; frames < channels.length && receive(); frames++) {
      moved = true;
    }
    return moved;
  }

  private boolean receive() {
    long at = link.peek();
    if (at == Link.NOT_READY) {
      return false;
    }
    MemorySegment inbox = link.inbox();
    Channel channel = channels[inbox.get(JAVA_INT_UNALIGNED, at + CHANNEL)];
    int kind = inbox.get(JAVA_INT_UNALIGNED, at + KIND);
    long number = inbox.get(JAVA_LONG_UNALIGNED, at + NUMBER);
    if (kind == FREES) {
      channel.out.setFreed(number);
    } else {
      boolean isSmall = (kind & SMALL) != 0;
      long to = channel.in.slotOffset(channel.delivered, isSmall) + number;
      MemorySegment.copy(
          inbox, at + PREFIX_BYTES, channel.in.slots(isSmall), to, link.length() - PREFIX_BYTES);
      if ((kind & LAST) != 0) {
        channel.in.setHeader(channel.delivered++, link.fingerprint());
      }
    }
    link.release();
    return true;
  }

  private final class Channel {
    private final int index;
    private final ProxyEnd out;
    private final ProxyEnd in;
    private final long ownSlots;
    private final long peerSlots;
    private long forwarded = FIRST_MESSAGE;
    private long delivered = FIRST_MESSAGE;
    private long reported = FIRST_MESSAGE;

    // How far the message that is being forwarded has come.
    private int bytesSent;
    private @Nullable Transfer put;
    private @Nullable Transfer flush;
    private @Nullable Transfer read;

    Channel(int index) {
      this.index = index;
      this.out = new ProxyEnd(fifos, fifos.end(peer, true, index));
      this.in = new ProxyEnd(fifos, fifos.end(peer, false, index));
      this.ownSlots = fifos.rangeOffset(fifos.rank(), peer, true, index);
      this.peerSlots = fifos.rangeOffset(peer, fifos.rank(), false, index);
    }

    boolean reportFreed() {
      long freed = in.freed();
      if (freed == reported || claim(FREES, freed, 0) == Link.NOT_READY) {
        return false;
      }
      link.commit(0);
      reported = freed;
      return true;
    }

    boolean forward() {
      if (!out.hasHeader(forwarded)) {
        return false;
      }
      boolean isSmall = out.isSmall(forwarded);
      int left = out.length(forwarded) - bytesSent;
      DeviceNetwork gpuDirect = fifos.gpuDirect();
      if (gpuDirect != null && !isSmall) {
        if (left > 0 && !hasArrived(gpuDirect, left)) {
          return false;
        }
        left = 0;
      }
      int bytes = Math.min(left, link.maxPayload() - PREFIX_BYTES);
      long at = claim((isSmall ? SMALL : 0) | (bytes == left ? LAST : 0), bytesSent, bytes);
      if (at == Link.NOT_READY) {
        return false;
      }
      long from = out.slotOffset(forwarded, isSmall) + bytesSent;
      MemorySegment.copy(out.slots(isSmall), from, link.outbox(), at + PREFIX_BYTES, bytes);
      link.commit(out.fingerprint(forwarded));
      bytesSent += bytes;
      if (bytes == left) {
        forwarded++;
        bytesSent = 0;
        put = null;
        flush = null;
        read = null;
      }
      return true;
    }

    /** Puts the slot into the peer's GPU, and returns whether its header may now follow. */
    private boolean hasArrived(DeviceNetwork gpuDirect, int bytes) {
      OneSided.Target target = gpuDirect.target(peer);
      long slot = forwarded % SLOTS * fifos.layout().slotBytes();
      if (put == null || flush == null) {
        put = target.put(ownSlots + slot, peerSlots + slot, bytes);
        flush = target.flush();
      }
      if (!put.isDone() || !flush.isDone()) {
        return false;
      }
      if (read == null && fifos.needsFlushingRead(peer)) {
        read = target.get(0, peerSlots + slot, Long.BYTES);
      }
      return read == null || read.isDone();
    }

    private long claim(int kind, long number, int bytes) {
      long at = link.claim(PREFIX_BYTES + bytes);
      if (at != Link.NOT_READY) {
        link.outbox().set(JAVA_INT_UNALIGNED, at + CHANNEL, index);
        link.outbox().set(JAVA_INT_UNALIGNED, at + KIND, kind);
        link.outbox().set(JAVA_LONG_UNALIGNED, at + NUMBER, number);
      }
      return at;
    }
  }
}
