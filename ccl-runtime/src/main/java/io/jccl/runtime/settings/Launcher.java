package io.jccl.runtime.settings;

import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import io.jccl.runtime.settings.MeetingPoint.LauncherStore.Protocol;
import io.jccl.runtime.settings.MeetingPoint.ThisHost;
import io.jccl.runtime.settings.MeetingPoint.TorchMaster;
import io.jccl.runtime.settings.Sources.Value;
import io.jccl.spi.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What other launchers tell the ranks that they start. One that may run inside another, and inherit
 * its variables, comes before it.
 */
enum Launcher {
  TORCHRUN("torchrun", "RANK", "WORLD_SIZE") {
    @Override
    boolean started(Sources job) {
      return super.started(job) && job.variable("WORLD_SIZE").isPresent();
    }

    @Override
    Optional<Value> find(Setting setting, Sources job) {
      return inner(job)
          .flatMap(inner -> inner.find(setting, job))
          .or(() -> super.find(setting, job));
    }

    // A script may export these variables once, and then have another launcher start the ranks.
    private Optional<Launcher> inner(Sources job) {
      Optional<String> size = job.variable("WORLD_SIZE").map(Value::text);
      return Stream.of(OPEN_MPI, HYDRA, SLURM)
          .filter(other -> job.variable("TORCHELASTIC_RUN_ID").isEmpty() && other.started(job))
          .findFirst()
          .filter(other -> other.find(Setting.SIZE, job).map(Value::text).equals(size))
          .filter(other -> other.startsRanks(job));
    }

    @Override
    Optional<MeetingPoint> meetingPoint(Sources job) {
      if (holdsAllRanks(job, "LOCAL_WORLD_SIZE") && job.variable("MASTER_PORT").isPresent()) {
        return Optional.of(new ThisHost(identity(job, "MASTER_PORT", "TORCHELASTIC_RUN_ID")));
      }
      Optional<MeetingPoint> ofInner = inner(job).flatMap(inner -> inner.meetingPoint(job));
      // Only that launcher's own ways do without a secret.
      return ofInner
          .filter(point -> !job.hasSecret() && !(point instanceof HostPort))
          .or(() -> job.variable("MASTER_ADDR").flatMap(host -> master(host.text(), job)))
          .or(() -> ofInner);
    }

    private static Optional<MeetingPoint> master(String host, Sources job) {
      return job.variable("MASTER_PORT")
          .map(port -> port.whole(1, 65_534))
          .map(
              port ->
                  new TorchMaster(
                      new HostPort(host, port), new HostPort(host, job.ports().fit(port + 1))));
    }

    @Override
    String lacks() {
      return "MASTER_ADDR and MASTER_PORT are not both set";
    }
  },

  OPEN_MPI("Open MPI's mpiexec", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE") {
    @Override
    Optional<MeetingPoint> meetingPoint(Sources job) {
      return job.variable("PMIX_NAMESPACE")
          .map(
              _ ->
                  holdsAllRanks(job, "OMPI_COMM_WORLD_LOCAL_SIZE")
                      ? new ThisHost(identity(job, "PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR"))
                      : store(Protocol.PMIX, -1));
    }

    @Override
    String lacks() {
      return "PMIX_NAMESPACE is not set";
    }
  },

  HYDRA("MPICH's mpiexec", "PMI_RANK", "PMI_SIZE") {
    // srun can set PMI's variables too, and knows more.
    @Override
    boolean started(Sources job) {
      return super.started(job)
          && (job.variable("MPI_LOCALNRANKS").isPresent() || !SLURM.started(job));
    }

    // No variable names the job, but its ranks on a host all descend from one proxy.
    @Override
    Optional<MeetingPoint> meetingPoint(Sources job) {
      return proxyAbove(ProcessHandle.current())
          .filter(_ -> holdsAllRanks(job, "MPI_LOCALNRANKS"))
          .<MeetingPoint>map(proxy -> new ThisHost("hydra " + proxy.pid()))
          .or(() -> pmiSocket(job));
    }

    @Override
    String lacks() {
      return "PMI_FD is not set";
    }

    private static Optional<ProcessHandle> proxyAbove(ProcessHandle process) {
      return process.info().command().orElse("").endsWith("/hydra_pmi_proxy")
          ? Optional.of(process)
          : process.parent().flatMap(parent -> proxyAbove(parent));
    }
  },

