package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.spi.CollectiveCheck;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Collective calls on values whose size no other rank knows. They take their turn among the
 * communicator's calls. What one rank receives in a call must be under 2 GiB.
 *
 * <p>If a codec or an operator throws on any rank, all ranks throw and can go on: an {@link
 * IllegalArgumentException} if that is what it threw, and else a {@link JcclException}.
 *
 * @param <T> the type of the values
 */
public final class Values<T> {
  private static final int EVERYONE = -1;
  private static final int MOST_BYTES = Integer.MAX_VALUE - 8;

  private final Communicator comm;
  private final Codec<T> codec;

  private Values(Communicator comm, Codec<T> codec) {
    this.comm = comm;
    this.codec = codec;
  }

  /** Returns the calls for a type. It holds nothing, and does not communicate. */
  public static <T> Values<T> of(Communicator comm, Codec<T> codec) {
    return new Values<>(comm, codec);
  }

  /** Gives every rank a copy of the root's value. Other ranks' is ignored. */
  public T broadcast(@Nullable T value, int root) {
    byte[] own = onAll("broadcast", () -> comm.rank() == known(root) ? encode(value) : new byte[0]);
    int[] length = {own.length};
    comm.broadcast(Buffer.of(length), root);
    byte[] bytes = comm.rank() == root ? own : new byte[length[0]];
    comm.broadcast(Buffer.of(bytes), root);
    return onAll("broadcast", () -> decode(bytes, 0, bytes.length));
  }

  /** Gives every rank all values, in rank order. */
  public List<T> allGather(T value) {
    return collect("allGather", onAll("allGather", () -> encode(value)), EVERYONE);
  }

  /** Gives the root all values in rank order, and the others an empty list. */
  public List<T> gather(T value, int root) {
    return gather("gather", value, root);
  }

  /** Gives the root the values folded from the left in rank order, and the others nothing. */
  public Optional<T> reduce(T value, BinaryOperator<T> op, int root) {
    List<T> all = gather("reduce", value, root);
    return onAll("reduce", () -> all.stream().reduce(op));
  }

  /** Gives every rank what {@link #reduce} gives rank 0. */
  public T allReduce(T value, BinaryOperator<T> op) {
    return broadcast(reduce(value, op, 0).orElse(null), 0);
  }

  private List<T> gather(String call, T value, int root) {
    byte[] own =
        onAll(
            call,
            () -> {
              var _ = known(root);
              return encode(value);
            });
    return collect(call, own, root);
  }

  private List<T> collect(String call, byte[] own, int root) {
    long[] counts = new long[comm.size()];
    comm.allGather(Buffer.of(new long[] {own.length}), Buffer.of(counts));
    long total = Arrays.stream(counts).sum();
    require(
        total <= MOST_BYTES, "%s: the values take %s bytes, and 2 GiB is the limit.", call, total);
    boolean receives = root == EVERYONE || root == comm.rank();
    byte[] all = new byte[receives ? (int) total : 0];
    if (root == EVERYONE) {
      comm.allGatherV(Buffer.of(own), Buffer.of(all), counts);
    } else {
      comm.gatherV(Buffer.of(own), Buffer.of(all), counts, root);
    }
    return onAll(call, () -> receives ? decodeAll(all, counts) : List.of());
  }

  private <R> R onAll(String call, CollectiveCheck.Step<R> step) {
    return CollectiveCheck.locally(comm, call, step);
  }

  private int known(int root) {
    require(root >= 0 && root < comm.size(), "there is no rank %s.", root);
    return root;
  }

  private byte[] encode(@Nullable T value) throws IOException {
    require(value != null, "the value is null.");
    var bytes = new ByteArrayOutputStream();
    codec.write(Objects.requireNonNull(value), new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  private List<T> decodeAll(byte[] all, long[] counts) throws IOException {
    List<T> values = new ArrayList<>();
    int offset = 0;
    for (long count : counts) {
      values.add(decode(all, offset, (int) count));
      offset += (int) count;
    }
    return List.copyOf(values);
  }

  private T decode(byte[] bytes, int offset, int length) throws IOException {
    var in = new ByteArrayInputStream(bytes, offset, length);
    T value = codec.read(new DataInputStream(in));
    require(in.available() == 0, "the codec left %s of %s bytes unread.", in.available(), length);
    return value;
  }
}
