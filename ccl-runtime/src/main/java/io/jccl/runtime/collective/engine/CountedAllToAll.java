package io.jccl.runtime.collective.engine;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.device.KernelPath;
import io.jccl.spi.HostBuffer;
import org.jspecify.annotations.Nullable;

/** An allToAllV whose counts are in buffers. Only a kernel can leave them on the device. */
record CountedAllToAll(Engine engine, Issuer issuer, DeviceIssuer devices) {
  private static final CallKind KIND = CallKind.COUNTED_ALL_TO_ALL;

  /** The input or the output, with its blocks. */
  record Side(String name, Buffer data, Buffer counts, @Nullable Buffer offsets) {}

  void run(Side in, Side out) {
    boolean isOnDevice = devices.takes(in.data, out.data);
    KernelPath path = isOnDevice ? devices.kernelPath(KIND).orElse(null) : null;
    if (path != null) {
      devices.issueUnscheduled(
          KIND,
          in.data,
          0,
          0,
          plan -> {
            KernelPath.Blocks sent = onDevice(in);
            KernelPath.Blocks received = onDevice(out);
            requireCompatible(sent, received);
            return path.prepareAllToAllV(sent, received, plan, issuer.key().stream());
          });
      return;
    }
    long @Nullable [][] numbers;
    try {
      numbers =
          new long[][] {
            fetch(in.counts, "the counts of the input", isOnDevice),
            fetch(in.offsets, "the offsets of the input", isOnDevice),
            fetch(out.counts, "the counts of the output", isOnDevice),
            fetch(out.offsets, "the offsets of the output", isOnDevice)
          };
    } catch (IllegalArgumentException e) {
      throw engine.refuseInTurn(CallKind.ALL_TO_ALL_V, e);
    }
    issuer.run(
        CallKind.ALL_TO_ALL_V,
        in.data,
        out.data,
        null,
        0,
        numbers[0],
        numbers[1],
        numbers[2],
        numbers[3]);
  }

  private KernelPath.Blocks onDevice(Side side) {
    return new KernelPath.Blocks(
        devices.require(side.data, side.name),
        numbersOnDevice(side.counts, "the counts of " + side.name),
        side.offsets == null ? null : numbersOnDevice(side.offsets, "the offsets of " + side.name));
  }

  private HostBuffer numbersOnDevice(Buffer numbers, String name) {
    HostBuffer extent = devices.require(numbers, "the buffer with " + name);
    requireOneForEachRank(numbers, name);
    return extent;
  }

  private long @Nullable [] fetch(@Nullable Buffer numbers, String name, boolean isOnDevice) {
    if (numbers == null) {
      return null;
    }
    if (isOnDevice) {
      var _ = numbersOnDevice(numbers, name);
      long[] copy = new long[engine.size()];
      devices.download(numbers, Buffer.of(copy));
      return copy;
    }
    requireOneForEachRank(numbers, name);
    if (!(numbers instanceof HostBuffer host) || !host.isAlive()) {
      throw new IllegalArgumentException(name + " must be in live host memory, as the data is");
    }
    return host.segment().toArray(JAVA_LONG_UNALIGNED);
  }

  private void requireOneForEachRank(Buffer numbers, String name) {
    if (!numbers.type().equals(DataType.INT64) || numbers.count() != engine.size()) {
      throw new IllegalArgumentException(
          "%s must be %s x INT64, not %s".formatted(name, engine.size(), numbers));
    }
  }

  private static void requireCompatible(KernelPath.Blocks in, KernelPath.Blocks out) {
    if (in.data().lane() != out.data().lane()) {
      throw new IllegalArgumentException(
          "the input's type is %s but the output's is %s"
              .formatted(in.data().type(), out.data().type()));
    }
    for (HostBuffer read :
        new HostBuffer[] {in.data(), in.counts(), in.offsets(), out.counts(), out.offsets()}) {
      if (read != null && read.overlaps(out.data())) {
        throw new IllegalArgumentException("the output overlaps another buffer of the call");
      }
    }
  }
}
