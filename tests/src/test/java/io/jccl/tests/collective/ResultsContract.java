package io.jccl.tests.collective;

import io.jccl.Determinism;
import io.jccl.Options;
import io.jccl.runtime.call.CallKind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.tests.job.ThreadJob;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded trials against the sequential reference, which every transport must pass. */
abstract class ResultsContract {
  abstract String transport();

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void allReduceIsRightForEveryTypeAndOperator(int size) {
    var random = new Random(size);
    List<Trial> trials = new ArrayList<>();
    for (BuiltInType type : BuiltInType.values()) {
      for (BuiltInOp op : BuiltInOp.values()) {
        for (int i = 0; i < 2 && op.supports(type); i++) {
          trials.add(Trial.random(CallKind.ALL_REDUCE, type, op, size, Trial.DEFAULTS, random));
        }
      }
    }
    perform(size, trials);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void everyCollectiveIsRight(int size) {
    var random = new Random(100 + size);
    List<Trial> trials = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      Trial.KINDS.forEach(kind -> trials.add(Trial.random(kind, size, Trial.DEFAULTS, random)));
    }
    perform(size, trials);
  }

  @Test
  void callsOfManyRoundsAreRight() {
    var random = new Random(7);
    perform(
        3,
        Trial.KINDS.stream()
            .map(v -> Trial.random(v, BuiltInType.INT64, BuiltInOp.SUM, 3, Trial.DEFAULTS, random))
            .map(trial -> trial.withCount(300_007))
            .toList());
  }

  @Test
  void strictGivesTheFoldInRankOrder() {
    perform(5, strictTrials(5, Options.builder(), new Random(8)));
  }

  /** Returns reductions whose every rounding must be the reference's. */
  static List<Trial> strictTrials(int size, Options.Builder options, Random random) {
    Options strict = options.determinism(Determinism.STRICT).scale(0.3).build();
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind : Trial.KINDS) {
      for (BuiltInType type : BuiltInType.values()) {
        BuiltInOp op = random.nextBoolean() ? BuiltInOp.AVG : BuiltInOp.SUM;
        if (kind.reduces() && type.isFloatingPoint()) {
          op = Trial.suits(kind, type, op) ? op : BuiltInOp.SUM;
          trials.add(Trial.random(kind, type, op, size, strict, random).inexact());
        }
      }
    }
    return trials;
  }

  private void perform(int size, List<Trial> trials) {
    try (ThreadJob job = ThreadJob.over(transport(), size)) {
      job.run(comm -> trials.forEach(trial -> Performance.of(trial, comm)));
    }
  }
}
