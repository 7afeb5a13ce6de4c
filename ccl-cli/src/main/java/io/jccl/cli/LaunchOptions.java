package io.jccl.cli;

import io.jccl.cli.launch.Binding;
import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.Nodes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that starts ranks. */
final class LaunchOptions extends JvmOptions {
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

  /** Returns a job placed as these options ask. */
  Job job(int ranks) {
    Job job = new Job(ranks).binding(binding);
    return nodes == null ? job : job.nodes(Nodes.parse(nodes, ranks));
  }

  /** Is for a command whose ranks another launcher places. */
  void requireNoPlacement() {
    if (nodes != null || binding == Binding.CORE) {
      throw new IllegalArgumentException("--nodes and --bind-to need --np.");
    }
  }
}
