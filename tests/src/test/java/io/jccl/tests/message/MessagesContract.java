package io.jccl.tests.message;

import static io.jccl.Messages.ANY_SOURCE;
import static io.jccl.Messages.ANY_TAG;
import static io.jccl.Messages.NOBODY;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Messages;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.ReceiveRequest;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.Status;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.ThreadJob.Action;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What messages do on every transport. */
abstract class MessagesContract {
  private static final int[] SIZES = {0, 1, 48, 49, 5000, 16_384, 16_385, 70_000, 700_001};

  private final String transport;

  MessagesContract(String transport) {
    this.transport = transport;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 16_384, 1 << 20})
  void messagesOfAllSizesAndMemoriesArriveInOrderAmongCollectives(int eagerLimit) {
    try (ThreadJob job = ThreadJob.over(transport, 3, config -> config.eagerLimit(eagerLimit))) {
      job.run(
          comm -> {
            List<Request> sends = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
              for (int peer = 0; peer < comm.size(); peer++) {
                sends.add(
                    comm.async().send(inAnyMemory(comm, letter(comm.rank(), i), i), peer, i % 3));
              }
            }
            int[] next = new int[comm.size()];
            for (int i = 0; i < 40 * comm.size(); i++) {
              receiveNext(comm, next);
              comm.allReduce(Buffer.of(new int[i]), ReduceOp.SUM);
            }
            Request.awaitAll(sends);
          });
    }
  }

  @Test
  void aTagPicksItsMessageFromBehindAnyNumberOfOthers() {
    run(
        2,
        comm -> {
          int[] expected = IntStream.range(0, 40_000).map(tag -> -tag).toArray();
          if (comm.rank() == 0) {
            Request.awaitAll(
                IntStream.range(0, expected.length)
                    .mapToObj(tag -> comm.async().send(Buffer.of(new int[] {-tag}), 1, tag))
                    .toList());
            return;
          }
          int[] values = new int[expected.length];
          Buffer all = Buffer.of(values);
          int last = values.length - 1;
          assertThat(comm.probe(0, last / 2).tag()).isEqualTo(last / 2);
          assertThat(comm.receive(all.slice(last, 1), 0, last).tag()).isEqualTo(last);
          Request.awaitAll(
              IntStream.iterate(last - 1, tag -> tag >= 0, tag -> tag - 1)
                  .mapToObj(tag -> comm.async().receive(all.slice(tag, 1), 0, tag))
                  .toList());
          assertThat(values).isEqualTo(expected);
        });
  }

  @Test
  void onlySmallPlainSendsReturnBeforeTheirReceive() {
    run(
        2,
        comm -> {
          Buffer small = Buffer.of(new byte[16_384]);
          Buffer large = Buffer.of(new byte[16_385]);
          if (comm.rank() == 0) {
            comm.send(small, 1, 0);
            List<Request> waiting =
                List.of(
                    comm.async().send(large, 1, 1), comm.async().sendSynchronously(small, 1, 2));
            comm.barrier();
            assertThat(waiting).noneMatch(Request::isDone);
            comm.barrier();
            Request.awaitAll(waiting);
          } else {
            assertThat(comm.probe(0, 2).count()).isEqualTo(16_384);
            comm.barrier();
            comm.barrier();
            IntStream.range(0, 3).forEach(tag -> comm.receive(large, 0, tag));
            assertThat(comm.tryProbe(ANY_SOURCE, ANY_TAG)).isEmpty();
          }
        });
  }

  @Test
  void aFastSenderIsSlowedAndLosesNothing() {
    var sent = new AtomicInteger();
    var allSent = new CountDownLatch(1);
    run(
        2,
        comm -> {
          int[] data = new int[1024];
          if (comm.rank() == 1) {
            comm.probe(0, 0);
            assertThat(allSent.await(300, MILLISECONDS)).isFalse();
            assertThat(sent.get() * 4096).isLessThanOrEqualTo(256 * 1024);
          }
          for (int i = 0; i < 2000; i++) {
            data[1023] = i;
            if (comm.rank() == 0) {
              comm.send(Buffer.of(data), 1, 0);
              sent.incrementAndGet();
            } else {
              data[1023] = -1;
              comm.receive(Buffer.of(data), 0, 0);
              assertThat(data[1023]).isEqualTo(i);
            }
          }
          allSent.countDown();
        });
  }

  @Test
  void asynchronousCallsAdvanceWhileTheirRankSleeps() {
    var received = new CountDownLatch(1);
    run(
        2,
        comm -> {
          byte[] data = letter(0, 8);
          if (comm.rank() == 0) {
            Request send = comm.async().send(Buffer.of(data), 1, 0);
            assertThat(received.await(30, SECONDS)).isTrue();
            send.await();
          } else {
            byte[] into = new byte[data.length];
            comm.receive(Buffer.of(into), 0, 0);
            received.countDown();
            assertThat(into).isEqualTo(data);
          }
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 100_000})
  void aMessageThatDoesNotFitIsNamedAndStays(int count) {
    run(
        2,
        comm -> {
          if (comm.rank() == 0) {
            comm.send(Buffer.of(IntStream.range(0, count).toArray()), 1, 7);
            return;
          }
          int[] into = new int[count + 1];
          assertThatThrownBy(() -> comm.receive(Buffer.of(into).slice(0, count - 1), 0, 7))
              .isInstanceOf(MismatchException.class)
              .hasMessageContainingAll(count + " x INT32", "too long", count - 1 + " x INT32");
          assertThatThrownBy(() -> comm.receive(Buffer.of(new float[count]), 0, 7))
              .hasMessageContainingAll("INT32", "another type", "FLOAT32");
          assertThat(into).containsOnly(0);
          assertThat(comm.receive(Buffer.of(into), 0, 7).count()).isEqualTo(count);
          assertThat(into).endsWith(count - 1, 0);
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aRingShiftsLargeBuffersInPlaceAndInBatches(int size) {
    run(
        size,
        comm -> {
          int right = (comm.rank() + 1) % size;
          int left = (comm.rank() + size - 1) % size;
          byte[] data = letter(comm.rank(), 8);
          assertThat(comm.sendReceive(Buffer.of(data), right, left, 0).source()).isEqualTo(left);
          assertThat(data).isEqualTo(letter(left, 8));

          byte[] back = new byte[data.length];
          Batch batch =
              comm.batch()
                  .send(Buffer.of(data), left, 1)
                  .receive(Buffer.of(data), NOBODY, 1)
                  .receive(Buffer.of(back), right, 1);
          assertThat(batch.run()).extracting(Status::source).containsExactly(NOBODY, right);
          Request.awaitAll(batch.start());
          assertThat(back).isEqualTo(letter(comm.rank(), 8));
        });
  }

  @Test
  void waitingForAnyOrSomeReturnsWhatHasEnded() {
    run(
        3,
        comm -> {
          if (comm.rank() > 0) {
            comm.receive(Buffer.of(new int[0]), 0, 0);
            comm.send(Buffer.of(new int[comm.rank()]), 0, 0);
            return;
          }
          List<ReceiveRequest> receives =
              IntStream.of(1, 2)
                  .mapToObj(peer -> comm.async().receive(Buffer.of(new int[9]), peer, 0))
                  .toList();
          comm.send(Buffer.of(new int[0]), 2, 0);
          assertThat(Request.awaitAny(receives).status().count()).isEqualTo(2);
          assertThat(Request.awaitSome(receives)).containsExactly(receives.getLast());
          comm.send(Buffer.of(new int[0]), 1, 0);
          Request.awaitAll(receives);
          assertThat(Request.awaitSome(receives)).isEqualTo(receives);
        });
  }

  @Test
  void threadsSendAndReceiveAtOnceFromConfinedMemory() {
    run(
        2,
        comm ->
            ThreadJob.rethrow(
                ThreadJob.inParallel(
                    3,
                    tag -> {
                      for (int i = 0; i < 30; i++) {
                        swapConfined(comm, tag, i);
                      }
                    })));
  }

  @Test
  void ranksGoOnAfterOthersHaveClosedAndWhatThoseSentArrives() {
    var closed = new CountDownLatch(2);
    run(
        4,
        comm -> {
          int[] value = {comm.rank()};
          if (comm.rank() % 3 == 0) {
            comm.send(Buffer.of(value), 1, 0);
            comm.close();
            closed.countDown();
            return;
          }
          assertThat(closed.await(30, SECONDS)).isTrue();
          comm.sendReceive(Buffer.of(value), 3 - comm.rank(), 3 - comm.rank(), 0);
          assertThat(value).containsExactly(3 - comm.rank());
          if (comm.rank() == 1) {
            comm.receive(Buffer.of(value), 3, 0);
            assertThat(value).containsExactly(3);
            assertThatThrownBy(() -> comm.receive(Buffer.of(value), 3, 0))
                .isInstanceOf(RankFailedException.class)
                .hasMessageMatching("receive from rank 3 with tag 0 .*rank 3 .* has closed.");
            assertThat(comm.receive(Buffer.of(value), ANY_SOURCE, 0).source()).isZero();
            assertThatThrownBy(() -> comm.probe(ANY_SOURCE, 0))
                .hasMessageContaining("all other ranks have closed");
          }
          comm.close();
        });
  }

  @Test
  void closingEndsRequestsThatCanNeverMatch() {
    run(
        2,
        comm -> {
          Request send = comm.async().send(Buffer.of(new byte[100_000]), 1 - comm.rank(), 1);
          Request receive = comm.async().receive(Buffer.of(new byte[1]), 1 - comm.rank(), 2);
          comm.close();
          assertThatThrownBy(send::await).hasMessageContaining("has closed");
          assertThatThrownBy(receive::await).hasMessageContaining("closed");
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void recordsOfIntsAndPlainIntsAreReceivedAsEachOther(int records) {
    var block = structLayout(sequenceLayout(10, JAVA_INT), paddingLayout(120));
    DataType blocks = DataType.of(sequenceLayout(30, block));
    run(
        2,
        comm -> {
          int other = 1 - comm.rank();
          int[] spread = IntStream.range(0, 1200 * records).toArray();
          int[] plain = new int[300 * records];
          Buffer padded = Buffer.of(MemorySegment.ofArray(spread), blocks);
          assertThat(comm.sendReceive(padded, other, Buffer.of(plain), other, 0).count())
              .isEqualTo(plain.length);
          assertThat(plain)
              .isEqualTo(IntStream.range(0, plain.length).map(i -> i / 10 * 40 + i % 10).toArray());
          Arrays.fill(spread, -1);
          assertThat(comm.sendReceive(Buffer.of(plain), other, padded, other, 0).count())
              .isEqualTo(records);
          assertThat(IntStream.of(spread).filter(value -> value >= 0).toArray()).isEqualTo(plain);
          comm.send(Buffer.of(new int[299]), other, 0);
          assertThatThrownBy(() -> comm.receive(padded, other, 0))
              .isInstanceOf(MismatchException.class);
        });
  }

  @Test
  void aMessageGoesToTheOldestReceiveThatMatchesIt() {
    run(
        2,
        comm -> {
          if (comm.rank() == 0) {
            comm.barrier();
            IntStream.range(0, 5).forEach(i -> comm.send(Buffer.of(new int[] {i}), 1, 7));
            return;
          }
          int[] values = new int[5];
          int[] sources = {Messages.ANY_SOURCE, 0, Messages.ANY_SOURCE, 0, Messages.ANY_SOURCE};
          int[] tags = {7, Messages.ANY_TAG, Messages.ANY_TAG, 7, 7};
          var receives =
              IntStream.range(0, 5)
                  .mapToObj(
                      i -> comm.async().receive(Buffer.of(values).slice(i, 1), sources[i], tags[i]))
                  .toList();
          comm.barrier();
          Request.awaitAll(receives);
          assertThat(values).containsExactly(0, 1, 2, 3, 4);
        });
  }

  private void run(int size, Action<Communicator> action) {
    try (ThreadJob job = ThreadJob.over(transport, size)) {
      job.run(action);
    }
  }

  private static void receiveNext(Communicator comm, int[] next) {
    Status probed = comm.probe(ANY_SOURCE, ANY_TAG);
    int number = next[probed.source()]++;
    byte[] expected = letter(probed.source(), number);
    Buffer into = inAnyMemory(comm, new byte[expected.length + 1], number / 3);
    Status status = comm.receive(into, probed.source(), ANY_TAG);
    assertThat(status).isEqualTo(probed);
    assertThat(status.tag()).isEqualTo(number % 3);
    assertThat(into.slice(0, status.count()).segment().toArray(JAVA_BYTE)).isEqualTo(expected);
    into.close();
  }

  private static void swapConfined(Communicator comm, int tag, int number) {
    int peer = 1 - comm.rank();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocateFrom(JAVA_BYTE, letter(10 * tag + comm.rank(), number));
      MemorySegment in = arena.allocate(out.byteSize());
      comm.sendReceive(
          Buffer.of(out, DataType.INT8), peer, Buffer.of(in, DataType.INT8), peer, tag);
      assertThat(in.toArray(JAVA_BYTE)).isEqualTo(letter(10 * tag + peer, number));
    }
  }

  private static byte[] letter(int author, int number) {
    byte[] bytes = new byte[SIZES[number % SIZES.length]];
    new Random(1000L * author + number).nextBytes(bytes);
    return bytes;
  }

  private static Buffer inAnyMemory(Communicator comm, byte[] bytes, int choice) {
    if (choice % 2 == 0) {
      return Buffer.of(bytes);
    }
    Buffer shared = comm.allocate(DataType.INT8, bytes.length);
    shared.segment().copyFrom(MemorySegment.ofArray(bytes));
    return shared;
  }
}
