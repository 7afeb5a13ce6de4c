package io.jccl.tests.message;

import static io.jccl.DataType.INT32;
import static io.jccl.DataType.INT64;
import static io.jccl.Messages.NOBODY;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.ThreadJob.Action;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What windows do within nodes, and between them on every network. */
abstract class WindowsContract {
  private final String network;

  WindowsContract(String network) {
    this.network = network;
  }

  @Test
  void partsOfAnySizeAreWrittenAndReadByAll() {
    int[] counts = {900_000, 0, 3, 30_003};
    run(
        "aabb",
        comm -> {
          try (Window window = comm.createWindow(INT32, counts[comm.rank()])) {
            for (int rank = 0; rank < 4; rank++) {
              int first = counts[rank] * comm.rank() / 4;
              int end = counts[rank] * (comm.rank() + 1) / 4;
              window.put(Buffer.of(IntStream.range(first, end).toArray()), rank, first);
            }
            window.fence();
            for (int rank = 0; rank < 4; rank++) {
              int[] read = new int[(int) window.count(rank)];
              window.get(Buffer.of(read), rank, 0);
              assertThat(read).isEqualTo(IntStream.range(0, counts[rank]).toArray());
              assertThat(
                      window
                          .direct(rank)
                          .map(part -> part.segment().toArray(JAVA_INT))
                          .orElse(null))
                  .isEqualTo(rank / 2 == comm.rank() / 2 ? read : null);
            }
          }
        });
  }

  @Test
  void countersUnderALockAndUnderAtomicsAreExact() {
    int passes = 60;
    Set<Long> tickets = ConcurrentHashMap.newKeySet();
    run(
        "aaabbb",
        comm -> {
          try (Window window = comm.createWindow(INT64, comm.rank() == 4 ? 3 : 0)) {
            for (int pass = 0; pass < passes; pass++) {
              try (Window.Lock _ = window.lockExclusive(4)) {
                long[] value = new long[1];
                window.get(Buffer.of(value), 4, 0);
                window.put(Buffer.of(new long[] {value[0] + 1}), 4, 0);
              }
              tickets.add(window.fetchAndAdd(1, 4, 1));
              window.accumulate(Buffer.of(new long[] {1}), ReduceOp.SUM, 4, 2);
              long guess = 0;
              for (long seen; (seen = window.compareAndSwap(guess, guess + 1, 4, 2)) != guess; ) {
                guess = seen;
              }
            }
            window.fence();
            long[] totals = new long[3];
            window.get(Buffer.of(totals), 4, 0);
            assertThat(totals).containsExactly(6 * passes, 6 * passes, 12 * passes);
          }
        });
    assertThat(tickets).hasSize(6 * passes);
  }

  @Test
  void readersShareALockAndNeverSeeHalfAWrite() {
    run(
        "aab",
        comm -> {
          try (Window window = comm.createWindow(INT32, 40_000)) {
            try (Window.Lock _ = window.lockShared(0)) {
              comm.barrier();
            }
            int[] values = new int[40_000];
            for (int pass = 0; pass < 30; pass++) {
              boolean writes = pass % 3 == comm.rank();
              try (Window.Lock _ = writes ? window.lockExclusive(0) : window.lockShared(0)) {
                if (writes) {
                  Arrays.fill(values, pass);
                  window.put(Buffer.of(values), 0, 0);
                } else {
                  window.get(Buffer.of(values), 0, 0);
                  assertThat(IntStream.of(values).distinct()).hasSize(1);
                }
              }
            }
          }
        });
  }

  @Test
  void allCompletesWhileTheTargetSleeps() {
    var done = new CountDownLatch(1);
    run(
        "ab",
        comm -> {
          try (Window window = comm.createWindow(INT32, 2)) {
            if (comm.rank() == 0) {
              try (Window.Lock _ = window.lockExclusive(1)) {
                window.put(Buffer.of(new int[] {-1, 5}), 1, 0);
              }
              window.accumulate(Buffer.of(new int[] {-7, 9}), ReduceOp.MAX, 1, 0);
              assertThat(window.compareAndSwap(-1, 3, 1, 0)).isEqualTo(-1);
              done.countDown();
            } else {
              assertThat(done.await(30, SECONDS)).isTrue();
              assertThat(window.local().segment().toArray(JAVA_INT)).containsExactly(3, 9);
            }
          }
        });
  }

