package io.jccl.tests.collective;

import static io.jccl.ReduceOp.MAX;
import static io.jccl.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.CallGroup;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Groups of calls, and an allToAllV with its counts in buffers, against plain calls on the host.
 */
abstract class GroupsContract {
  private final String mode;

  /** Takes a CUDA mode, or null for the host. */
  GroupsContract(String mode) {
    this.mode = mode;
  }

  /** One rank, and its stream or null. */
  record Rank(Communicator comm, DeviceStream stream) {
    Collectives calls() {
      return stream == null ? comm : comm.on(stream);
    }

    Buffer copyOf(Buffer host) {
      Buffer copy =
          stream == null ? blank(host) : comm.device().allocate(host.type(), host.count());
      copy(host, copy);
      return copy;
    }

    Buffer of(long... values) {
      return copyOf(Buffer.of(values));
    }

    void assertHolds(Buffer buffer, Buffer expected) {
      Buffer found = blank(expected);
      copy(buffer, found);
      assertThat(found.segment().mismatch(expected.segment())).isEqualTo(-1);
    }

    void finish() {
      if (stream != null) {
        stream.synchronize();
      }
    }

    void copy(Buffer from, Buffer to) {
      if (stream == null) {
        to.segment().copyFrom(from.segment());
      } else {
        stream.copy(from, to);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "aa", "aab"})
  void aGroupGivesWhatItsCallsGiveAlone(String layout) {
    run(
        layout,
        rank -> {
          for (int calls : mode == null ? new int[] {1, 7, 90, 90} : new int[] {2, 70}) {
            var random = new Random(calls + layout.length());
            CallGroup group = rank.calls().callGroup();
            List<Runnable> checks = new ArrayList<>();
            IntStream.range(0, calls).forEach(_ -> checks.add(addAny(rank, group, random)));
            group.run();
            checks.forEach(Runnable::run);
          }
        });
  }

  @Test
  void aBadCallRefusesItsWholeGroup() {
    run(
        "aa",
        rank -> {
          Buffer a = rank.of(1, 2);
          Buffer b = rank.of(3, 4);
          assertThatIllegalArgumentException()
              .isThrownBy(rank.calls().callGroup().allReduce(a, SUM).broadcast(b, 2)::run)
              .withMessageContainingAll("call 1, broadcast", "the root is 2");
          assertThatIllegalArgumentException()
              .isThrownBy(rank.calls().callGroup().allReduce(a, b, SUM).allToAll(b, a)::run)
              .withMessageContaining("overlaps one of call 0");
          CallGroup group = rank.calls().callGroup().allReduce(a, SUM).allReduce(b, MAX);
          group.run();
          group.run();
          rank.assertHolds(a, Buffer.of(new long[] {4, 8}));
        });
  }

  /** On the host, both groups travel as one allreduce of three elements. */
  @Test
  void groupsThatDifferAreAMismatch() {
    run(
        "aa",
        rank -> {
          Buffer data = rank.of(1, 2, 3);
          int split = 1 + rank.comm.rank();
          CallGroup group =
              rank.calls()
                  .callGroup()
                  .allReduce(data.slice(0, split), SUM)
                  .allReduce(data.slice(split, 3 - split), SUM);
          assertThatThrownBy(
                  () -> {
                    group.run();
                    rank.finish();
                  })
              .isInstanceOf(MismatchException.class)
              .hasMessageContainingAll("a group of 2 calls", "must group the same calls");
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "aaa", "aab"})
  void countsInBuffersGiveWhatCountsInArraysGive(String layout) {
    run(
        layout,
        rank -> {
          for (int most : new int[] {1, 5, 40_000}) {
            int size = layout.length();
            int own = rank.comm.rank();
            long[] all = new Random(most).longs((long) size * size, 0, most).toArray();
            long[] sent = IntStream.range(0, size).mapToLong(r -> all[own * size + r]).toArray();
            long[] received =
                IntStream.range(0, size).mapToLong(r -> all[r * size + own]).toArray();
            long[] reversed = LongStream.range(0, size).map(r -> (size - 1 - r) * most).toArray();
            Buffer in = numbers(DataType.INT16, size * most, own);
            Buffer expected = blank(in);
            Buffer out = rank.copyOf(expected);

            rank.comm.allToAllV(in, sent, expected, received);
            rank.calls().allToAllV(rank.copyOf(in), rank.of(sent), out, rank.of(received));
            rank.assertHolds(out, expected);

            Buffer offsets = rank.of(reversed);
            rank.comm.allToAllV(in, sent, reversed, expected, received, reversed);
            rank.calls()
                .allToAllV(
                    rank.copyOf(in), rank.of(sent), offsets, out, rank.of(received), offsets);
            rank.assertHolds(out, expected);
          }
          Buffer four = rank.of(1, 2, 3, 4);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> rank.calls().allToAllV(four, four, rank.of(0), four))
              .withMessageContaining("must be " + layout.length() + " x INT64");
        });
  }

