package io.jccl.cli.launch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;

/** The processes of a {@link Job}. Closing it, or the end of this JVM, ends them all. */
public final class RunningJob implements AutoCloseable {
  /** Time for survivors to learn of a failure and print their own account of it. */
  private static final Duration TO_REPORT = Duration.ofSeconds(2);

  /** Time for shutdown hooks, between SIGTERM and SIGKILL. */
  private static final Duration TO_SHUT_DOWN = Duration.ofSeconds(2);

  private static final long POLL_MILLIS = 200;

  private final Workspace workspace;
  private final boolean keepGoing;
  private final PrintStream reports;
  private final List<Process> ranks = new CopyOnWriteArrayList<>();
  private final List<Relay> relays = new CopyOnWriteArrayList<>();
  private final BlockingQueue<Integer> ended = new LinkedBlockingQueue<>();
  private final Thread onShutdown = new Thread(this::stop, "stop ranks");
  private Restarts restarts = Restarts.NONE;
  private int started;
  private volatile boolean stopping;

  RunningJob(Workspace workspace, boolean keepGoing, PrintStream reports) {
    this.workspace = workspace;
    this.keepGoing = keepGoing;
    this.reports = reports;
    Runtime.getRuntime().addShutdownHook(onShutdown);
  }

  void setRestarts(Restarts restarts) {
    this.restarts = restarts;
  }

  /** Starts the next rank, or one again. */
  synchronized void start(
      int rank, ProcessBuilder builder, PrintStream out, PrintStream err, String tag)
      throws IOException {
    if (stopping) {
      return;
    }
    String name = "process" + started++;
    Process process = builder.command(workspace.enrolled(name, builder.command())).start();
    if (rank < ranks.size()) {
      ranks.set(rank, process);
    } else {
      ranks.add(process);
    }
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

  /**
   * Waits for the job to end, and returns the status of the first rank that failed and was not
   * started again, or 0.
   */
  public int await() throws InterruptedException {
    List<Integer> failed = new ArrayList<>();
    var running = new BitSet();
    running.set(0, ranks.size());
    boolean hasFinished = false;
    while (!running.isEmpty() && (keepGoing || failed.isEmpty())) {
      Integer rank = ended.poll(POLL_MILLIS, MILLISECONDS);
      if (rank == null) {
        if (restarts.isAnyUsed()
            && endStrandedJoiners(running)
            && !hasFinished
            && failed.isEmpty()) {
          report("no rank is left to join, so all are started again.");
          IntStream.range(0, ranks.size()).forEach(each -> restarts.start(each, false));
          running.set(0, ranks.size());
        }
      } else if (process(rank).exitValue() == 0) {
        hasFinished = true;
        running.clear(rank);
      } else if (!hasFinished && !stopping && restarts.take()) {
        report("%s, and is started again (%s).".formatted(describeEnd(rank), restarts));
        restarts.start(rank, true);
      } else {
        failed.add(rank);
        running.clear(rank);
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

  /** Ends the running ranks if all of them wait to join, and returns whether it has. */
  private boolean endStrandedJoiners(BitSet running) throws InterruptedException {
    if (!running.stream().allMatch(rank -> restarts.isWaitingToJoin(process(rank)))) {
      return false;
    }
    running.stream().forEach(rank -> process(rank).toHandle().destroyForcibly());
    while (!running.isEmpty()) {
      running.clear(ended.take());
    }
    return true;
  }

  private String describeEnd(int rank) {
    int status = process(rank).exitValue();
    // Java gives a death by signal as 128 + the signal, as shells do.
    String signal = status > 128 && status <= 128 + 64 ? " (signal " + (status - 128) + ")" : "";
    return "rank %s (pid %s) ended with status %s%s"
        .formatted(rank, process(rank).pid(), status, signal);
  }

  private void report(String message) {
    if (!stopping) {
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
