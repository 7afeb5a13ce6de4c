package io.jccl.tests.device;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Shows that the emulator can fail us: the shipped PTX passes a workload, and fails it once any one
 * fence, acquire, release or barrier is removed or loses the scope of the system.
 */
@Tag("gpu")
@Tag("emulator")
class FenceTest {
  private static final String RESOURCE = "io/jccl/cuda/kernel/interpreter.ptx";
  private static final Pattern ORDERING =
      Pattern.compile(
          "(fence|membar|bar)\\.[^;]*;|(ld|st|atom)\\.(acquire|release|acq_rel)\\.\\w+");
  private static final String STAMP_MASK = "0x7fffffff;";
  private static final String CLEARING_MASK = "0x3fffffff;";

  /** A mutant stops at its first failure, mostly within a turn or two. */
  private static final int TURNS_OF_A_MUTANT = 300;

  @TempDir Path folder;

  @Test
  void theShippedPtxPasses() throws Exception {
    assertThat(run(shipped(), 8)).isEqualTo("passed");
  }

  @Test
  void everyKernelIsOrderedLikeTheOneThatIsMutated() throws IOException {
    List<List<String>> orderings =
        Stream.of(shipped().split("\\.entry "))
            .skip(1)
            .map(
                kernel ->
                    ORDERING.matcher(kernel).results().map(MatchResult::group).sorted().toList())
            .toList();
    assertThat(orderings).hasSize(13).containsOnly(orderings.getFirst());
    assertThat(orderings.getFirst()).hasSize(8);
  }

  @ParameterizedTest
  @Tag("full")
  @MethodSource
  void aMutantFails(String ptx) throws Exception {
    assertThat(run(ptx, TURNS_OF_A_MUTANT)).startsWith("failed");
  }

  /** Stamps that repeat every 16 messages stand in for those that repeat every 2^31. */
  @Test
  void oldPacketsAreClearedBeforeTheirStampComesAgain() throws Exception {
    String shortStamps = shipped().replace(STAMP_MASK, "15;");
    assertThat(run(shortStamps.replace(CLEARING_MASK, "7;"), 4)).isEqualTo("passed");
    assertThat(run(shortStamps, TURNS_OF_A_MUTANT)).startsWith("failed");
  }

  static List<Named<String>> aMutantFails() throws IOException {
    String ptx = shipped();
    int start = ptx.indexOf(".entry interpret_int32");
    List<Named<String>> mutants = new ArrayList<>();
    for (MatchResult found :
        ORDERING.matcher(ptx).region(start, ptx.indexOf(".entry", start + 1)).results().toList()) {
      String text = found.group();
      List<String> weaker =
          text.startsWith("bar")
              ? List.of(text.replace("bar.red.or", "mov").replace(" 0,", ""))
              : List.of(
                  text.replace(".sys", ".gpu"),
                  text.startsWith("fence") ? "" : text.replaceAll("acquire|release", "relaxed"));
      long line = ptx.substring(0, found.start()).lines().count();
      for (String replacement : weaker) {
        mutants.add(
            Named.of(
                "line %d: '%s' as '%s'".formatted(line, text, replacement),
                ptx.substring(0, found.start()) + replacement + ptx.substring(found.end())));
      }
    }
    return mutants;
  }

  private static String shipped() throws IOException {
    try (InputStream in = FenceTest.class.getClassLoader().getResourceAsStream(RESOURCE)) {
      return new String(in.readAllBytes(), US_ASCII);
    }
  }

  /** Runs the workload in a JVM that finds this PTX ahead of the jar's. */
  private String run(String ptx, int turns) throws Exception {
    Path file = folder.resolve(RESOURCE);
    Files.createDirectories(file.getParent());
    Files.writeString(file, ptx);
    List<String> java = ProcessJob.java(Workload.class, Integer.toString(turns));
    int classPath = java.indexOf("-cp") + 1;
    java.set(classPath, folder + File.pathSeparator + java.get(classPath));
    return Command.of(java.toArray())
        .environment("CUEMU_SMS", "1")
        .environment("CUEMU_DELAY_US", "2000")
        .within(170)
        .run()
        .lines()
        .getFirst();
  }

  /** Two ranks with a GPU each. Failing to set them up is an error, and not a failure. */
  static final class Workload {
    private static final int LONG = 100_000;
    private static final Semaphore TURNS = new Semaphore(0);
    private static final Options HURRIED =
        Options.builder().timeout(Duration.ofSeconds(20)).build();

    static void main(String[] args) {
      ThreadJob job = OnGpu.connect("aa");
      job.run(comm -> comm.device().newStream());
      Thread.ofPlatform().daemon().start(Workload::watch);
      Throwable failure =
          job
              .attempt(
                  comm -> {
                    try {
                      work(comm, Integer.parseInt(args[0]));
                    } catch (AssertionError e) {
                      comm.abort(e.getMessage());
                      throw e;
                    }
                  })
              .stream()
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
      String outcome = failure == null ? "passed" : "failed: " + failure;
      IO.println(outcome.contains("INVALID_PTX") ? "not loaded: " + failure : outcome);
      Runtime.getRuntime().halt(0);
    }

    /** A mutant that reads its table too early may loop for ever, where no timeout can end it. */
    private static void watch() {
      try {
        while (TURNS.tryAcquire(25, TimeUnit.SECONDS)) {
          TURNS.drainPermits();
        }
        IO.println("failed: a turn never ended");
        Runtime.getRuntime().halt(0);
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }

    private static void work(Communicator comm, int turns) {
      var gpu = OnGpu.of(comm, LONG);
      try (Communicator alone = comm.split(comm.rank(), 0).orElseThrow()) {
        Buffer copy = comm.device().allocate(DataType.INT32, 64);
        DeviceStream other = comm.device().newStream();
        for (int turn = 1; turn <= turns; turn++) {
          TURNS.release();
          broadcast(gpu, LONG, turn);
          // Only every 16th message reaches the far end of its slot.
          for (int call = 0; call < 32; call++) {
            broadcast(gpu, call % 16 == 0 ? 500 : 1, 1000 * turn + call);
          }
          // No FIFO is involved, so only the kernel's last fence stands before the request's end.
          for (int call = 0; call < 8; call++) {
            gpu.stream().copy(Buffer.of(values(64, turn + call)), gpu.data().slice(0, 64));
            alone
                .on(gpu.stream())
                .async()
                .allReduce(gpu.data().slice(0, 64), copy, ReduceOp.SUM)
                .await();
            expect(other, copy, turn + call);
          }
        }
      }
    }

    private static void broadcast(OnGpu gpu, int count, int seed) {
      Buffer data = gpu.data().slice(0, count);
      if (gpu.comm().rank() == 0) {
        gpu.stream().copy(Buffer.of(values(count, seed)), data);
      }
      gpu.calls().with(HURRIED).broadcast(data, 0);
      expect(gpu.stream(), data, seed);
    }

    private static void expect(DeviceStream stream, Buffer data, int seed) {
      int[] found = new int[(int) data.count()];
      stream.copy(data, Buffer.of(found));
      assertThat(Arrays.mismatch(found, values(found.length, seed)))
          .as("the first wrong element")
          .isNegative();
    }

    private static int[] values(int count, int seed) {
      return IntStream.range(0, count).map(i -> i * 31 + seed).toArray();
    }
  }
}
