package io.jccl.ucx;

import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.util.Map;

/** The network that {@code JCCL_NET=ucx} asks for. */
public final class UcxProvider implements NetworkProvider {
  /** Loads nothing. */
  public UcxProvider() {}

  @Override
  public String name() {
    return "ucx";
  }

  @Override
  public int priority() {
    return 10;
  }

  @Override
  public int maxPayload() {
    return Frame.MAX_PAYLOAD;
  }

  @Override
  public String describe() {
    Version version = Library.require();
    trialContext(version).close();
    return "UCX " + version;
  }

  @Override
  public ForDevices forDevices() {
    Version version = Library.require();
    try (var context = trialContext(version)) {
      context.requireCudaMemory();
    }
    return (member, range, nic, gpuDirectOnly) ->
        new UcxDeviceNetwork(
            member, range, Devices.of(member.address()).preferring(nic), gpuDirectOnly, version);
  }

  @Override
  public Network open(Member member) {
    return open(member, false);
  }

  @Override
  public Network openOneSided(Member member) {
    return open(member, true);
  }

  @Override
  public String tryOut(Member member) {
    try (UcxNetwork network = open(member, false)) {
      Resources resources = network.resources();
      resources
          .unusedRdma(Devices.of(member.address()), System.getenv())
          .ifPresent(warning -> System.getLogger("io.jccl").log(Level.WARNING, warning));
      return name() + " over " + resources;
    }
  }

  private static UcxNetwork open(Member member, boolean oneSided) {
    Version version = Library.require();
    Devices devices = Devices.of(member.address()).preferring(member.nics());
    Map<String, String> settings =
        Tuning.within(member.ports(), Tuning.of(devices, version, System.getenv()), version);
    Context context = new Context(settings, member.size(), oneSided);
    if (context.supportsCudaMemory()) {
      // Moving host memory must never make a call of the driver, which a stream could block.
      context.close();
      context = new Context(Tuning.withoutCuda(settings), member.size(), oneSided);
    }
    try {
      return new UcxNetwork(member, context);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
  }

  private static Context trialContext(Version version) {
    return new Context(Tuning.of(InetAddress.getLoopbackAddress(), version), 1);
  }
}
