package io.jccl.runtime;

import io.jccl.JcclException;
import io.jccl.runtime.bootstrap.Networks;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.device.Accelerator.Properties;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.device.SetupException;
import io.jccl.runtime.settings.GpuDirect;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.topology.Hardware;
import io.jccl.topology.Nic;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The {@link DeviceGroup} of a connected communicator. */
record ConnectedGroup(
    Context context, long id, Group members, CollectiveCheck check, List<GpuInfo> gpus)
    implements DeviceGroup {
  @Override
  public int rank() {
    return members.ranks().rank();
  }

  @Override
  public int size() {
    return gpus.size();
  }

  @Override
  public int nodeOf(int rank) {
    return members.topology().nodeOf(rank);
  }

  @Override
  public boolean sharesProcess(int rank) {
    return context.peers().isInThisJvm(members.ranks().jobRank(rank));
  }

  @Override
  public Properties gpuOf(int rank) {
    return gpus.get(rank).gpu();
  }

  @Override
  public List<byte[]> everywhere(Supplier<byte[]> step) {
    CollectiveCheck.Outcomes outcomes = check.attempt(step::get);
    Optional<String> trouble = outcomes.firstTrouble(_ -> true);
    if (trouble.isPresent()) {
      throw new SetupException(trouble.get());
    }
    return outcomes.values();
  }

  @Override
  public Network openNetwork() {
    return context.networkProvider().open(context.member(members.ranks(), "proxy " + id));
  }

  @Override
  public DeviceNetwork openDeviceNetwork(DeviceNetwork.Range range, boolean provedOnly) {
    GpuDirect wanted = context.settings().gpuDirect();
    if (provedOnly && wanted == GpuDirect.OFF) {
      throw new JcclException("JCCL_GPUDIRECT is off.");
    }
    Hardware hardware = context.hardware();
    List<String> nic =
        hardware
            .gpuAt(gpuOf(rank()).busId())
            .flatMap(hardware::nearestNic)
            .map(Nic::names)
            .orElse(List.of());
    Member member = context.member(members.ranks(), "devices " + id);
    return new Networks(context.settings().network())
        .forDevices()
        .open(member, range, nic, provedOnly && wanted != GpuDirect.FORCE);
  }

  @Override
  public void log(String line) {
    context.settings().log(() -> line);
  }
}
