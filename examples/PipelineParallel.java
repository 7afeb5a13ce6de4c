// Trains a stack of residual blocks on a tensor x pipeline x data layout, with a
// one-forward-one-backward schedule. Each rank compares its weights with those of the same training
// in one process, and fails if they differ. With --device, all of it runs on a stream of each GPU.
//
//   ./jccl run -n 8 examples/PipelineParallel.java [--tensor 2] [--pipeline 2] [--device]

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.LocalOperations;
import io.jccl.Messages;
import io.jccl.ReduceOp;
import io.jccl.train.Gradients;

static final int WIDTH = 8;
static final int HIDDEN_PER_RANK = 4;
static final int SAMPLES = 4; // In a microbatch.
static final int MICROBATCHES = 4;
static final int STEPS = 3;
static final float RATE = 0.05f;

void main(String[] args) {
  List<String> flags = List.of(args);
  try (Communicator world = Communicator.connect()) {
    int tensor = option(flags, "--tensor", world.size() % 4 == 0 ? 2 : 1);
    int stages = option(flags, "--pipeline", world.size() / tensor % 2 == 0 ? 2 : 1);
    if (tensor < 1 || stages < 1 || world.size() % (tensor * stages) != 0) {
      throw new IllegalArgumentException(
          "%d ranks do not make replicas of %d x %d.".formatted(world.size(), tensor, stages));
    }
    var layout = new Layout(tensor, stages, world.size() / (tensor * stages));
    var place = new Place(world, flags.contains("--device") ? world.device().newStream() : null);
    int shard = world.rank() % tensor;
    int stage = world.rank() / tensor % stages;
    int replica = world.rank() / tensor / stages;

    try (Communicator shards = world.split(world.rank() / tensor, 0).orElseThrow();
        Communicator pipeline = world.split(replica * tensor + shard, 0).orElseThrow();
        Communicator replicas = world.split(stage * tensor + shard, 0).orElseThrow()) {
      Block ours = new Trainer(layout, place, shards, pipeline).train(replicas);
      Block alone = inOneProcess(layout, new Place(world, null)).get(stage);
      compare(place.read(ours.up), alone.shardOf(alone.up, shard));
      compare(place.read(ours.down), alone.shardOf(alone.down, shard));
    }
    IO.println(
        "shard %d of stage %d in replica %d matches one process".formatted(shard, stage, replica));
  }
}

record Layout(int tensor, int stages, int replicas) {}

/** One rank's part: a shard of one stage's block. */
static final class Trainer {
  final Place place;
  final Communicator pipeline;
  final Collectives messages;
  final Block block;
  final int previous;
  final int next;
  final List<Activations> microbatches = new ArrayList<>();

  Trainer(Layout layout, Place place, Communicator shards, Communicator pipeline) {
    int stage = pipeline.rank();
    this.place = place;
    this.pipeline = pipeline;
    this.messages = place.view(pipeline);
    this.previous = stage == 0 ? Messages.NOBODY : stage - 1;
    this.next = stage == layout.stages - 1 ? Messages.NOBODY : stage + 1;
    Collectives sums = place.view(shards);
    this.block =
        new Block(place, stage, shards.rank(), 1, part -> sums.allReduce(part, ReduceOp.SUM));
    for (int i = 0; i < MICROBATCHES; i++) {
      microbatches.add(block.newActivations());
    }
    // On a GPU, messages become kernels once their communicator has made a collective call there.
    messages.barrier();
    sums.barrier();
  }

  Block train(Communicator replicas) {
    Gradients.Builder builder =
        Gradients.builder(replicas, DataType.FLOAT32).add(block.upGradient).add(block.downGradient);
    try (Gradients gradients =
        (place.stream == null ? builder : builder.on(place.stream)).build()) {
      for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < MICROBATCHES; i++) {
          microbatches.get(i).load(place, step, replicas.rank(), i);
        }
        gradients.clear();
        runSchedule();
        gradients.start(MICROBATCHES * SAMPLES);
        gradients.markReady(0);
        gradients.markReady(1);
        gradients.finish();
        block.update(1);
      }
    }
    return block;
  }

  /** A stage sends one way as it receives the other, so neighbours never block each other. */
  void runSchedule() {
    int ahead = Math.min(MICROBATCHES, pipeline.size() - 1 - pipeline.rank());
    for (int i = 0; i < ahead; i++) {
      messages.receive(microbatches.get(i).input, previous, i);
      messages.send(block.forward(microbatches.get(i)), next, i);
    }
    if (ahead < MICROBATCHES) {
      messages.receive(microbatches.get(ahead).input, previous, ahead);
    }
    for (int i = 0; i < MICROBATCHES; i++) {
      Activations oldest = microbatches.get(i);
      int newest = i + ahead;
      Batch forward = messages.batch().receive(oldest.gradient, next, i);
      if (newest < MICROBATCHES) {
        forward.send(block.forward(microbatches.get(newest)), next, newest);
      }
      forward.run();
      if (next == Messages.NOBODY) {
        oldest.startFromLoss(place.local());
      }
      Batch backward = messages.batch().send(block.backward(oldest), previous, i);
      if (newest + 1 < MICROBATCHES) {
        backward.receive(microbatches.get(newest + 1).input, previous, newest + 1);
      }
      backward.run();
    }
  }
}