  @Test
  void anEmptyAccessLeavesNothingUnderWay() {
    run(
        "ab",
        comm -> {
          for (int pass = 0; pass < 20; pass++) {
            try (Window window = comm.createWindow(INT32, 0)) {
              window.put(Buffer.of(new int[0]), 1 - comm.rank(), 0);
              window.get(Buffer.of(new int[0]), 1 - comm.rank(), 0);
            }
          }
          int[] value = {comm.rank()};
          comm.sendReceive(Buffer.of(value), 1 - comm.rank(), 1 - comm.rank(), 0);
          assertThat(value).containsExactly(1 - comm.rank());
        });
  }

  @Test
  void aSignalFollowsItsData() {
    run(
        "aab",
        comm -> {
          int next = (comm.rank() + 1) % 3;
          try (Window window = comm.createWindow(INT64, 20 * 10_000)) {
            for (int pass = 0; pass < 20; pass++) {
              long[] data = new long[10_000];
              data[9999] = pass + 1;
              window.putAndSignal(Buffer.of(data), next, pass * 10_000L);
              window.awaitSignal((comm.rank() + 2) % 3);
              assertThat(window.local().segment().getAtIndex(JAVA_LONG, pass * 10_000L + 9999))
                  .isEqualTo(pass + 1);
            }
          }
        });
  }

  @Test
  void narrowFloatsAccumulateAndPaddingIsLeftAlone() {
    DataType spaced =
        DataType.of(MemoryLayout.structLayout(JAVA_DOUBLE, MemoryLayout.paddingLayout(8)));
    run(
        "aab",
        comm -> {
          try (Window halves = comm.createWindow(DataType.FLOAT16, 1);
              Window column = comm.createWindow(spaced, 3)) {
            short[] value = {Float.floatToFloat16(comm.rank() + 0.5f)};
            Buffer half = Buffer.of(MemorySegment.ofArray(value), DataType.FLOAT16);
            halves.accumulate(half, ReduceOp.SUM, 0, 0);
            column.put(Buffer.of(new double[] {comm.rank() + 1}), 0, comm.rank());
            halves.fence();
            column.fence();
            halves.get(half, 0, 0);
            assertThat(Float.float16ToFloat(value[0])).isEqualTo(4.5f);
            double[] read = {9, 9, 9, 9};
            column.get(Buffer.of(MemorySegment.ofArray(read), spaced), 0, 1);
            assertThat(read).containsExactly(2, 9, 3, 9);
          }
        });
  }

  @Test
  void aBadArgumentIsNamedAndChangesNothing() {
    run(
        "ab",
        comm -> {
          assertThatIllegalArgumentException()
              .isThrownBy(() -> comm.createWindow(INT32, -comm.rank()))
              .withMessageContaining("rank 1 asks for -1 x INT32");
          assertThatThrownBy(() -> comm.createWindow(comm.rank() == 0 ? INT32 : INT64, 1))
              .isInstanceOf(MismatchException.class);
          Window window = comm.createWindow(INT32, 4);
          Buffer two = Buffer.of(new int[] {1, 1});
          assertThatIllegalArgumentException()
              .isThrownBy(() -> window.put(two, 1, 3))
              .withMessageContaining(
                  "2 elements at offset 3 are not inside rank 1's part, which has 4");
          assertThatIllegalArgumentException().isThrownBy(() -> window.get(two, 2, 0));
          assertThatIllegalArgumentException().isThrownBy(() -> window.fetchAndAdd(1, 1, -1));
          assertThatIllegalArgumentException()
              .isThrownBy(() -> window.put(Buffer.of(new float[1]), 1, 0));
          assertThatIllegalArgumentException()
              .isThrownBy(() -> window.accumulate(two, ReduceOp.AVG, 1, 0));
          window.fence();
          assertThat(window.local().segment().toArray(JAVA_INT)).containsOnly(0);
          window.close();
          assertThatIllegalStateException().isThrownBy(() -> window.get(two, 0, 0));
        });
  }