  final void run(String layout, Consumer<Rank> action) {
    try (ThreadJob job =
        mode == null
            ? ThreadJob.of(layout)
            : ThreadJob.of(layout, config -> config.cudaMode(mode).bufferMegabytes(1))) {
      job.run(
          comm -> action.accept(new Rank(comm, mode == null ? null : comm.device().newStream())));
    }
  }

  /** Adds a random call, makes it alone on the host, and returns what compares the two. */
  private static Runnable addAny(Rank rank, CallGroup group, Random random) {
    Communicator comm = rank.comm;
    int size = comm.size();
    int count = random.nextInt(8) == 0 ? random.nextInt(3000) : random.nextInt(5);
    int root = random.nextInt(size);
    DataType type = random.nextInt(4) == 0 ? DataType.INT16 : DataType.INT64;
    ReduceOp op = random.nextBoolean() ? SUM : MAX;
    long[] counts = LongStream.generate(() -> count).limit(size).toArray();
    Buffer whole = numbers(type, size * count, random.nextInt() + comm.rank());
    Buffer result = numbers(type, size * count, random.nextInt() - comm.rank());
    Buffer all = rank.copyOf(whole);
    Buffer out = rank.copyOf(result);
    Buffer part = whole.slice(0, count);
    Buffer own = result.slice(0, count);
    int kind = random.nextInt(11);
    switch (kind) {
      case 0 -> group.allReduce(out, op);
      case 1 -> group.allReduce(all, out, op);
      case 2 -> group.reduce(all, out, op, root);
      case 3 -> group.broadcast(out, root);
      case 4 -> group.allGather(all.slice(0, count), out);
      case 5 -> group.allGatherV(all.slice(0, count), out, counts);
      case 6 -> group.reduceScatter(all, out.slice(0, count), op);
      case 7 -> group.gather(all.slice(0, count), out, root);
      case 8 -> group.scatter(all, out.slice(0, count), root);
      case 9 -> group.allToAll(all, out);
      default -> group.allToAllV(all, counts, out, counts);
    }
    switch (kind) {
      case 0 -> comm.allReduce(result, op);
      case 1 -> comm.allReduce(whole, result, op);
      case 2 -> comm.reduce(whole, result, op, root);
      case 3 -> comm.broadcast(result, root);
      case 4, 5 -> comm.allGather(part, result);
      case 6 -> comm.reduceScatter(whole, own, op);
      case 7 -> comm.gather(part, result, root);
      case 8 -> comm.scatter(whole, own, root);
      default -> comm.allToAll(whole, result);
    }
    return () -> rank.assertHolds(out, result);
  }

  private static Buffer numbers(DataType type, int count, long seed) {
    byte[] bytes = new byte[count * type.byteSize()];
    new Random(seed).nextBytes(bytes);
    return Buffer.of(MemorySegment.ofArray(bytes), type);
  }

  private static Buffer blank(Buffer like) {
    byte[] bytes = new byte[(int) like.count() * like.type().byteSize()];
    return Buffer.of(MemorySegment.ofArray(bytes), like.type());
  }
}
