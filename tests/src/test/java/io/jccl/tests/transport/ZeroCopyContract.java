package io.jccl.tests.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.algorithms.plan.Plans;
import io.jccl.spi.Link;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large native buffers, which a network takes where they lie. */
abstract class ZeroCopyContract {
  private static final int LONGS = 1_300_001;

  abstract String network();

  @Test
  void aPayloadGoesFromTheSendersMemoryStraightToTheReceivers() {
    try (Ranks ranks = new Ranks(Networks.connect(network(), 2))) {
      MemorySegment from = numbers(0, 50_000).segment();
      MemorySegment to = Arena.ofAuto().allocate(from.byteSize());
      Link out = ranks.get(0).link(1);
      Link in = ranks.get(1).link(0);
      int bytes = out.zeroCopyBytes(from, from.byteSize());
      assertThat(bytes).isEqualTo(from.byteSize());
      assertThat(out.zeroCopyBytes(MemorySegment.ofArray(new byte[bytes]), bytes)).isZero();

      // With another fingerprint, or too little room, it must leave the memory alone.
      for (long[] wanted : new long[][] {{8, bytes}, {7, bytes - 1}, {7, bytes}}) {
        long[] frame = {Link.NOT_READY};
        Waiting.until(
            "it has arrived",
            () -> {
              if (frame[0] == Link.NOT_READY) {
                frame[0] = out.sendZeroCopy(from, 0, bytes, 7);
              }
              ranks.get(0).progress();
              ranks.get(1).progress();
              return in.peekInto(to, 0, wanted[1], wanted[0]) != Link.NOT_READY;
            });
        assertThat(out.isReleased(frame[0])).isTrue();
        assertThat(in.inbox().asSlice(in.peek(), in.length()).mismatch(from)).isEqualTo(-1);
        assertThat(to.mismatch(from) < 0)
            .isEqualTo(in.isDelivered())
            .isEqualTo(wanted[0] == 7 && wanted[1] == bytes);
        in.release();
      }
    }
  }

