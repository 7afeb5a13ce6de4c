package io.jccl.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Console;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The JVM's ahead-of-time cache of the library, loaded and linked, which halves the time to
 * connect. It is made on first use, for one JVM and one set of jars.
 */
final class AotCache {
  private static final String TRAINING = "io.jccl.runtime.info.AotTraining";
  private static final int TRAINING_SECONDS = 120;

  /** Options with which the JVM would refuse ours. */
  private static final Pattern CONFLICTING =
      Pattern.compile("AOT|Xshare|SharedArchive|ArchiveClasses");

  private static final Pattern OTHERS_SETTINGS = Pattern.compile("[JHN]CCL_.*|.*JAVA.*_OPTIONS");

  private AotCache() {}

  /**
   * Returns the options that use the cache; none if there can be no cache.
   *
   * @param java the command up to the options that name the modules
   */
  static List<String> options(
      List<String> java, Collection<Path> modules, List<String> usersOptions) {
    String others =
        usersOptions + System.getenv("JAVA_TOOL_OPTIONS") + System.getenv("JDK_JAVA_OPTIONS");
    if (CONFLICTING.matcher(others).find() || !modules.stream().allMatch(Files::isRegularFile)) {
      return List.of();
    }
    try {
      Path cache = pathOf(java, modules);
      if (!Files.exists(cache)) {
        createUnlessAnotherDoes(java, cache);
      }
      // A cache that does not suit the user's options is no fault, and must not show in the output.
      return Files.size(cache) == 0
          ? List.of()
          : List.of("-XX:AOTCache=" + cache, "-Xlog:aot*=off,cds*=off");
    } catch (IOException _) {
      return List.of(); // The folder is read-only or full, and ranks merely start more slowly.
    }
  }

  /**
   * A folder stands for an installation on one kind of processor, since hosts may share a home and
   * the cache holds machine code. The file stands for its present version.
   */
  private static Path pathOf(List<String> java, Collection<Path> modules) throws IOException {
    var version = new StringBuilder(Runtime.version().toString());
    for (Path jar : modules) {
      version.append(Files.size(jar)).append(Files.getLastModifiedTime(jar));
    }
    Optional<String> processor;
    try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
      processor = lines.filter(line -> line.matches("(flags|Features)\\s*:.*")).findFirst();
    }
    String home = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return (home.isBlank() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(home))
        .resolve("jccl", "aot", nameOf(List.of(java, processor)), nameOf(version) + ".aot");
  }

  /** Of ranks that start together one makes it, and the others start without. */
  private static void createUnlessAnotherDoes(List<String> java, Path cache) throws IOException {
    Path folder = Files.createDirectories(cache.resolveSibling(""));
    Path lockFile = folder.resolve("lock");
    try (FileChannel file = FileChannel.open(lockFile, CREATE, WRITE);
        FileLock lock = file.tryLock()) {
      if (lock != null && !Files.exists(cache)) {
        create(java, folder, cache);
      }
      if (lock != null) {
        Files.deleteIfExists(lockFile);
      }
    }
  }

  /** After a failure the file is empty, so that later runs do not try again. */
  private static void create(List<String> java, Path folder, Path cache) throws IOException {
    try (DirectoryStream<Path> outdated = Files.newDirectoryStream(folder, "*.aot")) {
      for (Path each : outdated) {
        Files.deleteIfExists(each);
      }
    }
    Path draft = Files.createTempFile(folder, "", ".draft");
    try {
      // A script that reads the output expects only the ranks'.
      if (Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()) {
        System.err.println("jccl: making an AOT cache, once, so that ranks start sooner");
      }
      if (!train(java, draft)) {
        Files.deleteIfExists(draft);
        Files.createFile(draft);
      }
      Files.move(draft, cache, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** It records no profiles, with which the JIT would compile for the training's calls. */
  private static boolean train(List<String> java, Path output) throws IOException {
    List<String> command = new ArrayList<>(java);
    command.addAll(
        List.of(
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-AOTRecordTraining",
            "-XX:AOTCacheOutput=" + output,
            "--class-path",
            "",
            TRAINING));
    var builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.DISCARD);
    builder.environment().keySet().removeIf(OTHERS_SETTINGS.asMatchPredicate());
    Process process = builder.start();
    try {
      return process.waitFor(TRAINING_SECONDS, TimeUnit.SECONDS) && process.exitValue() == 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    } finally {
      process.destroyForcibly();
    }
  }

  private static String nameOf(Object key) {
    return UUID.nameUUIDFromBytes(key.toString().getBytes(UTF_8)).toString();
  }
}
