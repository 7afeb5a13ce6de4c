package io.jccl.tests.fault;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Window;
import io.jccl.train.Experts;
import io.jccl.train.Gradients;
import io.jccl.train.Routing;
import java.util.List;
import java.util.Random;

/** A checked training step on a seeded layout of splits, with gradients, experts and a window. */
final class HybridStep implements AutoCloseable {
  private final Communicator rows;
  private final Communicator columns;
  private final Communicator ofGradients;
  private final Communicator ofExperts;
  private final Communicator ofWindow;
  private final Gradients gradients;
  private final Experts experts;
  private final Window window;

  HybridStep(Communicator world, int seed) {
    var random = new Random(31L * seed);
    int width = 1 + random.nextInt(3);
    rows = world.split(world.rank() / width, -world.rank()).orElseThrow();
    columns = world.split(world.rank() % width, world.rank()).orElseThrow();
    List<Communicator> all = List.of(world, rows, columns);
    ofGradients = all.get(random.nextInt(3));
    ofExperts = all.get(random.nextInt(3));
    ofWindow = all.get(random.nextInt(3));
    gradients =
        Gradients.builder(ofGradients, DataType.FLOAT32)
            .add(1 + random.nextInt(50_000))
            .add(1 + random.nextInt(100))
            .bucketBytes(4096)
            .build();
    experts = Experts.builder(ofExperts, 2 * ofExperts.size()).build();
    window = ofWindow.createWindow(DataType.INT32, 1);
  }

  void run(int step) {
    gradients.start(1);
    for (int i = 1; i >= 0; i--) {
      gradients.of(i).segment().set(JAVA_FLOAT, 0, step + ofGradients.rank());
      gradients.markReady(i);
    }
    exchangeTokens(step);
    window.put(Buffer.of(new int[] {step}), (ofWindow.rank() + 1) % ofWindow.size(), 0);
    window.fence();
    assertThat(window.local().segment().get(JAVA_INT, 0)).isEqualTo(step);
    window.fence();
    gradients.finish();
    assertThat(gradients.of(0).segment().get(JAVA_FLOAT, 0))
        .isCloseTo(step + (ofGradients.size() - 1) / 2f, withinPercentage(0.001));
    rows.barrier();
    columns.barrier();
  }

  @Override
  public void close() {
    try (rows;
        columns;
        gradients;
        experts) {
      window.close();
    }
  }

  private void exchangeTokens(int step) {
    float[] tokens = {step, step + 1, step + 2};
    Routing routing =
        experts.route(
            new Random(step + 1000L * ofExperts.rank()).ints(3, 0, 2 * ofExperts.size()).toArray());
    Buffer received = Buffer.of(new float[(int) routing.rows()]);
    float[] back = new float[tokens.length];
    routing.dispatch(1, Buffer.of(tokens), received);
    routing.combine(1, received, Buffer.of(new float[] {1, 1, 1}), Buffer.of(back));
    assertThat(back).isEqualTo(tokens);
  }
}
