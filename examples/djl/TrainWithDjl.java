// Data-parallel training with DJL on its PyTorch engine: a small network learns to tell three
// spirals apart. JCCL averages PyTorch's gradient tensors in their own memory.
//
//   examples/djl/run -n 4 --nodes 2

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.train.Gradients;

static final int SPIRALS = 3;
static final int HIDDEN = 128;
static final int BATCH = 64;
static final int STEPS = 400;

void main() {
  System.setProperty("OPT_OUT_TRACKING", "true");
  System.setProperty("ai.djl.offline", "true");
  System.setProperty("ai.djl.pytorch.num_threads", "1");
  try (Communicator comm = Communicator.connect();
      Model model = Model.newInstance("spirals")) {
    model.setBlock(network());
    Optimizer adam = Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.005f)).build();
    var config = new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss()).optOptimizer(adam);
    try (Trainer trainer = model.newTrainer(config)) {
      trainer.initialize(new Shape(BATCH, 2));
      List<NDArray> weights =
          model.getBlock().getParameters().values().stream().map(Parameter::getArray).toList();
      train(comm, trainer, weights);
      checkReplicas(comm, weights);
      if (comm.rank() == 0) {
        IO.println(String.format(Locale.ROOT, "test accuracy %.3f", accuracy(trainer)));
      }
    }
  }
}

void train(Communicator comm, Trainer trainer, List<NDArray> weights) {
  var random = new Random(comm.rank());
  // PyTorch makes a gradient tensor in the first backward pass, and from then on adds to it.
  backward(trainer, random);
  Gradients.Builder layout = Gradients.builder(comm, DataType.FLOAT32);
  weights.forEach(weight -> layout.add(memoryOf(weight.getGradient())));

  try (Gradients gradients = layout.build()) {
    gradients.broadcast(weights.stream().map(weight -> memoryOf(weight)).toList());
    for (int step = 1; step <= STEPS; step++) {
      gradients.clear();
      gradients.start(BATCH);
      float loss = backward(trainer, random);
      // DJL has no hook for a single gradient, so all become ready together.
      IntStream.range(0, weights.size()).forEach(gradients::markReady);
      gradients.finish();
      trainer.step();
      if (comm.rank() == 0 && step % 100 == 0) {
        IO.println(String.format(Locale.ROOT, "step %d of %d, loss %.3f", step, STEPS, loss));
      }
    }
  }
}

/** Views a tensor's own memory. */
Buffer memoryOf(NDArray tensor) {
  if (tensor.getDevice().isGpu()) {
    throw new IllegalArgumentException(
        "DJL gives only a copy of a tensor on " + tensor.getDevice());
  }
  return Buffer.of(MemorySegment.ofBuffer(tensor.toByteBuffer(true)), DataType.FLOAT32);
}

float backward(Trainer trainer, Random random) {
  try (NDManager manager = trainer.getManager().newSubManager();
      GradientCollector collector = trainer.newGradientCollector()) {
    NDList batch = points(manager, BATCH, random);
    NDList scores = trainer.forward(new NDList(batch.get(0)));
    NDArray loss = trainer.getLoss().evaluate(new NDList(batch.get(1)), scores);
    collector.backward(loss);
    return loss.getFloat();
  }
}

/** Each rank saw other points, so the weights agree only if PyTorch stepped along the averages. */
void checkReplicas(Communicator comm, List<NDArray> weights) {
  int[] hashes = weights.stream().mapToInt(w -> Arrays.hashCode(w.toFloatArray())).toArray();
  int[] highest = new int[hashes.length];
  comm.allReduce(Buffer.of(hashes), Buffer.of(highest), ReduceOp.MAX);
  if (!Arrays.equals(hashes, highest)) {
    throw new AssertionError("The replica of rank " + comm.rank() + " differs from another.");
  }
}

float accuracy(Trainer trainer) {
  NDList test = points(trainer.getManager(), 3000, new Random(-1));
  NDArray guesses = trainer.evaluate(new NDList(test.get(0))).head().argMax(1);
  return guesses.eq(test.get(1)).sum().getLong() / 3000f;
}

SequentialBlock network() {
  var network = new SequentialBlock();
  for (int layer = 0; layer < 2; layer++) {
    network.add(Linear.builder().setUnits(HIDDEN).build()).add(Activation.reluBlock());
  }
  return network.add(Linear.builder().setUnits(SPIRALS).build());
}

/** Returns noisy points, and the spiral of each. */
NDList points(NDManager manager, int count, Random random) {
  float[][] points = new float[count][];
  long[] spirals = new long[count];
  for (int i = 0; i < count; i++) {
    spirals[i] = random.nextInt(SPIRALS);
    double radius = random.nextDouble(0.1, 1);
    double angle = 2 * Math.PI * spirals[i] / SPIRALS + 5 * radius + random.nextGaussian(0, 0.2);
    points[i] =
        new float[] {(float) (radius * Math.cos(angle)), (float) (radius * Math.sin(angle))};
  }
  return new NDList(manager.create(points), manager.create(spirals));
}
