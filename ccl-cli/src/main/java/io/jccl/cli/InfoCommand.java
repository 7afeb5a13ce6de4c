package io.jccl.cli;

import io.jccl.cli.launch.Jvm;
import io.jccl.runtime.info.Facility;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** {@code jccl info}. It probes in a JVM like a rank's, since this one has other flags. */
@Command(name = "info", description = "Show what works on this machine, and how to mend the rest.")
final class InfoCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, InterruptedException {
    List<String> command = new Jvm(List.of()).command(Probe.class, List.of());
    Process probe = new ProcessBuilder(command).redirectErrorStream(true).start();
    probe.inputReader().lines().forEach(System.out::println);
    return probe.waitFor();
  }

  /** The other JVM's program. */
  public static final class Probe {
    private Probe() {}

    public static void main(String[] args) {
      System.out.printf("JCCL %s on Java %s%n", Facility.version(), Runtime.version());
      for (Facility facility : Facility.probeAll()) {
        System.out.printf(
            "%-8s %-4s %s%n", facility.name(), facility.works() ? "yes" : "no", facility.detail());
      }
    }
  }
}
