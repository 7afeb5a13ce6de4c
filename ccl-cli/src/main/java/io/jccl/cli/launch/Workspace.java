package io.jccl.cli.launch;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A private temporary directory and some processes, none of which outlives this JVM.
 *
 * <p>A JVM that gets SIGKILL cannot tidy up, and a rank that is stopped or hung cannot notice that
 * its launcher has gone. So a small shell waits for the end of a pipe from this JVM, and does both.
 */
public final class Workspace implements AutoCloseable {
  // Renaming first shuts out a process that is only now enrolling.
  private static final String JANITOR =
      """
      trap '' HUP INT QUIT TERM
      read -r _
      mv "$1" "$1.ended"
      kill -KILL $(cat "$1.ended"/*.pid)
      rm -rf "$1.ended"
      """;

  private static final String ENROL = "echo $$ >\"$1\" && test -e \"$1\" && shift && exec \"$@\"";

  private final Path directory;
  private final Process janitor;

  private Workspace(Path directory, Process janitor) {
    this.directory = directory;
    this.janitor = janitor;
  }

  /** Makes an empty workspace that only this user can read. */
  public static Workspace create() throws IOException {
    return create(Redirect.PIPE);
  }

  /** Makes one that outlasts an {@link Exec}, and is not to be closed. */
  public static Workspace untilExit() throws IOException {
    return create(Redirect.from(Exec.pipeUntilExit()));
  }

  private static Workspace create(Redirect pipe) throws IOException {
    Path directory = Files.createTempDirectory("jccl-").toAbsolutePath();
    Process janitor =
        new ProcessBuilder("/bin/sh", "-c", JANITOR, "jccl-janitor", directory.toString())
            .redirectInput(pipe)
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.DISCARD)
            .start();
    return new Workspace(directory, janitor);
  }

  /** Makes a directory inside the workspace. */
  public Path newDirectory(String name) throws IOException {
    return Files.createDirectory(directory.resolve(name));
  }

  /** Returns a command that does as the given one, but is killed when the workspace ends. */
  List<String> enrolled(String name, List<String> command) {
    var wrapped =
        new ArrayList<>(List.of("/bin/sh", "-c", ENROL, "jccl", pidFile(name).toString()));
    wrapped.addAll(command);
    return wrapped;
  }

  /** Forgets a process that has ended, since another may be given its id. */
  void forget(String name) {
    pidFile(name).toFile().delete();
  }

  private Path pidFile(String name) {
    return directory.resolve(name + ".pid");
  }

  @Override
  public void close() throws IOException {
    janitor.getOutputStream().close();
    janitor.onExit().join();
  }
}
