package io.jccl.runtime.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Straggler;
import io.jccl.runtime.control.StragglerDetector.Usage;
import io.jccl.runtime.transport.socket.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Twelve ranks in pairs, and in two groups across the pairs, on a simulated clock. */
class StragglerDetectorTest {
  private static final int SIZE = 12;
  private static final long STEP = 100_000_000;
  private static final int NOBODY = -1;

  private final Queue<Runnable> network = new ArrayDeque<>();
  private final List<Integer> warnedOf = new ArrayList<>();
  private final BitSet lost = new BitSet();
  private final long[] inPair = new long[SIZE];
  private final long[] inGroup = new long[SIZE];
  private final List<StragglerDetector> ranks =
      IntStream.range(0, SIZE).mapToObj(this::make).toList();
  private long now;
  private long calls;
  private long messages;

  @Test
  void theSlowRankIsNamedAndNotThePartnerThatItMakesLate() {
    run(30, NOBODY, 0);
    assertVerdict(NOBODY);
    run(200, 7, STEP / 4);
    assertVerdict(7);
    assertThat(warnedOf).containsExactly(7);
    run(100, NOBODY, 0);
    assertVerdict(NOBODY);
    run(100, 7, STEP / 4);
    assertThat(warnedOf).containsExactly(7);
  }

  @Test
  void oneLongPauseDrawsNoWarning() {
    run(30, NOBODY, 0);
    now += 600 * STEP;
    run(1, 3, 600 * STEP);
    assertVerdict(3);
    run(200, NOBODY, 0);
    assertThat(warnedOf).isEmpty();
  }

  @Test
  void anIdleJobIsNotAsked() {
    run(30, NOBODY, 0);
    idle(20);
    messages = 0;
    idle(100);
    assertThat(messages).isZero();
  }

  @Test
  void theNextRankTakesOverFromRankZero() {
    lost.set(0);
    run(100, 7, STEP / 4);
    assertVerdict(7);
  }

  private void run(int steps, int slow, long delay) {
    for (int step = 0; step < steps; step++) {
      calls++;
      for (int rank = 0; rank < SIZE; rank++) {
        inPair[rank] += (rank ^ 1) == slow ? delay : 0;
        inGroup[rank] += rank == slow || (rank ^ 1) == slow ? 0 : delay;
      }
      idle(1);
    }
  }

  private void idle(int steps) {
    for (int step = 0; step < steps; step++) {
      now += STEP;
      IntStream.range(0, SIZE)
          .filter(rank -> !lost.get(rank))
          .forEach(rank -> ranks.get(rank).tick(now));
      while (!network.isEmpty()) {
        network.remove().run();
      }
    }
  }

  private void assertVerdict(int rank) {
    assertThat(ranks.subList(1, SIZE))
        .map(detector -> detector.verdict().map(Straggler::rank).orElse(NOBODY))
        .containsOnly(rank);
  }

  private StragglerDetector make(int rank) {
    ControlMessage.Sender sender =
        (peer, message) -> {
          messages++;
          var in = new Message.Reader(message.encode(0));
          in.number();
          network.add(() -> ranks.get(peer).receive(rank, ControlMessage.read(in), now));
        };
    var own =
        new StragglerDetector.Rank() {
          @Override
          public List<Usage> usage() {
            return List.of(
                new Usage(rank / 2, 2, calls, inPair[rank]),
                new Usage(SIZE + rank % 2, SIZE / 2, calls, inGroup[rank]));
          }

          @Override
          public void warnOf(Straggler straggler) {
            warnedOf.add(straggler.rank());
          }
        };
    return new StragglerDetector(rank, SIZE, lost, sender, own);
  }
}
