package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.train.DeviceRouting;
import io.jccl.train.Experts;
import java.util.Arrays;
import java.util.Random;

/** A message round the ranks and a layer of experts, on a stream and by turns in a graph. */
final class ExpertStep {
  private static final int TOKENS = 6;
  private static final int WIDTH = 700;

  private final Communicator comm;
  private final DeviceStream stream;
  private final Buffer chosen;
  private final Buffer tokens;
  private final Runnable work;
  private final DeviceGraph graph;

  /** Closing the communicator frees it all. */
  ExpertStep(Communicator comm, DeviceStream stream) {
    int size = comm.size();
    this.comm = comm;
    this.stream = stream;
    this.chosen = comm.device().allocate(DataType.INT32, 2 * TOKENS);
    this.tokens = comm.device().allocate(DataType.FLOAT32, TOKENS * WIDTH);
    Experts experts = Experts.builder(comm, size).topK(2).on(stream).build();
    DeviceRouting routing = experts.newDeviceRouting(TOKENS, 2 * TOKENS * size);
    Buffer passed = comm.device().allocate(DataType.FLOAT32, tokens.count());
    Buffer rows = comm.device().allocate(DataType.FLOAT32, (long) routing.maxRows() * WIDTH);
    this.work =
        () -> {
          comm.on(stream).sendReceive(tokens, (comm.rank() + 1) % size, passed, left(), 1);
          experts.route(chosen, routing);
          routing.dispatch(WIDTH, passed, rows);
          routing.dispatchBackward(WIDTH, rows, tokens);
        };
    this.graph = stream.capture(work);
  }

  void run(int call) {
    float[] values = new float[TOKENS * WIDTH];
    Arrays.fill(values, comm.rank() + call);
    stream.copy(Buffer.of(values), tokens);
    var random = new Random(31L * call + comm.rank());
    stream.copy(Buffer.of(random.ints(2 * TOKENS, 0, comm.size()).toArray()), chosen);
    if (call % 2 == 0) {
      work.run();
    } else {
      graph.launch(stream);
    }
    stream.copy(tokens, Buffer.of(values));
    assertThat(values).containsOnly(2f * (left() + call));
  }

  private int left() {
    return (comm.rank() + comm.size() - 1) % comm.size();
  }
}
