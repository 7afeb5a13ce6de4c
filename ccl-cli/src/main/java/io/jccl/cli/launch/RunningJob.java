package io.jccl.cli.launch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** The processes of a {@link Job}. Closing it, or the end of this JVM, ends them all. */
public final class RunningJob implements AutoCloseable {
  /** Time for survivors to learn of a failure and print their own account of it. */
  private static final Duration TO_REPORT = Duration.ofSeconds(2);

  /** Time for shutdown hooks, between SIGTERM and SIGKILL. */
  private static final Duration TO_SHUT_DOWN = Duration.ofSeconds(2);

  private final Workspace workspace;
  private final boolean keepGoing;
  private final @Nullable PrintStream reports;
  private final List<Process> ranks = new CopyOnWriteArrayList<>();
  private final List<Relay> relays = new CopyOnWriteArrayList<>();
  private final BlockingQueue<Integer> ended = new LinkedBlockingQueue<>();
  private final Thread onShutdown = new Thread(this::stop, "stop ranks");
  private volatile boolean stopping;

  RunningJob(Workspace workspace, boolean keepGoing, @Nullable PrintStream reports) {
    this.workspace = workspace;
    this.keepGoing = keepGoing;
    this.reports = reports;
    Runtime.getRuntime().addShutdownHook(onShutdown);
  }

  /** Starts the next rank. */
  void add(ProcessBuilder builder, PrintStream out, PrintStream err, String tag)
      throws IOException {
    int rank = ranks.size();
    String name = "rank" + rank;
    Process process = builder.command(workspace.enrolled(name, builder.command())).start();
    ranks.add(process);
    relays.add(Relay.start(process.getInputStream(), out, tag));
    relays.add(Relay.start(process.getErrorStream(), err, tag));
    var _ =
        process
            .onExit()
            .thenRun(
                () -> {
                  ended.add(rank);
                  workspace.forget(name);
                });
  }

  /** Returns the process of a rank. */
  public Process process(int rank) {
    return ranks.get(rank);
  }

  /** Waits for the job to end, and returns the status of the first rank that failed, or 0. */
  public int await() throws InterruptedException {
    List<Integer> failed = new ArrayList<>();
    for (int left = ranks.size(); left > 0 && (keepGoing || failed.isEmpty()); left--) {
      int rank = ended.take();
      if (process(rank).exitValue() != 0) {
        failed.add(rank);
        if (keepGoing) {
          report(describeEnd(rank) + ".");
        }
      }
    }
    boolean allEnded = endWithin(TO_REPORT);
    terminate();
    if (!keepGoing && !failed.isEmpty()) {
      report(describeEnd(failed.getFirst()) + (allEnded ? "." : ", so the rest were stopped."));
    }
    return failed.isEmpty() ? 0 : process(failed.getFirst()).exitValue();
  }

  private String describeEnd(int rank) {
    int status = process(rank).exitValue();
    // Java gives a death by signal as 128 + the signal, as shells do.
    String signal = status > 128 && status <= 128 + 64 ? " (signal " + (status - 128) + ")" : "";
    return "rank %s (pid %s) ended with status %s%s"
        .formatted(rank, process(rank).pid(), status, signal);
  }

  private void report(String message) {
    if (reports != null && !stopping) {
      reports.println("jccl: " + message);
    }
  }

  private boolean endWithin(Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    for (Process rank : ranks) {
      if (!rank.waitFor(deadline - System.nanoTime(), NANOSECONDS)) {
        return false;
      }
    }
    return true;
  }

  /** Signals through handles, because Process.destroy would also drop unread output. */
  private synchronized void terminate() throws InterruptedException {
    List<ProcessHandle> living = new ArrayList<>();
    for (Process rank : ranks) {
      if (rank.isAlive()) {
        living.add(rank.toHandle());
        rank.descendants().forEach(living::add);
      }
    }
    try {
      living.forEach(ProcessHandle::destroy);
      endWithin(TO_SHUT_DOWN);
    } finally {
      living.forEach(ProcessHandle::destroyForcibly);
    }
    endWithin(TO_SHUT_DOWN);
    for (Relay relay : relays) {
      relay.finish();
    }
    relays.clear();
  }

  private void stop() {
    stopping = true;
    try (workspace) {
      terminate();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public void close() {
    stop();
    try {
      Runtime.getRuntime().removeShutdownHook(onShutdown);
    } catch (IllegalStateException _) {
      // The JVM is shutting down, so the hook has run or is running.
    }
  }
}
