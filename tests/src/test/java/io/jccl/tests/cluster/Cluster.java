package io.jccl.tests.cluster;

import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.transport.NeedsUcx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * {@link Hosts} with no {@code JCCL_} variable, and with {@code ssh}, {@code jccl} and {@code rank}
 * on their path. The working directory has the training example as Train.java.
 */
final class Cluster {
  static final String ACCURACY = "test accuracy 0\\.8[4-9]\\d";

  private static final String SET_UP =
      """
      unset ${!JCCL_*}; mkdir /run/bin /run/job; export PATH=/run/bin:$PATH TMPDIR=/run
      cp examples/TrainFashionMnist.java /run/job/Train.java; cd /run/job
      command_of() {
        { echo '#!/bin/bash'; printf '%q ' exec env UCX_NET_DEVICES=eth0 "${@:2}"; echo '"$@"'; } >/run/bin/$1
        chmod +x /run/bin/$1
      }
      command_of jccl XDG_CACHE_HOME="$XDG_CACHE_HOME" "${@:2:$1}"; command_of rank "${@:$1+2}"
      cat >/run/bin/ssh <<'END'; chmod +x /run/bin/ssh
      #!/bin/sh
      while [ "${1#host}" = "$1" ]; do shift; done; host=$1; shift
      exec /run/on ${host#host} env -i PATH="$PATH" HOME=/run TMPDIR=/run sh -c "$*"
      END
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_hwloc_base_binding_policy=none
      """;

  private Cluster() {}

  /** Returns a script's command, in which {@code rank} is a plain JVM with a test's main class. */
  static Command script(int hosts, String script, Class<?> main) throws Exception {
    return withCache(Hosts.script(hosts, SET_UP + script, words(main)));
  }

  static Command scriptAsRoot(int hosts, String script, Class<?> main) throws Exception {
    return withCache(Hosts.scriptAsRoot(hosts, SET_UP + script, words(main)));
  }

  private static List<String> words(Class<?> main) {
    List<String> jccl = Command.jccl().words();
    List<String> words = new ArrayList<>(List.of(String.valueOf(jccl.size())));
    words.addAll(jccl);
    words.addAll(ProcessJob.java(main));
    return words;
  }

  private static Command withCache(Command command) {
    return command.environment("XDG_CACHE_HOME", Command.ROOT.resolve("tests/target/cache"));
  }

  /** Returns the line of docs/clusters.md that starts some program on two hosts. */
  static String documented(String part, String program) throws IOException {
    return Files.readAllLines(Command.ROOT.resolve("docs/clusters.md")).stream()
        .filter(line -> line.startsWith("    ") && line.contains(part))
        .filter(line -> line.endsWith(" jccl exec Train.java"))
        .findFirst()
        .orElseThrow()
        .strip()
        .replace("jccl exec Train.java", program);
  }

  static String documented(String part) throws IOException {
    NeedsUcx.require(
        Files.isDirectory(Path.of("/usr/share/datasets/fashion-mnist")),
        "Fashion-MNIST is absent.");
    return documented(part, "jccl exec Train.java");
  }

  static void require(String program) throws Exception {
    NeedsUcx.require(
        Command.of("sh", "-c", "command -v " + program).run().status() == 0,
        "There is no " + program + " on PATH.");
  }
}
