package io.jccl.runtime;

import io.jccl.JcclException;
import io.jccl.runtime.bootstrap.Hello;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.info.Placed.Placement;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Does {@link io.jccl.runtime.info.Placed#placement}. */
final class Placements {
  private Placements() {}

  static Placement of(CommunicatorResources resources) {
    Context context = resources.context;
    Optional<Accelerator> gpu = gpuOf(resources);
    List<String> nics = new ArrayList<>();
    context.address().ifPresent(address -> nics.add(describe(address)));
    nics.addAll(context.nics());
    gpu.flatMap(own -> context.hardware().gpuAt(own.properties().busId()))
        .flatMap(found -> context.hardware().nearestNic(found))
        .flatMap(nic -> nic.names().stream().findFirst())
        .ifPresent(name -> nics.add(name + " for the GPU"));
    return new Placement(
        Hello.THIS_HOST,
        gpu.map(
                own ->
                    "%s: %s at %s".formatted(own.ordinal(), own.name(), own.properties().busId()))
            .orElse(""),
        gpu.map(own -> own.properties().uuid()).orElse(""),
        String.join(", ", nics),
        context.network().orElse(""));
  }

  private static Optional<Accelerator> gpuOf(CommunicatorResources resources) {
    try {
      return Optional.of(resources.devices.accelerator());
    } catch (JcclException _) {
      return Optional.empty();
    }
  }

  private static String describe(InetAddress address) {
    try {
      NetworkInterface holder = NetworkInterface.getByInetAddress(address);
      return (holder == null ? "" : holder.getName() + " ") + address.getHostAddress();
    } catch (SocketException _) {
      return address.getHostAddress();
    }
  }
}
