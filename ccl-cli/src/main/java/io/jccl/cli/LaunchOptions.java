package io.jccl.cli;

import io.jccl.cli.launch.Binding;
import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.Jvm;
import io.jccl.cli.launch.Nodes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that starts ranks. */
final class LaunchOptions {
  @Option(
      names = "--nodes",
      paramLabel = "K|3,2",
      description = "Deal the ranks into K pretend nodes, or into nodes of these sizes.")
  @Nullable String nodes;

  @Option(
      names = "--bind-to",
      paramLabel = "core|none",
      description = "Pin each rank to a core. Default: none.")
  Binding binding = Binding.NONE;

  @Option(
      names = {"-J", "--jvm-option"},
      paramLabel = "OPTION",
      description = "An option for each rank's JVM, such as -J-Xmx2g. May be repeated.")
  List<String> jvmOptions = new ArrayList<>();

  /** Returns the JVM of a rank. */
  Jvm jvm() {
    return new Jvm(jvmOptions);
  }

  /** Returns a job placed as these options ask. */
  Job job(int ranks) {
    Job job = new Job(ranks).binding(binding);
    return nodes == null ? job : job.nodes(Nodes.parse(nodes, ranks));
  }

  /** Returns the one process of a command that another launcher has placed. */
  Job standIn() {
    if (nodes != null || binding == Binding.CORE) {
      throw new IllegalArgumentException("--nodes and --bind-to need --np.");
    }
    return Job.standIn();
  }
}