  @Test
  void thoseWhoWaitForALockAreFreedIfItsHolderFails() {
    run(
        "aab",
        comm -> {
          try (Window window = comm.createWindow(INT32, 1)) {
            if (comm.rank() == 0) {
              var _ = window.lockExclusive(0);
              IntStream.of(1, 2)
                  .forEach(peer -> comm.sendSynchronously(Buffer.of(new int[0]), peer, 0));
              Thread.sleep(100);
              comm.abort("it has had enough");
            } else {
              comm.receive(Buffer.of(new int[0]), 0, 0);
              assertThatThrownBy(() -> window.lockShared(0))
                  .isInstanceOf(RankFailedException.class)
                  .hasMessageContaining("had enough");
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void thoseWhoWaitForALockThrowIfItsHolderCloses(boolean onlyTheWindow) {
    var held = new CountDownLatch(1);
    run(
        "aabb",
        comm -> {
          Window window = comm.createWindow(INT32, 1);
          if (comm.rank() == 2) {
            var _ = window.lockExclusive(0);
            held.countDown();
            (onlyTheWindow ? window : comm).close();
            return;
          }
          held.await();
          if (comm.rank() > 0) {
            assertThatThrownBy(() -> window.lockShared(0))
                .isInstanceOfSatisfying(
                    RankFailedException.class, e -> assertThat(e.failedRanks()).containsExactly(2))
                .hasMessageContaining("Rank 2 closed while it held the lock");
            comm.send(Buffer.of(new int[0]), 0, 0);
          } else {
            IntStream.of(1, 3).forEach(peer -> comm.receive(Buffer.of(new int[0]), peer, 0));
          }
          if (onlyTheWindow) {
            window.close();
          }
        });
  }

  @Test
  void theCloseOfARankThatThrowsIsNoFence() {
    run(
        "ab",
        comm -> {
          Window window = comm.createWindow(INT32, 1);
          assertThatThrownBy(comm.rank() == 0 ? window::fence : window::close)
              .isInstanceOf(MismatchException.class)
              .hasMessageContainingAll("a window's fence", "a window's close");
        });
  }

  @Test
  void fencesOfDifferentWindowsDoNotMatch() {
    run(
        "ab",
        comm -> {
          Window[] windows = {comm.createWindow(INT32, 1), comm.createWindow(INT32, 1)};
          assertThatThrownBy(windows[comm.rank()]::fence)
              .isInstanceOf(MismatchException.class)
              .hasMessageContainingAll("window #1 on rank 0", "#2 on rank 1");
        });
  }

  @Test
  void aCallOnNobodyDoesNothing() {
    run(
        "ab",
        comm -> {
          try (Window window = comm.createWindow(INT32, 1)) {
            int[] data = {7, 8};
            try (Window.Lock _ = window.lockExclusive(NOBODY);
                Window.Lock _ = window.lockExclusive(NOBODY)) {
              window.putAndSignal(Buffer.of(data), NOBODY, 5);
              window.accumulate(Buffer.of(data), ReduceOp.SUM, NOBODY, 0);
              window.get(Buffer.of(data), NOBODY, 0);
            }
            window.awaitSignal(NOBODY);
            assertThat(window.fetchAndAdd(1, NOBODY, 0)).isZero();
            assertThat(window.count(NOBODY)).isZero();
            assertThat(window.direct(NOBODY)).isEmpty();
            window.fence();
            assertThat(data).containsExactly(7, 8);
            assertThat(window.local().segment().toArray(JAVA_INT)).containsExactly(0);
          }
        });
  }

  @Test
  void recordsOfIntsArePutIntoAWindowOfInts() {
    DataType pair = DataType.of(MemoryLayout.sequenceLayout(2, JAVA_INT));
    run(
        "aab",
        comm -> {
          try (Window window = comm.createWindow(INT32, 4)) {
            Buffer pairs = Buffer.of(MemorySegment.ofArray(new int[] {1, 2, 3, 4}), pair);
            assertThatThrownBy(() -> window.put(pairs, 0, 1)).hasMessageContaining("4 elements");
            window.put(pairs, (comm.rank() + 1) % 3, 0);
            window.fence();
            assertThat(window.local().segment().toArray(JAVA_INT)).containsExactly(1, 2, 3, 4);
          }
        });
  }

  private void run(String layout, Action<Communicator> action) {
    try (ThreadJob job = ThreadJob.of(layout, config -> config.network(network))) {
      job.run(action);
    }
  }
}
