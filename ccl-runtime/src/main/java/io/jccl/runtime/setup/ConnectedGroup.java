package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.device.Accelerator.Properties;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.device.SetupException;
import io.jccl.runtime.settings.GpuDirect;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.topology.Hardware;
import io.jccl.topology.Nic;
import java.util.List;
import java.util.function.Supplier;

/** The {@link DeviceGroup} of a connected communicator. */
record ConnectedGroup(Wiring wiring, Exchange exchange, List<GpuInfo> gpus) implements DeviceGroup {
  @Override
  public int rank() {
    return exchange.rank();
  }

  @Override
  public int size() {
    return gpus.size();
  }

  @Override
  public int nodeOf(int rank) {
    return wiring.topology().nodeOf(rank);
  }

  @Override
  public boolean sharesProcess(int rank) {
    return wiring.sharesProcess().test(rank);
  }

  @Override
  public Properties gpuOf(int rank) {
    return gpus.get(rank).gpu();
  }

  @Override
  public List<byte[]> everywhere(Supplier<byte[]> step) {
    return exchange.everywhere(step, SetupException::new);
  }

  @Override
  public Network openNetwork() {
    return wiring.proxyNetwork().get();
  }

  @Override
  public DeviceNetwork openDeviceNetwork(DeviceNetwork.Range range, boolean provedOnly) {
    GpuDirect wanted = wiring.settings().gpuDirect();
    if (provedOnly && wanted == GpuDirect.OFF) {
      throw new JcclException("JCCL_GPUDIRECT is off.");
    }
    Hardware hardware = wiring.hardware().get();
    List<String> nic =
        hardware
            .gpuAt(gpuOf(rank()).busId())
            .flatMap(hardware::nearestNic)
            .map(Nic::names)
            .orElse(List.of());
    var member = new Member(rank(), size(), wiring.meeting().address(), wiring.meeting().secret());
    return new NetworkSetup(wiring.settings().network())
        .forDevices()
        .open(member, range, nic, provedOnly && wanted != GpuDirect.FORCE);
  }

  @Override
  public void log(String line) {
    wiring.settings().log(() -> line);
  }
}
