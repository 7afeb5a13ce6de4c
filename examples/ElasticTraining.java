// Linear regression that outlives its workers. Each of the first three processes kills itself at
// some step, rank 0 first. The others go on from their last commit, and the launcher starts a new
// process, which joins them. In the end no rank is an original, and no sample was lost or repeated.
//
//   ./jccl run -n 3 --max-restarts 4 examples/ElasticTraining.java

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.train.Elastic;
import io.jccl.train.Gradients;

static final int RANKS = 3;
static final int FEATURES = 8;
static final int BATCH = 24;
static final int STEPS = 400;
static final int STEPS_BETWEEN_KILLS = 110;

// The state: the same on all ranks after each step.
final float[] weights = new float[FEATURES];
final int[] timesSeen = new int[STEPS * BATCH];
final int[] step = {0};

final boolean isOriginal = !Boolean.parseBoolean(System.getenv("JCCL_JOIN"));
Instant lastStep;

void main() {
  try (Elastic job =
      Elastic.builder()
          .state(Buffer.of(weights))
          .state(Buffer.of(timesSeen))
          .state(Buffer.of(step))
          .minRanks(2)
          .connect()) {
    int fatalStep = isOriginal ? 60 + STEPS_BETWEEN_KILLS * job.communicator().rank() : -1;
    job.run(comm -> train(job, comm, fatalStep));
    check(job.communicator());
  }
}

void train(Elastic job, Communicator comm, int fatalStep) {
  float[] gradient = new float[FEATURES];
  try (Gradients gradients =
      Gradients.builder(comm, DataType.FLOAT32).add(Buffer.of(gradient)).build()) {
    for (boolean isFirst = true; step[0] < STEPS; isFirst = false) {
      int[] seen = new int[BATCH];
      gradients.start(backward(comm, gradient, seen));
      if (step[0] == fatalStep) {
        Runtime.getRuntime().halt(137);
      }
      gradients.markReady(0);
      gradients.finish();
      comm.local().add(Buffer.of(gradient), -0.05f, Buffer.of(weights));
      comm.allReduce(Buffer.of(seen), ReduceOp.SUM);
      for (int i = 0; i < BATCH; i++) {
        timesSeen[step[0] * BATCH + i] += seen[i];
      }
      step[0]++;
      noteStep(comm, isFirst);
      job.commit();
    }
  }
  // A real job would not wait for the last replacement.
  while (comm.size() < RANKS) {
    pause();
    job.commit();
  }
}

/** Works on this rank's share of the step's batch, and returns its size. */
int backward(Communicator comm, float[] gradient, int[] seen) {
  Arrays.fill(gradient, 0);
  int samples = Math.ceilDiv(BATCH - comm.rank(), comm.size());
  for (int i = comm.rank(); i < BATCH; i += comm.size()) {
    double[] x = new SplittableRandom(step[0] * BATCH + i).doubles(FEATURES, -2, 2).toArray();
    double error = IntStream.range(0, FEATURES).mapToDouble(f -> (weights[f] - f) * x[f]).sum();
    for (int f = 0; f < FEATURES; f++) {
      gradient[f] += (float) (error * x[f] / samples);
    }
    seen[i]++;
  }
  pause(); // It stands for a real model's work.
  return samples;
}

void noteStep(Communicator comm, boolean isFirst) {
  Instant now = Instant.now();
  if (lastStep == null && !isOriginal) {
    long age = java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime();
    IO.println("a new process makes its first step after " + age + " ms");
  } else if (lastStep != null && isFirst && comm.rank() == 0) {
    long gap = Duration.between(lastStep, now).toMillis();
    IO.println("step %d is on %d ranks, %d ms after the last".formatted(step[0], comm.size(), gap));
  }
  lastStep = now;
}

void check(Communicator comm) {
  float[] ofFirst = weights.clone();
  comm.broadcast(Buffer.of(ofFirst), 0);
  boolean hasLearnt = IntStream.range(0, FEATURES).allMatch(f -> Math.abs(weights[f] - f) < 1e-3);
  if (!Arrays.equals(weights, ofFirst) || !hasLearnt) {
    throw new AssertionError("The weights are " + Arrays.toString(weights));
  }
  if (IntStream.of(timesSeen).anyMatch(times -> times != 1)) {
    throw new AssertionError("A sample was lost, or counted twice.");
  }
  IO.println(
      "rank %d of %d has the same weights, and each sample counted once"
          .formatted(comm.rank(), comm.size()));
}

void pause() {
  LockSupport.parkNanos(20_000_000);
}