List<Block> inOneProcess(Layout layout, Place host) {
  List<Block> blocks =
      IntStream.range(0, layout.stages)
          .mapToObj(stage -> new Block(host, stage, 0, layout.tensor, _ -> {}))
          .toList();
  List<Activations> kept = blocks.stream().map(Block::newActivations).toList();
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < layout.replicas * MICROBATCHES; i++) {
      kept.getLast().load(host, step, i / MICROBATCHES, i % MICROBATCHES);
      kept.getFirst().load(host, step, i / MICROBATCHES, i % MICROBATCHES);
      for (int stage = 0; stage < layout.stages; stage++) {
        Buffer output = blocks.get(stage).forward(kept.get(stage));
        if (stage + 1 < layout.stages) {
          host.local().copy(output, kept.get(stage + 1).input);
        }
      }
      kept.getLast().startFromLoss(host.local());
      for (int stage = layout.stages - 1; stage >= 0; stage--) {
        Buffer gradient = blocks.get(stage).backward(kept.get(stage));
        if (stage > 0) {
          host.local().copy(gradient, kept.get(stage - 1).gradient);
        }
      }
    }
    blocks.forEach(block -> block.update(layout.replicas));
  }
  return blocks;
}

void compare(float[] found, float[] expected) {
  for (int i = 0; i < expected.length; i++) {
    if (!(Math.abs(found[i] - expected[i]) <= 1e-5)) {
      throw new AssertionError("weight " + i + " is " + found[i] + ", not " + expected[i]);
    }
  }
}

static int option(List<String> flags, String name, int otherwise) {
  return flags.contains(name) ? Integer.parseInt(flags.get(flags.indexOf(name) + 1)) : otherwise;
}

static float[] gaussians(long seed, int count, double deviation) {
  var random = new SplittableRandom(seed);
  float[] values = new float[count];
  for (int i = 0; i < count; i++) {
    values[i] = (float) random.nextGaussian(0, deviation);
  }
  return values;
}

/** What a stage keeps of a microbatch between its forward and backward passes. */
record Activations(
    Buffer input, Buffer hidden, Buffer squares, Buffer output, Buffer gradient, Buffer target) {
  void load(Place place, int step, int replica, int microbatch) {
    long seed = (step * 1000L + replica) * 1000 + microbatch;
    place.write(gaussians(seed, SAMPLES * WIDTH, 1), input);
    place.write(gaussians(-1 - seed, SAMPLES * WIDTH, 1), target);
  }

  /** The loss is half the squared error, as a mean over a replica's samples. */
  void startFromLoss(LocalOperations local) {
    float share = 1f / (MICROBATCHES * SAMPLES);
    local.scale(output, share, gradient);
    local.add(target, -share, gradient);
  }
}

/**
 * y = x + (x up')^2 down, where both matrices have a row for each hidden unit. Tensor parallelism
 * deals those out, and sums the shards' parts of y, and of the gradient of x.
 */
static final class Block {
  final Place place;
  final LocalOperations local;
  final Consumer<Buffer> sumOverShards;
  final int units;
  final Buffer up;
  final Buffer down;
  final Buffer upGradient;
  final Buffer downGradient;
  final Buffer[] work = new Buffer[4];

  Block(Place place, int stage, int firstShard, int shards, Consumer<Buffer> sumOverShards) {
    this.place = place;
    this.local = place.local();
    this.sumOverShards = sumOverShards;
    this.units = shards * HIDDEN_PER_RANK;
    this.up = weights(2 * stage, firstShard);
    this.down = weights(2 * stage + 1, firstShard);
    this.upGradient = place.zeros(units * WIDTH);
    this.downGradient = place.zeros(units * WIDTH);
    Arrays.setAll(work, _ -> place.zeros(Math.max(SAMPLES, units) * Math.max(units, WIDTH)));
  }

