package io.jccl.tests.collective;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Options;
import io.jccl.algorithms.plan.Plans;
import io.jccl.runtime.call.CallKind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.tests.job.ThreadJob;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Blocks of many frames, which go through both the ping-pong buffers and the rings of a node. */
class LargeBlocksTest {
  @ParameterizedTest
  @ValueSource(strings = {"aa", "aaa"})
  void everyAlgorithmGivesTheReferenceResult(String layout) {
    int size = layout.length();
    var random = new Random(size);
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind :
        List.of(CallKind.ALL_REDUCE, CallKind.REDUCE_SCATTER, CallKind.ALL_GATHER, CallKind.SCAN)) {
      for (String name : Plans.namesServing(kind.collective())) {
        BuiltInType type = random.nextInt(6) == 0 ? BuiltInType.BFLOAT16 : BuiltInType.INT64;
        BuiltInOp op =
            kind == CallKind.SCAN || random.nextBoolean() ? BuiltInOp.SUM : BuiltInOp.AVG;
        Options options = Options.builder().algorithm(name).build();
        int blocks = kind == CallKind.ALL_REDUCE ? size : 1;
        trials.add(
            Trial.random(kind, type, op, size, options, random)
                .withCount(blocks * random.nextInt(140_000, 290_000) / type.byteSize()));
      }
    }
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(comm -> trials.forEach(trial -> Performance.of(trial, comm)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aaa", "aab"})
  void outputsTooLargeForTheCachesAreRight(String layout) {
    var random = new Random(1);
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind : List.of(CallKind.ALL_REDUCE, CallKind.ALL_GATHER, CallKind.ALL_TO_ALL)) {
      Options options = Options.builder().build();
      trials.add(
          Trial.random(kind, BuiltInType.INT64, BuiltInOp.SUM, 3, options, random)
              .withCount(kind == CallKind.ALL_REDUCE ? 1_100_003 : 370_003));
    }
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(comm -> trials.forEach(trial -> Performance.of(trial, comm)));
    }
  }

  /** They try the whole ring, the short window and streaming stores in turn. */
  @ParameterizedTest
  @ValueSource(strings = {"aa", "aaa"})
  void longBroadcastsArriveWholeWhicheverWayTheyAreWritten(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            for (int call = 0; call < 3; call++) {
              long[] sent = new Random(call).longs(1_200_001).toArray();
              long[] held = comm.rank() == 0 ? sent.clone() : new long[sent.length];
              comm.broadcast(Buffer.of(held), 0);
              assertThat(Arrays.mismatch(held, sent)).isEqualTo(-1);
            }
          });
    }
  }
}
