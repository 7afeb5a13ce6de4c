// One mixture-of-experts layer, forward and backward, with the experts spread over the ranks. Each
// rank checks its results against the same layer worked out in one process. With --device, the
// routing and the exchanges are kernels on a stream, which takes the CUDA mode kernel.
//
//   ./jccl run -n 5 --nodes 3,2 examples/MixtureOfExperts.java [--device]

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.train.DeviceRouting;
import io.jccl.train.Experts;
import io.jccl.train.Routing;
import io.jccl.train.TokenExchange;

static final int EXPERTS = 8;
static final int TOP_K = 2;
static final int WIDTH = 16;
static final int PADDING = 4;

void main(String[] args) {
  try (Communicator comm = Communicator.connect()) {
    boolean onDevice = List.of(args).contains("--device");
    var memory = new Memory(comm, onDevice ? comm.device().newStream() : null);
    Experts.Builder builder = Experts.builder(comm, EXPERTS).topK(TOP_K).padTo(PADDING);
    try (Experts experts = (onDevice ? builder.on(memory.stream) : builder).build()) {
      check(comm, experts, memory);
    }
  }
}

void check(Communicator comm, Experts experts, Memory memory) {
  List<Batch> batches = IntStream.range(0, comm.size()).mapToObj(Batch::of).toList();
  Batch batch = batches.get(comm.rank());
  Layout layout =
      memory.stream == null
          ? routeOnHost(experts, batch)
          : routeOnDevice(experts, batch, batches.getLast().chosen.length / TOP_K, memory);

  Results ours = distributed(layout, batch, memory);
  Results alone = inOneProcess(batches, comm.rank());

  compare("output", ours.output, alone.output);
  compare("token gradients", ours.tokenGradients, alone.tokenGradients);
  compare("gate gradients", ours.gateGradients, alone.gateGradients);
  for (int expert : experts.local()) {
    compare("expert gradients", ours.expertGradients[expert], alone.expertGradients[expert]);
  }
  IO.println(
      "rank %d, with experts %s, matches one process"
          .formatted(comm.rank(), Arrays.toString(experts.local())));
}

Layout routeOnHost(Experts experts, Batch batch) {
  Routing routing = experts.route(batch.chosen);
  int[] local = experts.local();
  return new Layout(
      routing,
      (int) routing.rows(),
      local,
      Arrays.stream(local).map(expert -> (int) routing.firstRowOf(expert)).toArray(),
      Arrays.stream(local).map(expert -> (int) routing.rowsOf(expert)).toArray());
}

Layout routeOnDevice(Experts experts, Batch batch, int maxTokens, Memory memory) {
  int maxRows = memory.comm.size() * maxTokens * TOP_K + EXPERTS * PADDING;
  DeviceRouting routing = experts.newDeviceRouting(maxTokens, maxRows);
  experts.route(memory.place(Buffer.of(batch.chosen)), routing);

  // Real experts are kernels, and read these where they lie. Ours are Java, and need copies.
  int[] local = experts.local();
  var layout =
      new Layout(routing, maxRows, local, new int[local.length + 1], new int[local.length]);
  memory.stream.copy(routing.firstRows(), Buffer.of(layout.firstRows));
  memory.stream.copy(routing.rowCounts(), Buffer.of(layout.rowCounts));
  return layout;
}

Results distributed(Layout layout, Batch batch, Memory memory) {
  var results = new Results(batch);
  TokenExchange routing = layout.exchange;
  float[] inputs = new float[layout.rows * WIDTH];
  float[] outputs = new float[inputs.length];
  float[] outputGradients = new float[inputs.length];
  float[] inputGradients = new float[inputs.length];
  Buffer gates = memory.of(batch.gates);

  memory.write(inputs, rows -> routing.dispatch(WIDTH, memory.of(batch.tokens), rows));
  layout.forEachRow((expert, at) -> expert.forward(inputs, at, outputs, at));
  Buffer rows = memory.of(outputs);
  memory.write(results.output, output -> routing.combine(WIDTH, rows, gates, output));

  Buffer outputGradient = memory.of(batch.outputGradient);
  Buffer gateGradients = memory.of(results.gateGradients);
  memory.write(
      outputGradients,
      into -> routing.combineBackward(WIDTH, rows, gates, outputGradient, into, gateGradients));
  memory.read(gateGradients, results.gateGradients);
  layout.forEachRow(
      (expert, at) -> expert.backward(inputs, at, outputGradients, at, inputGradients, results));
  memory.write(
      results.tokenGradients,
      into -> routing.dispatchBackward(WIDTH, memory.of(inputGradients), into));
  return results;
}

