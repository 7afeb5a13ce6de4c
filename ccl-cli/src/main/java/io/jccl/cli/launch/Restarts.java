package io.jccl.cli.launch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** How often, and how, a job's failed ranks are started again. */
final class Restarts {
  static final Restarts NONE = new Restarts(0, Path.of(""), (_, _) -> {});

  private final int most;
  private final Path rendezvous;
  private final Starter starter;
  private int used;

  /** Starts a rank's process, to connect or to join. */
  interface Starter {
    void start(int rank, boolean joins) throws IOException;
  }

  Restarts(int most, Path rendezvous, Starter starter) {
    this.most = most;
    this.rendezvous = rendezvous;
    this.starter = starter;
  }

  /** Counts a restart, unless none is left. */
  boolean take() {
    boolean isLeft = used < most;
    used += isLeft ? 1 : 0;
    return isLeft;
  }

  boolean isAnyUsed() {
    return used > 0;
  }

  void start(int rank, boolean joins) {
    try {
      starter.start(rank, joins);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether a process has asked to join, and has not been invited yet. */
  boolean isWaitingToJoin(Process process) {
    try (DirectoryStream<Path> requests =
        Files.newDirectoryStream(rendezvous, "*.join-" + process.pid() + "-*")) {
      return requests.iterator().hasNext();
    } catch (IOException _) {
      return false;
    }
  }

  @Override
  public String toString() {
    return "restart " + used + " of " + most;
  }
}
