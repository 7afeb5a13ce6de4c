package io.jccl.cuda.interpreter;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.interpreter.KernelArguments.Addresses;
import io.jccl.cuda.kernel.Ptx;
import io.jccl.runtime.device.DeviceGroup;
import java.util.function.IntConsumer;

/**
 * What all of one rank's kernels for one communicator have in common.
 *
 * @param stream the library's own
 * @param connector must hear of a peer before a kernel needs it
 * @param resources closed with the communicator
 */
record KernelSite(
    Stream stream,
    DeviceGroup group,
    FifoLayout layout,
    Addresses addresses,
    KernelCalls calls,
    IntConsumer connector,
    Resources resources) {
  Context context() {
    return stream.context();
  }

  boolean isFar(int peer) {
    return group.nodeOf(peer) != group.nodeOf(group.rank());
  }

  void connectAll() {
    for (int peer = 0; peer < group.size(); peer++) {
      connector.accept(peer);
    }
  }

  /** Loads the one kernel of a file of the same name, and enqueues its warm-up. */
  PtxModule.Kernel load(String name) {
    PtxModule.Kernel kernel = Ptx.load(context(), name + ".ptx", resources).kernel(name);
    KernelArguments.warmUp(kernel, stream);
    return kernel;
  }
}
