package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.JcclException;
import io.jccl.cuda.kernel.ReduceLauncher;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;

/** A process of its own, for what a process decides only once. */
record Probe(Process process, Path output) {
  static Probe start(Path folder, String task, Map<String, String> environment, String... options)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-CreateCoredumpOnCrash"));
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(Probe.class.getName(), task));
    return run(folder, environment, command.toArray(String[]::new));
  }

  /** Starts any other program in the same way. */
  static Probe run(Path folder, Map<String, String> environment, String... command)
      throws IOException {
    Path output = Files.createTempFile(folder, "probe", ".txt");
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().putAll(environment);
    return new Probe(
        builder.redirectErrorStream(true).redirectOutput(output.toFile()).start(), output);
  }

  /** Waits for its end, and returns what it printed. */
  String said() throws IOException, InterruptedException {
    try {
      assertThat(process.waitFor(60, TimeUnit.SECONDS)).as("the probe ended").isTrue();
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
    }
  }

  public static void main(String[] arguments) {
    try {
      System.out.println(perform(arguments[0]));
    } catch (JcclException e) {
      System.out.println("refused: " + e.getMessage());
    }
  }

  @SuppressWarnings("serial")
  private static List<Object> propertiesSetByLoading() {
    List<Object> keys = new ArrayList<>();
    var watched =
        new Properties(System.getProperties()) {
          @Override
          public synchronized Object put(Object key, Object value) {
            keys.add(key);
            return super.put(key, value);
          }
        };
    System.setProperties(watched);
    Driver.describe();
    return keys;
  }

  @SuppressWarnings("restricted")
  private static Object perform(String task) {
    return switch (task) {
      case "describe" -> Driver.describe();
      case "properties" -> propertiesSetByLoading();
      case "kernel" -> ConcurrencyTest.launch();
      case "cublas" -> Cublas.describe();
      case "list" -> Driver.gpus().stream().map(Gpu::pciBusId).toList();
      case "peers" -> Driver.gpus().getFirst().canAccess(Driver.gpus().getLast());
      case "reduction" ->
          ReduceLauncher.open(Driver.gpus().getFirst().retainContext()).usesCublas();
      case "import" -> IpcTest.fillImported(System.getenv("HANDLE"));
      case "touch" -> {
        long address = new DeviceMemory(Driver.gpus().getFirst().retainContext(), 1).address();
        yield "read " + MemorySegment.ofAddress(address).reinterpret(1).get(JAVA_BYTE, 0);
      }
      default -> throw new IllegalArgumentException(task);
    };
  }
}
