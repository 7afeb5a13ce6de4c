package io.jccl.tests.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A program may try to connect again and again. It runs by itself, so that the counts are its own.
 */
class FailedConnectTest {
  @ParameterizedTest
  @ValueSource(strings = {"settings", "topology", "network"})
  void itLeavesNoDescriptorAndNoMapping(String fault, @TempDir Path directory) throws Exception {
    List<String> counts = new ProcessJob("1").run(0, Retrier.class, fault, directory.toString());
    assertThat(counts).hasSize(3).containsOnly(counts.getFirst());
  }

  static final class Retrier {
    static void main(String[] args) throws IOException {
      for (int attempt = 0; attempt < 4; attempt++) {
        String meeting = Files.createTempDirectory(Path.of(args[1]), "").toString();
        List<Throwable> failures =
            ThreadJob.inParallel(
                3,
                rank -> {
                  Config.Builder config = ThreadJob.config(rank, 3, meeting).nodeId("n" + rank / 2);
                  if (rank == 1) {
                    faultOf(args[0]).accept(config);
                  }
                  Communicator.connect(config.build()).close();
                });
        assertThat(failures).doesNotContainNull();
        if (attempt > 0) {
          IO.println(resources());
        }
      }
    }

    private static Consumer<Config.Builder> faultOf(String name) {
      return switch (name) {
        case "settings" -> config -> config.bufferMegabytes(3);
        case "topology" -> config -> config.topologyFile(Path.of("/dev/null"));
        default -> config -> config.network("none");
      };
    }

    private static String resources() throws IOException {
      try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"));
          Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
        return descriptors.count()
            + " "
            + mappings.filter(line -> line.contains("/dev/shm")).count();
      }
    }
  }
}
