package io.jccl.ucx;

import static io.jccl.ucx.Calls.check;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.spi.OneSided;
import io.jccl.spi.Transfer;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.generated.Ucp;
import io.jccl.ucx.generated.ucp_request_param_t;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** UCX's own put and get. A key is the memory's address, followed by UCX's packed key. */
@SuppressWarnings("restricted")
final class RemoteMemory implements OneSided {
  private static final int STAGE_BYTES = 1 << 20;

  private final Context context;
  private final IntFunction<Peer> peers;
  private final MemorySegment noOptions = ucp_request_param_t.allocate(Arena.ofAuto());
  private final Set<Pending> pending = new HashSet<>();
  private @Nullable Region stage;

  /** With a null stage, it allocates one on first use. */
  RemoteMemory(Context context, IntFunction<Peer> peers, @Nullable Region stage) {
    this.stage = stage;
    this.context = context;
    this.peers = peers;
  }

  @Override
  public MemorySegment stage() {
    return region().segment();
  }

  @Override
  public Exposure expose(MemorySegment memory) {
    MemorySegment registration =
        context.register(memory, memory.byteSize(), Ucp.UCS_MEMORY_TYPE_HOST());
    return new Exposed(context, registration, keyOf(context, registration, memory.address()));
  }

  /**
   * Returns whether any transport can reach the memory by itself. UCX packs a mask of memory
   * domains, a memory type, and then a length and a key for each domain; only a NIC's is not empty.
   */
  static boolean grantsAccess(byte[] key) {
    ByteBuffer packed = ByteBuffer.wrap(key).position(Long.BYTES);
    int domains = Long.bitCount(packed.getLong());
    int first = packed.position() + 1;
    return IntStream.range(first, first + domains).anyMatch(length -> key[length] != 0);
  }

  static byte[] keyOf(Context context, MemorySegment registration, long address) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(ADDRESS);
      MemorySegment length = arena.allocate(JAVA_LONG);
      check(Ucp.ucp_rkey_pack(context.handle(), registration, result, length), "pack a key");
      MemorySegment packed = result.get(ADDRESS, 0).reinterpret(length.get(JAVA_LONG, 0));
      ByteBuffer key = ByteBuffer.allocate(Long.BYTES + (int) packed.byteSize());
      key.putLong(address).put(packed.toArray(JAVA_BYTE));
      Ucp.ucp_rkey_buffer_release(packed);
      return key.array();
    }
  }

  @Override
  public Target attach(int rank, byte[] key) {
    Peer peer = peers.apply(rank);
    long endpoint = peer.connect();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(ADDRESS);
      MemorySegment packed = arena.allocateFrom(JAVA_BYTE, key).asSlice(Long.BYTES);
      long status =
          endpoint < 0
              ? endpoint
              : Ucp.ucp_ep_rkey_unpack(MemorySegment.ofAddress(endpoint), packed, result);
      if (status < 0) {
        throw peer.broken(status);
      }
      return new Attached(peer, ByteBuffer.wrap(key).getLong(), result.get(ADDRESS, 0));
    }
  }

  /** Leaves the transfers under way for UCX to end. */
  void abandon() {
    pending.forEach(transfer -> Calls.abandon(transfer.request));
    pending.clear();
  }

  private Region region() {
    if (stage == null) {
      stage = context.allocate(STAGE_BYTES);
    }
    return stage;
  }

  private record Exposed(Context context, MemorySegment registration, byte[] key)
      implements Exposure {
    @Override
    public void close() {
      context.unregister(registration);
    }
  }

  private final class Attached implements Target {
    private final Peer peer;
    private final MemorySegment endpoint;
    private final long address;
    private final MemorySegment key;

    Attached(Peer peer, long address, MemorySegment key) {
      this.peer = peer;
      this.endpoint = MemorySegment.ofAddress(peer.connect());
      this.address = address;
      this.key = key;
    }

    @Override
    public Transfer put(long stageOffset, long offset, int bytes) {
      MemorySegment from = stage().asSlice(stageOffset);
      return new Pending(
          peer, Ucp.ucp_put_nbx(endpoint, from, bytes, address + offset, key, options()));
    }

    @Override
    public Transfer get(long stageOffset, long offset, int bytes) {
      MemorySegment to = stage().asSlice(stageOffset);
      return new Pending(
          peer, Ucp.ucp_get_nbx(endpoint, to, bytes, address + offset, key, options()));
    }

    @Override
    public Transfer flush() {
      return new Pending(peer, Ucp.ucp_ep_flush_nbx(endpoint, noOptions));
    }

    @Override
    public void close() {
      Ucp.ucp_rkey_destroy(key);
    }

    private MemorySegment options() {
      return MemorySegment.ofAddress(region().options());
    }
  }

  private final class Pending implements Transfer {
    private final Peer peer;
    private long request;

    Pending(Peer peer, MemorySegment request) {
      this.peer = peer;
      this.request = request.address();
      if (Calls.isPending(this.request)) {
        pending.add(this);
      }
    }

    @Override
    public boolean isDone() {
      request = Calls.poll(request);
      if (Calls.isPending(request)) {
        return false;
      }
      pending.remove(this);
      if (request < 0) {
        throw peer.broken(request);
      }
      return true;
    }
  }
}
