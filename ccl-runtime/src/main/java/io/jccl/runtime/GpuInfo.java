package io.jccl.runtime;

import io.jccl.runtime.device.Accelerator.Properties;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.topology.NvLinks;

/**
 * What a rank tells the others of its GPU.
 *
 * @param usersInProcess the ranks of its process that use the GPU, in any communicator
 * @param knownUsers the ranks that its other communicators have found there
 */
record GpuInfo(Properties gpu, int usersInProcess, int knownUsers) {
  static GpuInfo decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return new GpuInfo(
        new Properties(
            in.text(),
            in.text(),
            in.smallNumber(),
            in.smallNumber(),
            in.number() != 0,
            in.list(Message.Reader::text)),
        in.smallNumber(),
        in.smallNumber());
  }

  byte[] encode() {
    return new Message()
        .text(gpu.uuid())
        .text(gpu.busId())
        .number(gpu.computeCapability())
        .number(gpu.multiprocessors())
        .number(gpu.hasMps() ? 1 : 0)
        .list(gpu.nvLinks(), Message::text)
        .number(usersInProcess)
        .number(knownUsers)
        .toBytes();
  }

  NvLinks nvLinks() {
    return new NvLinks(gpu.busId(), gpu.computeCapability(), gpu.nvLinks());
  }
}
