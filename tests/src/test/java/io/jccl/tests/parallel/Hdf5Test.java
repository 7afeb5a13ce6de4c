package io.jccl.tests.parallel;

import static io.jccl.DataType.INT64;
import static io.jccl.tests.cli.Command.quickRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.parallel.Dataset;
import io.jccl.parallel.DistributedArray;
import io.jccl.parallel.Hdf5File;
import io.jccl.parallel.Region;
import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.NeedsUcx;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** HDF5 files, through the real library and beside its own tools. */
class Hdf5Test {
  @TempDir Path directory;

  @BeforeAll
  static void needsTheTools() throws Exception {
    NeedsUcx.require(
        Command.of("sh", "-c", "command -v h5dump").run().status() == 0, "hdf5-tools is absent.");
  }

  @Test
  void fourRanksSaveWhatThreeLoadAndH5dumpReads() throws Exception {
    Path path = directory.resolve("a state.h5");
    try (ThreadJob job = ThreadJob.of("aabb")) {
      job.run(
          comm -> {
            try (DistributedArray array = DistributedArray.create(comm, INT64, 3, 5);
                Hdf5File file = Hdf5File.create(comm, path)) {
              ArraysTest.fill(array);
              file.createGroup("run/empty");
              array.save(file, "run/grid");
              file.createDataset("nothing", DataType.FLOAT32, 0, 4);
              file.setAttribute("run", "step", 7);
              file.setAttribute("run", "step", 8);
              file.setAttribute("run/grid", "dt", 0.25);
              file.setAttribute("/", "title", "état");
              file.save();
            }
          });
    }
    assertThat(String.join(" ", Command.of("h5dump", path).run().lines()).replaceAll(" +", " "))
        .contains("GROUP \"empty\"", "H5T_STD_I64LE", "(2,0): 11, 12, 13, 14, 15", "(0): 0.25");
    try (ThreadJob job = ThreadJob.of("abc")) {
      job.run(comm -> checkSaved(comm, path));
    }
    assertThat(directory.toFile().list()).containsExactly("a state.h5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"LE", "BE"})
  void aContiguousDatasetOfAnotherProgramIsReadAndAChunkedOneRefused(String order)
      throws Exception {
    Path text = Files.writeString(directory.resolve("in.txt"), "1.5 2 3 4 5 -6\n");
    Path settings =
        Files.writeString(
            directory.resolve("in.conf"),
            "PATH a/b\nINPUT-CLASS TEXTFP\nRANK 2\nDIMENSION-SIZES 2 3\nOUTPUT-CLASS FP\nOUTPUT-SIZE 32\n"
                + ("OUTPUT-ARCHITECTURE IEEE\nOUTPUT-BYTE-ORDER " + order + "\n"));
    Path plain = directory.resolve("plain.h5");
    Path packed = directory.resolve("packed.h5");
    Command.of("h5import", text, "-c", settings, "-o", plain).run().lines();
    Command.of("h5repack", "-m", 1, "-l", "CHUNK=1x3", "-f", "GZIP=1", plain, packed).run().lines();
    try (ThreadJob job = ThreadJob.of("ab")) {
      job.run(
          comm -> {
            try (Hdf5File file = Hdf5File.open(comm, plain);
                Hdf5File chunked = Hdf5File.open(comm, packed)) {
              float[] column = new float[2];
              Region region =
                  Region.between(
                      new long[] {0, 2 * comm.rank()}, new long[] {2, 2 * comm.rank() + 1});
              file.dataset("/a/b").read(region, Buffer.of(column));
              assertThat(column).isEqualTo(new float[][] {{1.5f, 4}, {3, -6}}[comm.rank()]);
              assertThatThrownBy(() -> chunked.dataset("a/b"))
                  .hasMessageContainingAll("chunked", "h5repack");
              assertThatThrownBy(() -> Hdf5File.open(comm, text)).hasMessageContaining("no HDF5");
              assertThatThrownBy(() -> Hdf5File.open(comm, directory.resolve("x")))
                  .hasMessageContaining("NoSuchFile");
            }
          });
    }
  }

  @Test
  void inAtomicModeOverlappingWritesDoNotInterleave() {
    Region stripes = Region.of(400, 3);
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            try (Hdf5File file = Hdf5File.create(comm, directory.resolve("a.h5"))) {
              Dataset dataset = file.createDataset("d", DataType.INT32, 400, 4);
              file.setAtomic(true);
              int[] values = new int[1200];
              for (int pass = 1; pass <= 20; pass++) {
                Arrays.fill(values, 3 * pass + comm.rank());
                dataset.write(stripes, Buffer.of(values));
                comm.barrier();
                dataset.read(stripes, Buffer.of(values));
                assertThat(IntStream.of(values).distinct()).hasSize(1);
                assertThat(values[0]).isGreaterThanOrEqualTo(3 * pass);
              }
            }
          });
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void mistakesAreNamedOnAllRanks() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            try (Hdf5File file = Hdf5File.create(comm, directory.resolve("a.h5"))) {
              assertThatThrownBy(() -> file.createDataset("d", INT64, 1 + comm.rank()))
                  .isInstanceOf(MismatchException.class)
                  .hasMessageContainingAll("[1]", "[2]");
              file.createGroup("g");
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> file.createGroup("g"))
                  .withMessageContaining("already has g");
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> file.dataset("x/y"))
                  .withMessageContaining("has no x/y");
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> file.createDataset("d", DataType.BFLOAT16, 1));
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> file.stringAttribute("/", "jccl_format"));
            }
          });
    }
  }

  @Test
  void aFailureAtAnyPointOfCreatingLeavesNothing() {
    var created = new AtomicBoolean();
    for (int calls = 0; !created.get(); calls++) {
      var left = new AtomicInteger(calls);
      ThreadJob.of("aa")
          .attempt(
              comm -> {
                InvocationHandler failing =
                    (_, method, arguments) -> {
                      if (comm.rank() == 1 && left.getAndDecrement() == 0) {
                        comm.abort("it has had enough");
                      }
                      try {
                        return method.invoke(comm, arguments);
                      } catch (InvocationTargetException e) {
                        throw e.getCause();
                      }
                    };
                Class<?>[] types = {Communicator.class};
                var doomed = Proxy.newProxyInstance(getClass().getClassLoader(), types, failing);
                try (comm) {
                  Hdf5File.create((Communicator) doomed, directory.resolve("a.h5")).close();
                  created.compareAndSet(false, comm.rank() == 1 && left.get() >= 0);
                }
              });
      assertThat(directory).isEmptyDirectory();
      assertThat(calls).isLessThan(200);
    }
  }

  @Test
  void aKillDuringASaveLeavesTheOlderFileWhole() throws IOException {
    Path path = directory.resolve("a.h5");
    new ProcessJob("2").run(0, Rank.class, path.toString(), "10", "save");
    byte[] older = Files.readAllBytes(path);
    new ProcessJob("2").run(137, Rank.class, path.toString(), "20", "die");
    assertThat(path).hasBinaryContent(older);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mount -t tmpfs -o size=1m none /mnt | 200000 | save | the disk is full
          mount -t tmpfs -o size=1m none /mnt | 50000  | fill | No space left on device
          for f in /usr/lib/*/libhdf5*.so.*; do mount --bind /dev/null $f; done | 1 | save | libhdf5, 1.10 or later, was not found
          """)
  void troubleIsClearOnEveryRank(String setUp, String count, String mode, String words)
      throws Exception {
    String script =
        """
        mount -t tmpfs none /mnt; %s
        export JCCL_SIZE=2 JCCL_RENDEZVOUS=/run/meeting JCCL_IF_IP=127.0.0.1
        for rank in 0 1; do JCCL_RANK=$rank "$@" & done; finish; rm -f /mnt/filler; ls /mnt
        """;
    List<String> rank = ProcessJob.java(Rank.class, "/mnt/a.h5", count, mode);
    assertThat(Hosts.script(1, script.formatted(setUp), rank).run().lines())
        .hasSize(2)
        .allMatch(line -> line.contains(words));
  }

  @Test
  void aLibraryInTheActiveCondaEnvironmentIsFound() throws Exception {
    String script =
        """
        mount -t tmpfs none /mnt; mkdir /mnt/lib; cp /usr/lib/*/libhdf5*.so.* /mnt/lib
        for f in /usr/lib/*/libhdf5*.so.*; do mount --bind /dev/null $f; done
        CONDA_PREFIX=/mnt JCCL_SIZE=1 JCCL_RANK=0 "$@"; ls /mnt
        """;
    List<String> rank = ProcessJob.java(Rank.class, "/mnt/a.h5", "1", "save");
    assertThat(Hosts.script(1, script, rank).run().lines()).containsExactly("a.h5", "lib");
  }

  @Test
  @Tag("full")
  void theGameOfLifeMatchesOneProcess() throws Exception {
    Command job =
        quickRun("-n", 4, "--nodes", 2, "examples/GameOfLife.java", directory.resolve("life.h5"));
    assertThat(job.environment("JCCL_NET", "tcp").run().lines())
        .singleElement()
        .asString()
        .endsWith("as in one process");
  }

  private static void checkSaved(Communicator comm, Path path) {
    try (DistributedArray array = DistributedArray.create(comm, INT64, 3, 5);
        Hdf5File file = Hdf5File.open(comm, path)) {
      array.load(file.dataset("run/grid"));
      ArraysTest.read(array, array.region());
      assertThat(file.dataset("nothing").region()).isEqualTo(Region.of(0, 4));
      assertThat(file.longAttribute("/", "jccl_format")).isOne();
      assertThat(file.longAttribute("run", "step")).isEqualTo(8);
      assertThat(file.doubleAttribute("run/grid", "dt")).isEqualTo(0.25);
      assertThat(file.stringAttribute("/", "title")).isEqualTo("état");
    }
  }

  /** One rank's program. Its arguments are a path, a count, and what befalls the save. */
  static final class Rank {
    static void main(String[] args) throws Exception {
      long count = Long.parseLong(args[1]);
      try (Communicator comm = Communicator.connect();
          Hdf5File file = Hdf5File.create(comm, Path.of(args[0]))) {
        Dataset dataset = file.createDataset("d", INT64, count);
        if (comm.rank() == 0) {
          if (args[2].equals("fill")) {
            Files.write(Path.of("/mnt/filler"), new byte[900_000]);
          }
          write(dataset, count);
          if (args[2].equals("die")) {
            new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
          }
        }
        file.save();
      } catch (JcclException e) {
        IO.println(e.getMessage());
      }
    }

    private static void write(Dataset dataset, long count) {
      try {
        dataset.write(dataset.region(), Buffer.of(new long[(int) count]));
      } catch (JcclException _) {
        // A careless program goes on, and the save must fail all the same.
      }
    }
  }
}