  @Test
  void everyAlgorithmGivesTheRightSumsInPlaceOrNot() {
    int count = 200_003;
    try (ThreadJob job = ThreadJob.over(network(), 3)) {
      job.run(
          comm -> {
            for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
              Collectives forced = comm.with(Options.builder().algorithm(name).build());
              Buffer in = numbers(comm.rank(), count);
              Buffer out = comm.allocate(DataType.INT64, count);
              forced.allReduce(in, out, ReduceOp.SUM);
              forced.allReduce(in, ReduceOp.SUM);
              long[] expected = LongStream.range(0, count).map(i -> 3 * i + 3).toArray();
              assertThat(Arrays.mismatch(out.segment().toArray(JAVA_LONG), expected))
                  .as(name)
                  .isEqualTo(-1);
              assertThat(in.segment().mismatch(out.segment())).as(name).isEqualTo(-1);
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void broadcastsAndMessagesArriveInNativeMemoryOrInArrays(boolean inArrays) {
    try (ThreadJob job = ThreadJob.over(network(), 3)) {
      job.run(
          comm -> {
            for (int root = 0; root < 3; root++) {
              Buffer into = inArrays ? Buffer.of(new long[LONGS]) : numbers(-9, LONGS);
              Buffer own = numbers(comm.rank(), LONGS);
              int left = (comm.rank() + 2) % 3;
              comm.sendReceive(own, (comm.rank() + 1) % 3, into, left, 0);
              assertThat(into.segment().mismatch(numbers(left, LONGS).segment())).isEqualTo(-1);
              Buffer data = comm.rank() == root ? own : into;
              comm.broadcast(data, root);
              assertThat(data.segment().mismatch(numbers(root, LONGS).segment())).isEqualTo(-1);
            }
          });
    }
  }

  /** Each rank overwrites its buffer once its call has thrown. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterAnAbortNobodyWritesABufferOrAcceptsWhatBecameOfIt(boolean asMessages) {
    var random = new Random(5);
    MemorySegment right = numbers(0, LONGS).segment();
    for (int trial = 0; trial < 6; trial++) {
      int aborter = trial % 2;
      long delay = random.nextLong(20_000_000);
      List<MemorySegment> buffers = new CopyOnWriteArrayList<>();
      try (ThreadJob job = ThreadJob.over(network(), 2)) {
        job.run(
            comm -> {
              Buffer data = numbers(comm.rank(), LONGS);
              transfer(comm, data, asMessages);
              comm.barrier();
              if (comm.rank() == aborter) {
                CompletableFuture.delayedExecutor(delay, TimeUnit.NANOSECONDS)
                    .execute(() -> comm.abort("enough"));
              }
              assertThatThrownBy(
                      () -> {
                        do {
                          transfer(comm, data, asMessages);
                        } while (data.segment().mismatch(right) < 0);
                      })
                  .isInstanceOf(RankFailedException.class);
              buffers.add(data.segment().fill((byte) 1));
              comm.agree(true);
            });
      }
      MemorySegment ones = Arena.ofAuto().allocate(right.byteSize()).fill((byte) 1);
      assertThat(buffers).hasSize(2).allMatch(buffer -> buffer.mismatch(ones) < 0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1"})
  void theSurvivorsOfADeathInMidTransferFreeTheirBuffersAndGoOn(String victim) throws IOException {
    survive(victim, "tcp");
  }

  /** A confined buffer must be left alone by the progress thread. */
  @Test
  void aConfinedBufferWaitsForALateReceiver() {
    try (ThreadJob job = ThreadJob.over(network(), 2)) {
      job.run(
          comm -> {
            try (Arena arena = Arena.ofConfined()) {
              MemorySegment own = arena.allocate(8L * LONGS, 8);
              own.copyFrom(numbers(comm.rank(), LONGS).segment());
              for (int turn = 0; turn < 5; turn++) {
                LockSupport.parkNanos(turn % 2 == comm.rank() ? 20_000_000 : 0);
                transfer(comm, Buffer.of(own, DataType.INT64), true);
              }
              assertThat(own.mismatch(numbers(0, LONGS).segment())).isEqualTo(-1);
            }
          });
    }
  }

  @Test
  void aFrameUnderWayCountsAsActivity() {
    try (Ranks ranks = new Ranks(Networks.connect(network(), 2))) {
      Flow flow = new Flow(0, 1, _ -> ranks.maxPayload());
      ranks.transfer(1, flow);
      Waiting.until("all is still", () -> ranks.get(1).progress() && !ranks.get(1).takeActivity());
      ranks.transfer(2, flow);
      assertThat(ranks.get(1).takeActivity()).isTrue();
      assertThat(ranks.get(1).takeActivity()).isFalse();
    }
  }

  final void survive(String victim, String ucxTransports) throws IOException {
    ProcessJob job =
        new ProcessJob("1+1+1").settings("JCCL_NET=" + network() + " UCX_TLS=" + ucxTransports);

    assertThat(job.run(9, Rank.class, victim)).containsExactly("right", "right");
  }

  private static void transfer(Communicator comm, Buffer data, boolean asMessage) {
    if (!asMessage) {
      comm.broadcast(data, 0);
    } else if (comm.rank() == 0) {
      comm.send(data, 1, 0);
    } else {
      comm.receive(data, 0, 0);
    }
  }

  private static Buffer numbers(long first, int count) {
    long[] values = LongStream.range(first, first + count).toArray();
    return Buffer.of(Arena.ofAuto().allocateFrom(JAVA_LONG, values), DataType.INT64);
  }

  static final class Rank {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        try (Arena arena = Arena.ofConfined()) {
          Buffer data = Buffer.of(arena.allocate(64 << 20), DataType.INT8);
          comm.broadcast(data, 0);
          comm.barrier();
          if (comm.rank() == Integer.parseInt(args[0])) {
            CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS)
                .execute(() -> Runtime.getRuntime().halt(9));
          }
          Stream.generate(() -> data).forEach(each -> comm.broadcast(each, 0));
        } catch (RankFailedException _) {
          try (Communicator rest = comm.shrink()) {
            Buffer data = numbers(rest.rank(), LONGS);
            rest.broadcast(data, 0);
            IO.println(
                data.segment().mismatch(numbers(0, LONGS).segment()) < 0 ? "right" : "wrong");
          }
        }
      }
    }
  }
}
