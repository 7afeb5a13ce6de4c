// A convolutional network learns Fashion-MNIST, with DJL on its PyTorch engine. Three lines differ
// from the program for one process; docs/djl.md shows them. It needs Debian's
// dataset-fashion-mnist.
//
//   examples/djl/run -n 2

import ai.djl.Model;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Blocks;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.convolutional.Conv2d;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.nn.pooling.Pool;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import io.jccl.djl.DistributedTrainer;

static final Path DATA = Path.of("/usr/share/datasets/fashion-mnist");
static final int SIDE = 28;
static final int BATCH = 128;
static final int EPOCHS = 2;

void main() throws Exception {
  System.setProperty("OPT_OUT_TRACKING", "true");
  System.setProperty("ai.djl.offline", "true");
  Tracker rate = Tracker.cosine().setBaseValue(0.004f).optFinalValue(0).setMaxUpdates(940).build();
  var config =
      new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
          .optOptimizer(Optimizer.adam().optLearningRateTracker(rate).build())
          .addEvaluator(new Accuracy())
          .addTrainingListeners(TrainingListener.Defaults.basic());
  try (Model model = Model.newInstance("fashion")) {
    model.setBlock(network());
    try (var trainer = DistributedTrainer.connect(model, config)) {
      trainer.initialize(new Shape(BATCH, 1, SIDE, SIDE));
      NDManager manager = trainer.getManager();
      EasyTrain.fit(trainer, EPOCHS, load(manager, "train"), load(manager, "t10k"));
      float accuracy = trainer.getTrainingResult().getValidateEvaluation("Accuracy");
      String line = String.format(Locale.ROOT, "test accuracy %.3f", accuracy);
      IO.print(trainer.rank() == 0 ? line + "\n" : "");
    }
  }
}

SequentialBlock network() {
  var network = new SequentialBlock();
  for (int filters : new int[] {8, 16}) {
    network
        .add(Conv2d.builder().setKernelShape(new Shape(3, 3)).setFilters(filters).build())
        .add(BatchNorm.builder().build())
        .add(Activation.reluBlock())
        .add(Pool.maxPool2dBlock(new Shape(2, 2)));
  }
  return network
      .add(Blocks.batchFlattenBlock())
      .add(Linear.builder().setUnits(64).build())
      .add(Activation.reluBlock())
      .add(Linear.builder().setUnits(10).build());
}

ArrayDataset load(NDManager manager, String set) throws IOException {
  float[] pixels = read(DATA.resolve(set + "-images-idx3-ubyte.gz"), 3, 255);
  float[] labels = read(DATA.resolve(set + "-labels-idx1-ubyte.gz"), 1, 1);
  return new ArrayDataset.Builder()
      .setData(manager.create(pixels, new Shape(labels.length, 1, SIDE, SIDE)))
      .optLabels(manager.create(labels))
      .setSampling(BATCH, true)
      .build();
}

/** An IDX file is a tag for its type and dimensions, their sizes, and then the data. */
float[] read(Path file, int dimensions, float divisor) throws IOException {
  try (var in = new DataInputStream(new GZIPInputStream(Files.newInputStream(file)))) {
    if (in.readInt() != 0x800 + dimensions) {
      throw new IOException(file + " is not an IDX file of " + dimensions + " dimensions.");
    }
    in.skipNBytes((long) dimensions * Integer.BYTES);
    byte[] bytes = in.readAllBytes();
    float[] values = new float[bytes.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = Byte.toUnsignedInt(bytes[i]) / divisor;
    }
    return values;
  }
}