  Activations newActivations() {
    int tokens = SAMPLES * WIDTH;
    return new Activations(
        place.zeros(tokens),
        place.zeros(SAMPLES * units),
        place.zeros(SAMPLES * units),
        place.zeros(tokens),
        place.zeros(tokens),
        place.zeros(tokens));
  }

  Buffer forward(Activations a) {
    multiply(a.input, transpose(up, units), SAMPLES, a.hidden);
    local.dotRows(1, a.hidden, a.hidden, a.squares);
    multiply(a.squares, down, SAMPLES, a.output);
    sumOverShards.accept(a.output);
    local.add(a.input, 1, a.output);
    return a.output;
  }

  /** Adds to the weights' gradients, and turns the output's gradient into the input's. */
  Buffer backward(Activations a) {
    Buffer product = work[1].slice(0, units * WIDTH);
    Buffer ofSquares = work[2].slice(0, SAMPLES * units);
    Buffer halfOfHidden = work[3].slice(0, SAMPLES * units);
    multiply(transpose(a.squares, SAMPLES), a.gradient, units, product);
    local.add(product, 1, downGradient);
    multiply(a.gradient, transpose(down, units), SAMPLES, ofSquares);
    local.dotRows(1, ofSquares, a.hidden, halfOfHidden);
    multiply(transpose(halfOfHidden, SAMPLES), a.input, units, product);
    local.add(product, 2, upGradient);

    Buffer halfOfInput = work[1].slice(0, SAMPLES * WIDTH);
    multiply(halfOfHidden, up, SAMPLES, halfOfInput);
    sumOverShards.accept(halfOfInput);
    local.add(halfOfInput, 2, a.gradient);
    return a.gradient;
  }

  /** Takes the number of replicas whose gradients have been summed, and not averaged. */
  void update(int replicas) {
    local.add(upGradient, -RATE / replicas, up);
    local.add(downGradient, -RATE / replicas, down);
    local.clear(upGradient);
    local.clear(downGradient);
  }

  float[] shardOf(Buffer matrix, int shard) {
    return place.read(matrix.slice(shard * HIDDEN_PER_RANK * WIDTH, HIDDEN_PER_RANK * WIDTH));
  }

  Buffer weights(long seed, int firstShard) {
    int first = firstShard * HIDDEN_PER_RANK * WIDTH;
    float[] values = gaussians(Long.MIN_VALUE + seed, first + units * WIDTH, 0.15);
    Buffer matrix = place.zeros(units * WIDTH);
    place.write(Arrays.copyOfRange(values, first, values.length), matrix);
    return matrix;
  }

  /** A row of a product is a weighted sum of the right matrix's rows. */
  void multiply(Buffer left, Buffer right, int rows, Buffer product) {
    int inner = (int) left.count() / rows;
    int[] terms = IntStream.range(0, rows * inner).map(i -> i % inner).toArray();
    local.sumRows(right.count() / inner, right, terms, inner, left, product);
  }

  Buffer transpose(Buffer matrix, int rows) {
    int count = (int) matrix.count();
    int[] from = IntStream.range(0, count).map(i -> i % rows * (count / rows) + i / rows).toArray();
    Buffer result = work[0].slice(0, count);
    local.copyRows(1, matrix, from, result, IntStream.range(0, count).toArray());
    return result;
  }
}

/** Where buffers lie: on the host or, with a stream, on the GPU. */
record Place(Communicator world, DeviceStream stream) {
  Collectives view(Communicator comm) {
    return stream == null ? comm : comm.on(stream);
  }

  LocalOperations local() {
    return view(world).local();
  }

  Buffer zeros(int count) {
    return stream == null
        ? Buffer.of(new float[count])
        : world.device().allocate(DataType.FLOAT32, count);
  }

  void write(float[] values, Buffer to) {
    copy(Buffer.of(values), to);
  }

  float[] read(Buffer from) {
    float[] values = new float[(int) from.count()];
    copy(from, Buffer.of(values));
    return values;
  }

  void copy(Buffer from, Buffer to) {
    if (stream == null) {
      local().copy(from, to);
    } else {
      stream.copy(from, to);
    }
  }
}
