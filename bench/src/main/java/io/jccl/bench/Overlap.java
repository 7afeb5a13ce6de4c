package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.train.Gradients;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Measures how much of a step's communication the backward pass hides. The pass is arithmetic that
 * keeps a core busy, repeated until it takes about as long as the communication.
 */
public final class Overlap {
  private static final int LAYERS = 16;
  private static final int WEIGHTS = 512 * 1024;

  private final Gradients gradients;
  private final float[] layer = new float[WEIGHTS];
  private long repeats = 100;

  private Overlap(Gradients gradients) {
    this.gradients = gradients;
  }

  public static void main(String[] args) {
    try (Communicator comm = Communicator.connect()) {
      Gradients.Builder layout =
          Gradients.builder(comm, DataType.FLOAT32).bucketBytes(WEIGHTS * Float.BYTES);
      IntStream.range(0, LAYERS).forEach(_ -> layout.add(WEIGHTS));
      try (Gradients gradients = layout.build()) {
        new Overlap(gradients).measure(comm);
      }
    }
  }

  private void measure(Communicator comm) {
    double goal = Rounds.medians(comm, this::communicate)[0];
    // The copies take the same time whatever the repeats, so one correction is not enough.
    for (int trial = 0; trial < 2; trial++) {
      repeats = Math.round(repeats * goal / Rounds.medians(comm, this::compute)[0]);
    }
    double[] seconds = Rounds.medians(comm, this::compute, this::communicate, this::both);
    if (comm.rank() == 0) {
      System.out.printf(
          Locale.ROOT,
          "compute %.0f ms, communication %.0f ms, both %.0f ms: %.0f%% of the communication is hidden%n",
          1e3 * seconds[0],
          1e3 * seconds[1],
          1e3 * seconds[2],
          100 * (seconds[0] + seconds[1] - seconds[2]) / seconds[1]);
    }
  }

  private void compute() {
    for (int parameter = LAYERS - 1; parameter >= 0; parameter--) {
      for (long pass = 0; pass < repeats; pass++) {
        for (int i = 0; i < layer.length; i++) {
          layer[i] = 0.5f * layer[i] + 1;
        }
      }
      gradients.of(parameter).segment().copyFrom(Buffer.of(layer).segment());
      gradients.markReady(parameter);
    }
  }

  private void communicate() {
    gradients.start(1);
    IntStream.range(0, LAYERS).forEach(gradients::markReady);
    gradients.finish();
  }

  private void both() {
    gradients.start(1);
    compute();
    gradients.finish();
  }
}
