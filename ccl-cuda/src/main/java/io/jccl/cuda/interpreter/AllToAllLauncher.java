package io.jccl.cuda.interpreter;

import io.jccl.cuda.driver.PtxModule;
import io.jccl.runtime.device.KernelPath.Blocks;
import io.jccl.spi.HostBuffer;

/** The kernel of all_to_all.cu, and its arguments. For one thread. */
final class AllToAllLauncher {
  private final KernelSite site;
  private final PtxModule.Kernel kernel;
  private final KernelArguments arguments;

  AllToAllLauncher(KernelSite site) {
    this.site = site;
    this.kernel = site.load("all_to_all");
    this.arguments = new KernelArguments(site.addresses());
  }

  PreparedKernel prepare(Blocks in, Blocks out) {
    site.connectAll();
    int channels = site.layout().channels();
    return new PreparedKernel.Plain(
        channels,
        (stream, turn) -> {
          arguments.begin(turn);
          add(in);
          add(out);
          arguments
              .addInt(site.group().rank())
              .addInt(in.data().lane().byteSize())
              .addInt(site.layout().slotBytes())
              .launch(kernel, stream, channels);
        });
  }

  private void add(Blocks side) {
    HostBuffer offsets = side.offsets();
    arguments
        .add(side.data().address())
        .add(side.data().count())
        .add(side.counts().address())
        .add(offsets == null ? 0 : offsets.address());
  }
}