/** Returns one rank's results. The experts' gradients come from the tokens of all. */
Results inOneProcess(List<Batch> batches, int rank) {
  var ours = new Results(batches.get(rank));
  for (Batch batch : batches) {
    Results results = batch == batches.get(rank) ? ours : new Results(batch);
    for (int slot = 0; slot < batch.chosen.length; slot++) {
      Expert expert = Expert.numbered(batch.chosen[slot]);
      int at = slot / TOP_K * WIDTH;
      float[] row = new float[WIDTH];
      float[] rowGradient = new float[WIDTH];
      expert.forward(batch.tokens, at, row, 0);
      for (int i = 0; i < WIDTH; i++) {
        results.output[at + i] += batch.gates[slot] * row[i];
        results.gateGradients[slot] += batch.outputGradient[at + i] * row[i];
        rowGradient[i] = batch.gates[slot] * batch.outputGradient[at + i];
      }
      expert.backward(batch.tokens, at, rowGradient, 0, results.tokenGradients, ours);
    }
  }
  return ours;
}

void compare(String what, float[] found, float[] expected) {
  for (int i = 0; i < expected.length; i++) {
    if (!(Math.abs(found[i] - expected[i]) <= 1e-4 * (1 + Math.abs(expected[i])))) {
      throw new AssertionError(what + "[" + i + "] is " + found[i] + ", not " + expected[i]);
    }
  }
}

static float[] gaussians(Random random, int count) {
  float[] values = new float[count];
  for (int i = 0; i < count; i++) {
    values[i] = (float) random.nextGaussian();
  }
  return values;
}

/** Where this rank's experts have their rows. */
record Layout(TokenExchange exchange, int rows, int[] experts, int[] firstRows, int[] rowCounts) {
  void forEachRow(ObjIntConsumer<Expert> action) {
    for (int i = 0; i < experts.length; i++) {
      Expert expert = Expert.numbered(experts[i]);
      for (int row = firstRows[i]; row < firstRows[i] + rowCounts[i]; row++) {
        action.accept(expert, row * WIDTH);
      }
    }
  }
}

/** Arrays as buffers: themselves or, with a stream, their copies on the GPU. */
record Memory(Communicator comm, DeviceStream stream) {
  Buffer of(float[] values) {
    return place(Buffer.of(values));
  }

  Buffer place(Buffer host) {
    if (stream == null) {
      return host;
    }
    Buffer copy = comm.device().allocate(host.type(), host.count());
    stream.copy(host, copy);
    return copy;
  }

  void read(Buffer buffer, float[] values) {
    if (stream != null) {
      stream.copy(buffer, Buffer.of(values));
    }
  }

  void write(float[] values, Consumer<Buffer> call) {
    Buffer buffer = of(values);
    call.accept(buffer);
    read(buffer, values);
  }
}

/** One rank's tokens, what the gate made of them, and the gradient from the layer above. */
record Batch(float[] tokens, int[] chosen, float[] gates, float[] outputGradient) {
  static Batch of(int rank) {
    var random = new Random(rank);
    int count = 20 + 3 * rank;
    int[] chosen = new int[count * TOP_K];
    float[] gates = new float[count * TOP_K];
    for (int token = 0; token < count; token++) {
      float[] scores = gaussians(random, EXPERTS);
      List<Integer> best =
          IntStream.range(0, EXPERTS)
              .boxed()
              .sorted(Comparator.comparing(expert -> -scores[expert]))
              .limit(TOP_K)
              .toList();
      double total = best.stream().mapToDouble(expert -> Math.exp(scores[expert])).sum();
      for (int slot = 0; slot < TOP_K; slot++) {
        chosen[token * TOP_K + slot] = best.get(slot);
        gates[token * TOP_K + slot] = (float) (Math.exp(scores[best.get(slot)]) / total);
      }
    }
    return new Batch(
        gaussians(random, count * WIDTH), chosen, gates, gaussians(random, count * WIDTH));
  }
}

record Results(
    float[] output, float[] tokenGradients, float[] gateGradients, float[][] expertGradients) {
  Results(Batch batch) {
    this(
        new float[batch.tokens.length],
        new float[batch.tokens.length],
        new float[batch.gates.length],
        new float[EXPERTS][WIDTH * WIDTH]);
  }
}

/** A linear map. */
record Expert(int number, float[] matrix) {
  static Expert numbered(int number) {
    return new Expert(number, gaussians(new Random(1000 + number), WIDTH * WIDTH));
  }

  void forward(float[] in, int inAt, float[] out, int outAt) {
    for (int i = 0; i < WIDTH; i++) {
      for (int o = 0; o < WIDTH; o++) {
        out[outAt + o] += in[inAt + i] * matrix[i * WIDTH + o];
      }
    }
  }

  /** Adds to the input's gradient, which lies as the input does, and to the matrix's. */
  void backward(
      float[] in, int inAt, float[] outGradient, int outAt, float[] inGradient, Results sums) {
    for (int i = 0; i < WIDTH; i++) {
      for (int o = 0; o < WIDTH; o++) {
        inGradient[inAt + i] += matrix[i * WIDTH + o] * outGradient[outAt + o];
        sums.expertGradients[number][i * WIDTH + o] += in[inAt + i] * outGradient[outAt + o];
      }
    }
  }
}
