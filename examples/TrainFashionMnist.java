// Data-parallel training of a 784-128-10 network on Fashion-MNIST. Each rank computes the gradient
// of its share of a batch, and all take the same step along the average. The upper layer's
// gradients travel while the lower layer's are computed.
//
//   ./jccl run -n 4 --nodes 2 examples/TrainFashionMnist.java [--device] [DATA_DIRECTORY]
//
// With --device the gradients are averaged in the memory of each rank's GPU.

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import io.jccl.train.Gradients;

static final int PIXELS = 28 * 28;
static final int HIDDEN = 128;
static final int CLASSES = 10;

static final int EPOCHS = 2;
static final int BATCH = 128;
static final float LEARNING_RATE = 0.1f;
static final float MOMENTUM = 0.9f;
static final long SEED = 1;

void main(String[] args) {
  var arguments = new ArrayList<>(List.of(args));
  boolean onDevice = arguments.remove("--device");
  Path directory =
      Path.of(arguments.isEmpty() ? "/usr/share/datasets/fashion-mnist" : arguments.getFirst());
  try {
    run(Images.load(directory, "train", 60_000), Images.load(directory, "t10k", 10_000), onDevice);
  } catch (IOException e) {
    System.err.println(e.getMessage() + " Run: apt install --reinstall dataset-fashion-mnist");
    System.exit(1);
  }
}

void run(Images training, Images test, boolean onDevice) {
  try (Communicator comm = Communicator.connect()) {
    var network = new Network();
    if (comm.rank() == 0) {
      network.randomize(new Random(SEED));
    }
    Gradients.Builder layout = Gradients.builder(comm, DataType.FLOAT32).bucketBytes(4096);
    if (onDevice) {
      trainOnDevice(comm, network, layout, training);
    } else {
      network.byLayer(network.gradient).forEach(layout::add);
      try (Gradients gradients = layout.build()) {
        gradients.broadcast(network.byLayer(network.weights));
        train(comm, network, gradients, training, gradients::markReady, () -> {});
      }
    }
    checkReplicas(comm, network.weights);
    report(comm, "test accuracy %.3f", accuracy(comm, network, test));
  }
}

/** This network computes on the host, so copies stand where a GPU's backward pass would. */
void trainOnDevice(Communicator comm, Network network, Gradients.Builder layout, Images images) {
  comm.broadcast(Buffer.of(network.weights), 0);
  List<Buffer> onHost = network.byLayer(network.gradient);
  onHost.forEach(layer -> layout.add(layer.count()));
  try (DeviceStream stream = comm.device().newStream();
      Gradients gradients = layout.on(stream).build()) {
    IntConsumer upload =
        layer -> {
          stream.copy(onHost.get(layer), gradients.of(layer));
          gradients.markReady(layer);
        };
    Runnable download =
        () -> {
          for (int layer = 0; layer < onHost.size(); layer++) {
            stream.copy(gradients.of(layer), onHost.get(layer));
          }
        };
    train(comm, network, gradients, images, upload, download);
  }
}

void train(
    Communicator comm,
    Network network,
    Gradients gradients,
    Images images,
    IntConsumer layerIsReady,
    Runnable fetchAverage) {
  int stepsPerEpoch = images.count() / BATCH;
  int steps = EPOCHS * stepsPerEpoch;
  float[] velocity = new float[network.weights.length];

  // All ranks shuffle alike, and each takes its own part of every batch.
  var random = new Random(SEED);
  var order = new ArrayList<>(IntStream.range(0, images.count()).boxed().toList());

  for (int step = 0; step < steps; step++) {
    if (step % stepsPerEpoch == 0) {
      Collections.shuffle(order, random);
    }
    int start = step % stepsPerEpoch * BATCH;
    List<Integer> share =
        order.subList(
            start + BATCH * comm.rank() / comm.size(),
            start + BATCH * (comm.rank() + 1) / comm.size());

    Arrays.fill(network.gradient, 0);
    gradients.start(share.size());
    float[] loss = {network.backward(images, share, layerIsReady) / BATCH};
    gradients.finish();
    fetchAverage.run();

    float rate = LEARNING_RATE * (steps - step) / steps;
    for (int w = 0; w < velocity.length; w++) {
      velocity[w] = MOMENTUM * velocity[w] + network.gradient[w];
      network.weights[w] -= rate * velocity[w];
    }
    if (step % 100 == 0 || step == steps - 1) {
      comm.allReduce(Buffer.of(loss), ReduceOp.SUM);
      report(comm, "step %3d of %d, loss %.3f", step + 1, steps, loss[0]);
    }
  }
}

/** Weights were sent only once, so they agree now only if every allreduce gave all the same. */
void checkReplicas(Communicator comm, float[] weights) {
  float[] first = weights.clone();
  comm.broadcast(Buffer.of(first), 0);
  int[] differing = {Arrays.equals(first, weights) ? 0 : 1};
  comm.allReduce(Buffer.of(differing), ReduceOp.SUM);
  if (differing[0] > 0) {
    throw new AssertionError(differing[0] + " replicas differ from that of rank 0.");
  }
  report(comm, "all %d replicas hold the same bits", comm.size());
}

double accuracy(Communicator comm, Network network, Images images) {
  int[] right = {0};
  for (int i = comm.rank(); i < images.count(); i += comm.size()) {
    right[0] += network.classify(images.image(i)) == images.label(i) ? 1 : 0;
  }
  comm.allReduce(Buffer.of(right), ReduceOp.SUM);
  return (double) right[0] / images.count();
}

void report(Communicator comm, String format, Object... values) {
  if (comm.rank() == 0) {
    IO.println(String.format(Locale.ROOT, format, values));
  }
}

