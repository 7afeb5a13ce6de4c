package io.jccl.runtime;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.device.GpuChoice;
import io.jccl.runtime.device.SetupException;
import io.jccl.runtime.settings.CudaMode;
import io.jccl.selector.Execution;
import io.jccl.spi.CollectiveCheck;
import io.jccl.topology.Hardware;
import io.jccl.topology.NvLinks;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Readies all ranks for device calls together: they find each other's GPUs and agree on a mode. */
final class DeviceSetup {
  private static final String FAILURE = "Device calls cannot be set up";
  private static final String QUEUES = "CUDA_DEVICE_MAX_CONNECTIONS";

  private final Context context;
  private final long id;
  private final Group members;
  private final int rank;
  private final CollectiveCheck check;
  private final Supplier<Accelerator> gpu;
  private final GpuChoice choice;
  private final Accelerator.Host host;
  private List<GpuInfo> gpus = List.of();
  private @Nullable DeviceExecutor executor;

  /** What a rank has once it is ready. */
  record Ready(DeviceExecutor executor, Execution mode, Topology topology) {}

  DeviceSetup(
      Context context,
      long id,
      Group members,
      CollectiveCheck check,
      Supplier<Accelerator> gpu,
      Accelerator.Host host) {
    this.context = context;
    this.id = id;
    this.members = members;
    this.rank = members.ranks().rank();
    this.check = check;
    this.gpu = gpu;
    this.choice = context.gpuChoice();
    this.host = host;
  }

  /** Returns once all ranks are ready. If that fails on any, it fails on all and leaves nothing. */
  Ready run() {
    try {
      gpus = check.everywhere(FAILURE, this::describeGpu).stream().map(GpuInfo::decode).toList();
      choice.noteUsers(usersOf(own()));
      var group = new ConnectedGroup(context, id, members, check, gpus);
      boolean isAutomatic = context.settings().cudaMode() == CudaMode.AUTO;
      boolean kernel = attempt(CudaMode.KERNEL, () -> kernel(group, isAutomatic));
      if (!kernel && !attempt(CudaMode.DIRECT, () -> gpu.get().direct(host, group, isAutomatic))) {
        group.log("The CUDA mode is staged.");
      }
      List<Site> sites =
          check.everywhere(FAILURE, this::complete).stream().map(Site::decode).toList();
      Execution mode = kernel ? Execution.ONE_KERNEL : Execution.HOST_DRIVEN;
      return new Ready(requireNonNull(executor), mode, Topology.of(sites));
    } catch (RuntimeException e) {
      if (executor != null) {
        executor.close();
      }
      throw e;
    }
  }

  private byte[] describeGpu() {
    return new GpuInfo(gpu.get().properties(), choice.usersInProcess(), choice.knownUsers())
        .encode();
  }

  /** Tries a mode if the settings allow it, and returns whether all ranks now have it. */
  private boolean attempt(CudaMode mode, Supplier<DeviceExecutor> maker) {
    CudaMode wanted = context.settings().cudaMode();
    if (wanted != mode && wanted != CudaMode.AUTO) {
      return false;
    }
    try {
      executor = maker.get();
      context.settings().log(() -> "The CUDA mode is " + mode + ".");
      return true;
    } catch (SetupException e) {
      if (wanted == mode) {
        throw new JcclException(
            "%s: JCCL_CUDA_MODE asks for %s, which does not work: %s"
                .formatted(FAILURE, mode, e.getMessage()),
            e);
      }
      context.settings().log(() -> "The CUDA mode is not %s: %s".formatted(mode, e.getMessage()));
      return false;
    }
  }

  private DeviceExecutor kernel(ConnectedGroup group, boolean isAutomatic) {
    int blocks = Integer.MAX_VALUE;
    for (int peer = 0; peer < gpus.size(); peer++) {
      GpuInfo info = gpus.get(peer);
      int users = usersOf(info);
      // Threads get no promise that their kernels run at once, and processes only from MPS.
      if (isAutomatic && users > 1 && (info.usersInProcess() > 1 || !info.gpu().hasMps())) {
        throw new SetupException("rank %s shares its GPU.".formatted(peer));
      }
      if (users > info.gpu().multiprocessors()) {
        throw new SetupException(
            "%s ranks share the GPU of rank %s, which has only %s multiprocessors."
                .formatted(users, peer, info.gpu().multiprocessors()));
      }
      blocks = Math.min(blocks, info.gpu().multiprocessors() / users);
    }
    if (own().usersInProcess() > 1 && System.getenv(QUEUES) == null) {
      System.getLogger("io.jccl")
          .log(
              Level.WARNING,
              "Threads that share a GPU in the CUDA mode kernel can block each other in one hardware"
                  + " queue. Start the process with %s=32.".formatted(QUEUES));
    }
    return gpu.get().kernel(host, group, blocks, own().usersInProcess() > 1);
  }

  /** Falls back on the mode that needs nothing, and returns this rank's site. */
  private byte[] complete() {
    if (executor == null) {
      // Streams of one context may share a hardware queue, where one rank's gate blocks another.
      executor = gpu.get().staged(host, gpus.stream().allMatch(info -> info.usersInProcess() <= 1));
    }
    Site throughPcie = site().onPcie(gpu.get().ordinal());
    if (!executor.usesPeerAccess()) {
      return throughPcie.encode();
    }
    Hardware hardware = hardware();
    return hardware
        .gpuAt(own().gpu().busId())
        .map(found -> site().onGpu(hardware, found.index()))
        .orElse(throughPcie)
        .encode();
  }

  /** The driver knows the NVLinks better than hwloc does, but a file that lists some prevails. */
  private Hardware hardware() {
    Hardware known = context.hardware();
    int node = members.topology().nodeOf(rank);
    List<NvLinks> reports =
        IntStream.range(0, gpus.size())
            .filter(peer -> members.topology().nodeOf(peer) == node)
            .mapToObj(peer -> gpus.get(peer).nvLinks())
            .toList();
    boolean isStated = context.settings().topologyFile().isPresent() && !known.gpuLinks().isEmpty();
    return isStated || reports.stream().allMatch(report -> report.farEnds().isEmpty())
        ? known
        : known.withGpus(reports);
  }

  private int usersOf(GpuInfo info) {
    long here = gpus.stream().filter(other -> other.gpu().uuid().equals(info.gpu().uuid())).count();
    return Math.max((int) here, Math.max(info.usersInProcess(), info.knownUsers()));
  }

  private Site site() {
    return context.peers().siteOf(context.settings().rank());
  }

  private GpuInfo own() {
    return gpus.get(rank);
  }
}
