package io.jccl.runtime.rma;

import static java.util.Objects.requireNonNull;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.Window;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.control.Failure;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.p2p.MessageView;
import io.jccl.runtime.p2p.PayloadFactory;
import io.jccl.runtime.p2p.WindowEndpoint;
import io.jccl.runtime.p2p.WindowPart;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Makes and frees one rank's windows. */
public final class Windows {
  private static final long LARGEST = 1L << 46;

  private final Supervisor supervisor;
  private final MessageView messages;
  private final Links links;
  private final CollectiveCheck check;
  private final AllGather allGather;
  private final int size;
  private final Map<WindowEndpoint, WindowMemory> open = new ConcurrentHashMap<>();
  private final Set<TicketLock> heldLocks = ConcurrentHashMap.newKeySet();
  private int made;
  private volatile boolean closed;

  /** A collective call of the library's own. */
  public interface AllGather {
    void run(CallKind kind, Buffer in, Buffer out);
  }

  /** What a rank tells the others of its part. */
  private record Offer(String type, long count, byte[] address, byte[] key) {
    static Offer decode(byte[] bytes) {
      var in = new Message.Reader(bytes);
      return new Offer(in.text(), in.number(), in.bytes(), in.bytes());
    }

    byte[] encode() {
      return new Message().text(type).number(count).bytes(address).bytes(key).toBytes();
    }
  }

  public Windows(
      Supervisor supervisor, MessageView messages, CollectiveCheck check, AllGather allGather) {
    this.supervisor = supervisor;
    this.messages = messages;
    this.links = messages.p2p().links();
    this.check = check;
    this.allGather = allGather;
    this.size = supervisor.ranks().size();
  }

  /** Does {@link io.jccl.Communicator#createWindow}. */
  public Window create(DataType type, long count) {
    requireRunning("createWindow");
    var endpoint = new WindowEndpoint(messages.p2p(), messages.timeout(), made++);
    try {
      List<MappedPart> own = new ArrayList<>();
      List<Offer> offers =
          check
              .everywhere("createWindow", () -> offer(endpoint, type, count, own).encode())
              .stream()
              .map(Offer::decode)
              .toList();
      requireOneType(offers);
      List<WindowPart> parts =
          IntStream.range(0, size)
              .mapToObj(r -> r == rank() ? own.getFirst() : reach(endpoint, r, offers.get(r), type))
              .toList();
      barrier(CallKind.WINDOW, endpoint);
      storageOf(endpoint).seal();
      long[] counts = offers.stream().mapToLong(Offer::count).toArray();
      return new WindowImpl(this, endpoint, own.getFirst(), parts, counts);
    } catch (RuntimeException e) {
      // After a failure a peer may have its window, so the memory must outlast the network.
      if (!supervisor.hasFailed()) {
        free(endpoint);
      }
      throw e;
    }
  }

  /** Tells those who wait for the locks that this rank holds that it will never release them. */
  public void abandonLocks() {
    for (TicketLock lock : heldLocks) {
      lock.abandon();
    }
  }

  /** Frees all windows, around the closing of the network that may still write to them. */
  public void closeAround(Runnable closeNetwork) {
    closed = true;
    for (WindowEndpoint endpoint : open.keySet()) {
      endpoint.close();
    }
    closeNetwork.run();
    for (WindowMemory memory : open.values()) {
      memory.close();
    }
    open.clear();
  }

  void free(WindowEndpoint endpoint) {
    endpoint.close();
    WindowMemory storage = open.remove(endpoint);
    if (storage != null) {
      storage.close();
    }
  }

  int rank() {
    return supervisor.ranks().rank();
  }

  PayloadFactory payloads() {
    return messages.payloads();
  }

  Set<TicketLock> heldLocks() {
    return heldLocks;
  }

  /** Waits until all ranks take the same step on the same window. */
  void barrier(CallKind step, WindowEndpoint endpoint) {
    int[] windows = new int[size];
    allGather.run(step, Buffer.of(new int[] {endpoint.window()}), Buffer.of(windows));
    for (int rank = 1; rank < size; rank++) {
      if (windows[rank] != windows[0]) {
        String reason =
            "%s is for window #%s on %s, but for #%s on %s. All ranks must use the same window."
                .formatted(
                    step,
                    windows[0] + 1,
                    supervisor.nameOf(0),
                    windows[rank] + 1,
                    supervisor.nameOf(rank));
        supervisor.fail(Failure.mismatch(reason));
        throw supervisor.exceptionFor(step);
      }
    }
  }

  boolean isRunning() {
    return !closed && !supervisor.hasFailed();
  }

  void requireRunning(String call) {
    if (closed) {
      throw new IllegalStateException("The communicator is closed.");
    }
    if (supervisor.hasFailed()) {
      throw supervisor.exceptionFor(call);
    }
  }

  private Offer offer(WindowEndpoint endpoint, DataType type, long count, List<MappedPart> own) {
    CollectiveCheck.require(
        count >= 0 && count <= LARGEST / type.byteSize(),
        "rank %s asks for %s x %s.",
        rank(),
        count,
        type);
    WindowMemory storage;
    try {
      long bytes = MappedPart.controlBytes(size) + count * type.byteSize();
      storage =
          new WindowMemory(
              bytes, IntStream.range(0, size).anyMatch(r -> r != rank() && links.isNear(r)));
    } catch (OutOfMemoryError e) {
      throw new JcclException("there is no memory for %s x %s.".formatted(count, type), e);
    }
    open.put(endpoint, storage);
    own.add(near(storage.memory(), type));
    boolean plain = !(type instanceof RecordType record && record.hasPadding());
    boolean exposed = plain && links.network() != null;
    MemorySegment elements = exposed ? own.getFirst().elements().segment() : MemorySegment.NULL;
    return new Offer(
        type.toString(), count, storage.address(), endpoint.open(own.getFirst(), elements));
  }

  private WindowPart reach(WindowEndpoint endpoint, int peer, Offer offer, DataType type) {
    if (!links.isNear(peer)) {
      return endpoint.partOf(peer, offer.key);
    }
    return storageOf(endpoint)
        .map(offer.address)
        .<WindowPart>map(memory -> near(memory, type))
        .orElseGet(() -> endpoint.partOf(peer, new byte[0]));
  }

  private WindowMemory storageOf(WindowEndpoint endpoint) {
    return requireNonNull(open.get(endpoint));
  }

  private MappedPart near(MemorySegment memory, DataType type) {
    return new MappedPart(memory, type, size, () -> requireRunning("an atomic operation"));
  }

  private static void requireOneType(List<Offer> offers) {
    for (int rank = 1; rank < offers.size(); rank++) {
      if (!offers.get(rank).type.equals(offers.getFirst().type)) {
        throw new MismatchException(
            "createWindow: rank 0 passed %s but rank %s passed %s. All must pass the same type."
                .formatted(offers.getFirst().type, rank, offers.get(rank).type));
      }
    }
  }
}