/**
 * Two dense layers with a ReLU between them. Each is one parameter, and its number is its place.
 */
static class Network {
  final Layer lower = new Layer(0, PIXELS, HIDDEN);
  final Layer upper = new Layer(lower.end(), HIDDEN, CLASSES);
  final float[] weights = new float[upper.end()];
  final float[] gradient = new float[upper.end()];

  List<Buffer> byLayer(float[] all) {
    return Stream.of(lower, upper)
        .map(layer -> Buffer.of(all).slice(layer.start(), layer.end() - layer.start()))
        .toList();
  }

  void randomize(Random random) {
    for (Layer layer : List.of(lower, upper)) {
      for (int w = layer.start(); w < layer.biases(); w++) {
        weights[w] = (float) random.nextGaussian(0, Math.sqrt(2.0 / layer.inputs()));
      }
    }
  }

  int classify(float[] image) {
    return indexOfMax(upper.forward(weights, hidden(image)));
  }

  /**
   * Adds the gradient of the mean cross-entropy loss, layer by layer, and returns the total loss.
   */
  float backward(Images images, List<Integer> batch, IntConsumer layerIsReady) {
    float loss = 0;
    float[][] hiddenErrors = new float[batch.size()][HIDDEN];
    for (int i = 0; i < batch.size(); i++) {
      int label = images.label(batch.get(i));
      float[] hidden = hidden(images.image(batch.get(i)));
      float[] error = softmax(upper.forward(weights, hidden));
      loss -= (float) Math.log(error[label]);
      for (int c = 0; c < CLASSES; c++) {
        error[c] = (error[c] - (c == label ? 1 : 0)) / batch.size();
      }
      upper.addGradient(hidden, error, gradient);
      for (int h = 0; h < HIDDEN; h++) {
        for (int c = 0; hidden[h] > 0 && c < CLASSES; c++) {
          hiddenErrors[i][h] += weights[upper.row(h) + c] * error[c];
        }
      }
    }
    layerIsReady.accept(1);
    for (int i = 0; i < batch.size(); i++) {
      lower.addGradient(images.image(batch.get(i)), hiddenErrors[i], gradient);
    }
    layerIsReady.accept(0);
    return loss;
  }

  private float[] hidden(float[] image) {
    float[] hidden = lower.forward(weights, image);
    for (int h = 0; h < HIDDEN; h++) {
      hidden[h] = Math.max(hidden[h], 0);
    }
    return hidden;
  }

  private static float[] softmax(float[] scores) {
    float highest = scores[indexOfMax(scores)];
    float[] chances = new float[CLASSES];
    float sum = 0;
    for (int c = 0; c < CLASSES; c++) {
      chances[c] = (float) StrictMath.exp(scores[c] - highest);
      sum += chances[c];
    }
    for (int c = 0; c < CLASSES; c++) {
      chances[c] /= sum;
    }
    return chances;
  }

  private static int indexOfMax(float[] scores) {
    int best = 0;
    for (int c = 1; c < CLASSES; c++) {
      best = scores[c] > scores[best] ? c : best;
    }
    return best;
  }
}

/** A dense layer's part of the weights: a row for each input, then a row of biases. */
record Layer(int start, int inputs, int outputs) {
  int row(int input) {
    return start + input * outputs;
  }

  int biases() {
    return row(inputs);
  }

  int end() {
    return row(inputs + 1);
  }

  float[] forward(float[] weights, float[] in) {
    float[] out = Arrays.copyOfRange(weights, biases(), end());
    for (int i = 0; i < inputs; i++) {
      addScaled(in[i], weights, row(i), out, 0);
    }
    return out;
  }

  void addGradient(float[] in, float[] error, float[] gradient) {
    for (int i = 0; i < inputs; i++) {
      addScaled(in[i], error, 0, gradient, row(i));
    }
    addScaled(1, error, 0, gradient, biases());
  }

  private void addScaled(float factor, float[] from, int fromStart, float[] to, int toStart) {
    if (factor != 0) { // Half of all pixels and activations are zero.
      for (int o = 0; o < outputs; o++) {
        to[toStart + o] += factor * from[fromStart + o];
      }
    }
  }
}

/** Labelled images, from a pair of gzipped IDX files. */
record Images(byte[] pixels, byte[] labels) {
  static Images load(Path directory, String set, int count) throws IOException {
    return new Images(
        read(directory.resolve(set + "-images-idx3-ubyte.gz"), count, 28, 28),
        read(directory.resolve(set + "-labels-idx1-ubyte.gz"), count));
  }

  int count() {
    return labels.length;
  }

  int label(int index) {
    return labels[index];
  }

  float[] image(int index) {
    float[] image = new float[PIXELS];
    for (int p = 0; p < PIXELS; p++) {
      image[p] = Byte.toUnsignedInt(pixels[index * PIXELS + p]) / 255f;
    }
    return image;
  }

  /** An IDX file is a tag for its type and dimensions, their sizes, and then the data. */
  private static byte[] read(Path file, int... shape) throws IOException {
    try (var in = new DataInputStream(new GZIPInputStream(Files.newInputStream(file), 1 << 16))) {
      boolean asExpected = in.readInt() == 0x800 + shape.length;
      int length = 1;
      for (int size : shape) {
        asExpected &= in.readInt() == size;
        length *= size;
      }
      byte[] data = in.readNBytes(length);
      // Reading to the very end makes gzip verify its checksum.
      if (!asExpected || data.length < length || in.read() >= 0) {
        throw new IOException("it does not hold " + Arrays.toString(shape) + " bytes");
      }
      return data;
    } catch (IOException e) {
      String trouble = e instanceof NoSuchFileException ? "missing" : "damaged (" + e + ")";
      throw new IOException(file + " is " + trouble + ".", e);
    }
  }
}
