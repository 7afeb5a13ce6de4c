package io.jccl.runtime.transport;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.jccl.runtime.transport.socket.Message;
import io.jccl.spi.Link;
import io.jccl.spi.Network;
import io.jccl.spi.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The links of one channel to ranks of other nodes. A link's first few small frames go over the
 * control connection, so a communicator that is seldom used opens nothing. Beyond those, the two
 * ends swap addresses there, and go on over a network that is the channel's own.
 */
public final class NetworkChannel implements Transport {
  private static final int CONTROL_FRAMES = 16;

  // The kinds of message. An address follows its sender's last frame.
  private static final int FRAME = 0;
  private static final int ADDRESS = 1;

  private final Supplier<Network> opener;
  private final int maxPayload;
  private final ObjIntConsumer<byte[]> control;
  private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();
  private final Map<Integer, LazyLink> links = new HashMap<>();
  private @Nullable Network network;

  private record Arrival(int peer, byte[] message) {}

  private record Frame(long fingerprint, byte[] payload) {}

  /** Takes a way to send a message to a peer's {@link #receive}, in order. */
  public NetworkChannel(Supplier<Network> opener, int maxPayload, ObjIntConsumer<byte[]> control) {
    this.opener = opener;
    this.maxPayload = maxPayload;
    this.control = control;
  }

  /** Any thread may call this. */
  public void receive(int peer, byte[] message) {
    arrivals.add(new Arrival(peer, message));
  }

  /** Returns the channel's own network, and opens it if need be. */
  public Network network() {
    if (network == null) {
      network = opener.get();
    }
    return network;
  }

  /** Works toward reaching a peer over that network, and returns whether it has been introduced. */
  public boolean connect(int peer) {
    return lazyLink(peer).connect() != null;
  }

  @Override
  public Link link(int peer) {
    return lazyLink(peer);
  }

  /** Does {@link Network#forget}. */
  public void forget(int peer) {
    LazyLink link = lazyLink(peer);
    link.isForgotten = true;
    if (link.direct != null) {
      network().forget(peer);
    }
  }

  @Override
  public boolean progress() {
    readArrivals();
    return network == null || network.progress();
  }

  @Override
  public boolean flush() {
    return network == null || network.flush();
  }

  @Override
  public boolean takeActivity() {
    return network != null && network.takeActivity();
  }

  @Override
  public void revokeZeroCopy() {
    if (network != null) {
      network.revokeZeroCopy();
    }
  }

  @Override
  public void close() {
    if (network != null) {
      network.close();
    }
  }

  private LazyLink lazyLink(int peer) {
    return links.computeIfAbsent(peer, LazyLink::new);
  }

  private void readArrivals() {
    for (Arrival arrival = arrivals.poll(); arrival != null; arrival = arrivals.poll()) {
      lazyLink(arrival.peer).accept(new Message.Reader(arrival.message));
    }
  }

  private final class LazyLink implements Link {
    private final int peer;
    private final Deque<Frame> frames = new ArrayDeque<>();
    private MemorySegment scratch = MemorySegment.NULL;
    private @Nullable Link direct;

    /** The same, once the frames that came before the peer's address have been released. */
    private @Nullable Link source;

    private int framesSent;
    private int claimed;
    private boolean hasSentAddress;
    private boolean isForgotten;

    LazyLink(int peer) {
      this.peer = peer;
    }

    @Override
    public int maxPayload() {
      return maxPayload;
    }

    @Override
    public long claim(int bytes) {
      if (direct != null) {
        return direct.claim(bytes);
      }
      if (hasSentAddress || bytes > SMALL_FRAME || framesSent == CONTROL_FRAMES) {
        Link connected = connect();
        return connected == null ? NOT_READY : connected.claim(bytes);
      }
      claimed = bytes;
      return SMALL_FRAME;
    }

    @Override
    public MemorySegment outbox() {
      return direct != null ? direct.outbox() : scratch();
    }

    @Override
    public void commit(long fingerprint) {
      if (direct != null) {
        direct.commit(fingerprint);
        return;
      }
      framesSent++;
      byte[] payload = scratch().asSlice(SMALL_FRAME, claimed).toArray(JAVA_BYTE);
      control.accept(
          new Message().number(FRAME).number(fingerprint).bytes(payload).toBytes(), peer);
    }

    @Override
    public int zeroCopyBytes(MemorySegment memory, long bytes) {
      return direct == null ? 0 : direct.zeroCopyBytes(memory, bytes);
    }

    @Override
    public long sendZeroCopy(MemorySegment memory, long offset, int bytes, long fingerprint) {
      return requireNonNull(direct).sendZeroCopy(memory, offset, bytes, fingerprint);
    }

    @Override
    public boolean isReleased(long frame) {
      return requireNonNull(direct).isReleased(frame);
    }

    @Override
    public long peekInto(MemorySegment memory, long offset, long room, long fingerprint) {
      return source != null ? source.peekInto(memory, offset, room, fingerprint) : peek();
    }

    @Override
    public long peek() {
      if (source != null) {
        return source.peek();
      }
      readArrivals();
      if (frames.isEmpty()) {
        source = direct;
        return NOT_READY;
      }
      scratch().copyFrom(MemorySegment.ofArray(frames.getFirst().payload));
      return 0;
    }

    @Override
    public MemorySegment inbox() {
      return source != null ? source.inbox() : scratch();
    }

    @Override
    public boolean isDelivered() {
      return source != null && source.isDelivered();
    }

    @Override
    public int length() {
      return source != null ? source.length() : frames.getFirst().payload.length;
    }

    @Override
    public long fingerprint() {
      return source != null ? source.fingerprint() : frames.getFirst().fingerprint;
    }

    @Override
    public void release() {
      if (source != null) {
        source.release();
      } else {
        frames.removeFirst();
      }
    }

    @Nullable Link connect() {
      sendAddress();
      readArrivals();
      return direct;
    }

    void accept(Message.Reader message) {
      if (message.number() == FRAME) {
        frames.add(new Frame(message.number(), message.bytes()));
      } else if (!isForgotten) {
        sendAddress();
        network().introduce(peer, message.bytes());
        direct = network().link(peer);
      }
    }

    private void sendAddress() {
      if (!hasSentAddress) {
        control.accept(new Message().number(ADDRESS).bytes(network().address()).toBytes(), peer);
        hasSentAddress = true;
      }
    }

    /** Holds the frame peeked at, and then the one claimed. */
    private MemorySegment scratch() {
      if (scratch.byteSize() == 0) {
        scratch = Arena.ofAuto().allocate(2L * SMALL_FRAME, Long.BYTES);
      }
      return scratch;
    }
  }
}