  SLURM("Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS") {
    @Override
    Optional<MeetingPoint> meetingPoint(Sources job) {
      String step = identity(job, "SLURM_JOB_ID", "SLURM_STEP_ID");
      // Below the ports that the kernel hands out, and different for steps that share a host.
      int port = 20_000 + Math.floorMod(step.hashCode(), 10_000);
      return job.variable("SLURM_STEP_NODELIST")
          .map(
              targets ->
                  targets.text().matches("[^,\\[]+")
                      ? new ThisHost(step)
                      : storeOfStep(job)
                          .orElse(
                              new HostPort(firstHostOf(targets.text()), job.ports().fit(port))));
    }

    // Outside srun, a batch script has these variables too, and may start ranks itself.
    @Override
    boolean startsRanks(Sources job) {
      return job.variable("SLURM_STEP_NUM_TASKS").isPresent();
    }

    // With a secret the store is left to the program, which may use MPI too.
    private Optional<MeetingPoint> storeOfStep(Sources job) {
      return pmiSocket(job)
          .or(() -> job.variable("PMIX_NAMESPACE").map(_ -> store(Protocol.PMIX, -1)))
          .or(() -> job.variable("SLURM_SRUN_COMM_PORT").map(_ -> store(Protocol.PMI_LIBRARY, -1)))
          .filter(_ -> !job.hasSecret());
    }

    @Override
    String alternativeToStore() {
      return "Start java or `jccl exec` with `srun --mpi=pmi2`, or give all ranks a JCCL_SECRET.";
    }

    @Override
    String lacks() {
      return "only a program that srun starts learns its hosts, from SLURM_STEP_NODELIST";
    }
  },

  KUBERNETES("a Kubernetes indexed Job", "JOB_COMPLETION_INDEX") {
    // A pod is called JOB-INDEX. If it has a subdomain, its full name is in its hosts file.
    @Override
    Optional<MeetingPoint> meetingPoint(Sources job) {
      String pod = job.variable("HOSTNAME").map(Value::text).orElse("");
      if (!pod.matches(".+-\\d+")) {
        return Optional.empty();
      }
      String first = pod.replaceFirst("\\d+$", "0");
      return namesInHostsFile()
          // With hostNetwork these are the node's names, from which no other follows.
          .filter(name -> name.startsWith(pod + ".") && name.contains(".svc."))
          .findFirst()
          .map(name -> new HostPort(first + name.substring(pod.length()), job.ports().fit(29_500)));
    }

    @Override
    String lacks() {
      return "pods know each other's names only if a headless Service is their subdomain, and without hostNetwork";
    }
  };

  private final String title;
  private final String rank;

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  private final List<String> sizes;

  Launcher(String title, String rank, String... sizes) {
    this.title = title;
    this.rank = rank;
    this.sizes = List.of(sizes);
  }

  /** Returns the one that started this process. */
  static Optional<Launcher> of(Sources job) {
    return Arrays.stream(values()).filter(launcher -> launcher.started(job)).findFirst();
  }

  boolean started(Sources job) {
    return job.variable(rank).isPresent();
  }

  /** Returns whether it has started other processes like this one. */
  boolean startsRanks(Sources job) {
    return true;
  }

  /** Returns what it gives in place of a setting. */
  Optional<Value> find(Setting setting, Sources job) {
    return switch (setting) {
      case RANK -> job.variable(rank);
      case SIZE -> sizes.stream().flatMap(name -> job.variable(name).stream()).findFirst();
      default -> Optional.empty();
    };
  }

  abstract Optional<MeetingPoint> meetingPoint(Sources job);

  /** Returns why it has no meeting point. */
  abstract String lacks();

  String alternativeToStore() {
    return "Have it start java or `jccl exec` itself, or set JCCL_RENDEZVOUS to a directory that all ranks see.";
  }

  MeetingPoint store(Protocol protocol, int descriptor) {
    return new LauncherStore(title, protocol, descriptor, alternativeToStore());
  }

  Optional<MeetingPoint> pmiSocket(Sources job) {
    return job.variable("PMI_FD")
        .map(descriptor -> store(Protocol.PMI_SOCKET, descriptor.whole(0, Integer.MAX_VALUE)));
  }

  /** Returns what to do about a setting that it does not give. */
  String adviceOn(Setting missing) {
    return missing == Setting.SIZE
        ? "Under %s, set it to the number of ranks.".formatted(title)
        : ("This runs under %s, and %s. Set it to a directory that all ranks see, or to rank 0's"
                + " host:port.")
            .formatted(title, lacks());
  }

  private static boolean holdsAllRanks(Sources job, String localSize) {
    return job.variable(localSize).map(Value::text).equals(job.find(Setting.SIZE).map(Value::text));
  }

  private static String identity(Sources job, String first, String second) {
    return job.variable(first).map(Value::text).orElse("")
        + "."
        + job.variable(second).map(Value::text).orElse("");
  }

  /** Reads a list such as {@code rack[1-2]gpu[08-11,15],login}. */
  private static String firstHostOf(String targets) {
    return targets.replaceAll("\\[(\\d+)[^]]*]", "$1").replaceFirst(",.*", "");
  }

  private static Stream<String> namesInHostsFile() {
    try {
      return Arrays.stream(Files.readString(Path.of("/etc/hosts")).split("\\s+"));
    } catch (IOException _) {
      return Stream.empty();
    }
  }
}
