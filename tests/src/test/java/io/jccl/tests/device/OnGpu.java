package io.jccl.tests.device;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import java.util.Arrays;

/** A rank with a stream and a buffer of integers on its GPU. */
record OnGpu(Communicator comm, DeviceStream stream, Buffer data) {
  /** Connects threads in the mode kernel. With the emulator's two GPUs, "aa" have one each. */
  static ThreadJob connect(String layout) {
    return ThreadJob.of(layout, config -> config.cudaMode("kernel").bufferMegabytes(1));
  }

  /** Makes the buffers, and sets the GPUs up. */
  static OnGpu of(Communicator comm, int count) {
    var gpu =
        new OnGpu(comm, comm.device().newStream(), comm.device().allocate(DataType.INT32, count));
    gpu.calls().barrier();
    gpu.stream.synchronize();
    return gpu;
  }

  Collectives calls() {
    return comm.on(stream);
  }

  void sum() {
    calls().allReduce(data, ReduceOp.SUM);
  }

  DeviceGraph capture(Runnable work) {
    return stream.capture(work);
  }

  /** Launches a graph, and waits for it. */
  void replay(DeviceGraph graph) {
    graph.launch(stream);
    stream.synchronize();
  }

  void fill(int value) {
    int[] values = new int[(int) data.count()];
    Arrays.fill(values, value);
    stream.copy(Buffer.of(values), data);
  }

  int[] values() {
    int[] values = new int[(int) data.count()];
    stream.copy(data, Buffer.of(values));
    return values;
  }
}
