package io.jccl.runtime;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One call of {@link Communicator#split} or {@link Communicator#select}. */
final class Split {
  /** Enough for an IPv6 address and a port, as text. */
  private static final int ADDRESS_BYTES = 64;

  private static final long VERDICT_NANOS = 1_000_000_000;

  private final Parts parent;
  private final int rank;
  private final int size;
  private final long call;
  private CallKind kind = CallKind.SPLIT;

  Split(Parts parent) {
    this.parent = parent;
    this.rank = parent.wiring().settings().rank();
    this.size = parent.wiring().settings().size();
    this.call = parent.journal().entered() + 1;
  }

  Optional<Communicator> byColor(int color, int key) {
    return connect(color, membersOf(color, key));
  }

  Optional<Communicator> byList(int[] ranks) {
    kind = CallKind.SELECT;
    List<Integer> wanted = IntStream.of(ranks).boxed().toList();
    if (wanted.stream().distinct().filter(r -> r >= 0 && r < size).count() < ranks.length) {
      throw parent
          .issuer()
          .refuse(kind, "%s must be different ranks from 0 to %s".formatted(wanted, size - 1));
    }
    int color = wanted.contains(rank) ? wanted.getFirst() : -1;
    List<Integer> members = membersOf(color, wanted.indexOf(rank));
    // Lists that start alike have one colour, so a rank can be content while another is not.
    byte[] content = new byte[size];
    allGather(Buffer.of(new byte[] {(byte) (members.equals(wanted) ? 1 : 0)}), Buffer.of(content));
    boolean agreed = members.stream().allMatch(member -> content[member] == 1);
    Optional<Communicator> made = connect(color, agreed ? members : List.of());
    if (!agreed) {
      throw new MismatchException(
          "select: not all of the ranks %s passed that list, or another list has one of them."
              .formatted(wanted));
    }
    return made;
  }

  private Optional<Communicator> connect(int color, List<Integer> members) {
    try (Listener listener = members.indexOf(rank) == 0 ? Offspring.listen(parent) : null) {
      byte[] addresses = gatherAddresses(listener);
      if (members.isEmpty()) {
        return Optional.empty();
      }
      return Optional.of(
          new Offspring(parent, "/" + call + "." + color, members)
              .connect(addressOf(members.getFirst(), addresses), listener, this::checkParent));
    } catch (JcclException e) {
      // The new sockets can show a death before the parent knows whose it is.
      long start = System.nanoTime();
      while (e.getClass() == JcclException.class && System.nanoTime() - start < VERDICT_NANOS) {
        checkParent();
        LockSupport.parkNanos(1_000_000);
      }
      throw e;
    }
  }

  /** Returns the parent's ranks that have the colour, in their new order. */
  private List<Integer> membersOf(int color, int key) {
    int[] pairs = new int[2 * size];
    allGather(Buffer.of(new int[] {color, key}), Buffer.of(pairs));
    return IntStream.range(0, size)
        .filter(other -> color >= 0 && pairs[2 * other] == color)
        .boxed()
        .sorted(Comparator.comparingInt(other -> pairs[2 * other + 1]))
        .toList();
  }

  private byte[] gatherAddresses(@Nullable Listener listener) {
    String own = listener == null ? "" : Sockets.format(listener.address());
    byte[] all = new byte[ADDRESS_BYTES * size];
    allGather(Buffer.of(Arrays.copyOf(own.getBytes(US_ASCII), ADDRESS_BYTES)), Buffer.of(all));
    return all;
  }

  private static InetSocketAddress addressOf(int rank, byte[] addresses) {
    return Sockets.parse(
        new String(addresses, rank * ADDRESS_BYTES, ADDRESS_BYTES, US_ASCII).trim());
  }

  private void allGather(Buffer in, Buffer out) {
    parent.issuer().allGather(kind, in, out);
  }

  /** A rank that dies now would otherwise be waited for until the connect timeout. */
  private void checkParent() {
    if (!parent.supervisor().allows(call)) {
      throw parent.supervisor().exceptionFor(kind, call);
    }
  }
}
