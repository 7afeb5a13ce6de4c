package io.jccl.cli.launch;

import io.jccl.spi.Setting;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to start some ranks on this machine.
 *
 * {@snippet :
 * int status = new Job(4).nodes(Nodes.parse("2", 4)).run(jvm.command(program, arguments));
 * }
 */
public final class Job {
  private final int ranks;
  private final Map<String, String> environment = new HashMap<>();
  private @Nullable Nodes nodes;
  private Binding binding = Binding.NONE;
  private boolean keepGoing;
  private int maxRestarts;
  private boolean tagOutput;
  private boolean redirected;
  private PrintStream out = System.out;
  private PrintStream err = System.err;

  /** Describes a job whose ranks meet on loopback. */
  public Job(int ranks) {
    if (ranks < 1) {
      throw new IllegalArgumentException("A job needs at least 1 rank, not " + ranks + ".");
    }
    this.ranks = ranks;
  }

  /** Divides the ranks into nodes that share no memory. */
  public Job nodes(Nodes nodes) {
    this.nodes = nodes;
    return this;
  }

  /** Sets whether to pin each rank to a core. */
  public Job binding(Binding binding) {
    this.binding = binding;
    return this;
  }

  /** Sets whether the other ranks go on when one fails. */
  public Job keepGoing(boolean keepGoing) {
    this.keepGoing = keepGoing;
    return this;
  }

  /** Sets how many failed ranks are started again. With any, the others go on when one fails. */
  public Job maxRestarts(int restarts) {
    if (restarts < 0) {
      throw new IllegalArgumentException("Ranks cannot be restarted " + restarts + " times.");
    }
    this.maxRestarts = restarts;
    return this;
  }

  /** Sets whether each line of output begins with its rank. */
  public Job tagOutput(boolean tagOutput) {
    this.tagOutput = tagOutput;
    return this;
  }

  /** Gives every rank an environment variable. */
  public Job environment(String name, String value) {
    environment.put(name, value);
    return this;
  }

  /** Sends all output to these streams, and gives rank 0 no input. */
  public Job redirect(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
    redirected = true;
    return this;
  }

  /** Runs a command as every rank, and returns the status of the first that fails, or 0. */
  public int run(List<String> command) throws IOException, InterruptedException {
    try (RunningJob running = start(command)) {
      return running.await();
    }
  }

  /** Starts a command as every rank. The caller closes the result. */
  public RunningJob start(List<String> command) throws IOException {
    Cores cores = binding.cores();
    Workspace workspace = Workspace.create();
    var running = new RunningJob(workspace, keepGoing || maxRestarts > 0, err);
    try {
      Path rendezvous = workspace.newDirectory("rendezvous");
      Map<Setting, String> shared =
          Map.of(
              Setting.SIZE, String.valueOf(ranks),
              Setting.RENDEZVOUS, rendezvous.toString(),
              Setting.SECRET, newSecret(),
              Setting.IF_IP, "127.0.0.1");
      Restarts.Starter starter =
          (rank, joins) -> {
            List<String> pinned = new ArrayList<>(command);
            if (cores != null) {
              pinned.addAll(0, List.of("taskset", "--cpu-list", cores.cpusOf(rank, ranks)));
            }
            var process = new ProcessBuilder(pinned);
            settings(rank, shared, joins)
                .forEach((key, value) -> process.environment().put(key.variable(), value));
            process.environment().putAll(environment);
            connectStreams(process, rank);
            running.start(rank, process, out, err, tagOutput ? "[" + rank + "] " : "");
          };
      running.setRestarts(new Restarts(maxRestarts, rendezvous, starter));
      for (int rank = 0; rank < ranks; rank++) {
        starter.start(rank, false);
      }
      return running;
    } catch (IOException | RuntimeException failure) {
      running.close();
      throw failure;
    }
  }

  private Map<Setting, String> settings(int rank, Map<Setting, String> shared, boolean joins) {
    Map<Setting, String> settings = new HashMap<>(shared);
    settings.put(Setting.RANK, String.valueOf(rank));
    settings.put(Setting.JOIN, String.valueOf(joins));
    if (nodes != null) {
      settings.put(Setting.NODE_ID, "node" + nodes.nodeOf(rank));
    }
    return settings;
  }

  private void connectStreams(ProcessBuilder process, int rank) {
    process.redirectInput(
        rank == 0 && !redirected ? Redirect.INHERIT : Redirect.from(new File("/dev/null")));
    process.redirectOutput(tagOutput || redirected ? Redirect.PIPE : Redirect.INHERIT);
  }

  private static String newSecret() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return HexFormat.of().formatHex(secret);
  }
}
