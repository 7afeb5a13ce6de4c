package io.jccl.tests.collective;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Determinism;
import io.jccl.DeviceStream;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.algorithms.plan.Plans;
import io.jccl.runtime.call.CallKind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The host's trials in the mode kernel, eagerly and from graphs, on every path that data takes. */
@Tag("gpu")
class KernelResultsTest {
  @ParameterizedTest
  @ValueSource(strings = {"aaa", "aab"})
  void threadsGetTheHostsResultsFromEveryAlgorithm(String layout) {
    try (ThreadJob job = connect(layout, 1)) {
      job.run(comm -> perform(everyAlgorithm(comm.size()), comm));
    }
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "aa",
        "ab",
        "aaaa",
        "aabbb",
        "aaaaaa",
        "aaabbc",
        "abababb",
        "aaaaaaaa",
        "aaaaabbc",
        "aaaabbbb"
      })
  void soDoUpToEightOfThem(String layout) {
    try (ThreadJob job = connect(layout, 2)) {
      job.run(comm -> perform(everyAlgorithm(comm.size()), comm));
    }
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"3", "3+1", "5", "1+2+3", "7", "8", "5+3"})
  void soDoProcesses(String nodes) throws IOException {
    check(new ProcessJob(nodes).environment("CUEMU_DEVICES", 8), "every");
  }

  /** Large enough for whole slots, the unrolled loop, and several rounds on each channel. */
  @ParameterizedTest
  @CsvSource({"FLOAT32, AVG", "BFLOAT16, SUM", "FLOAT8_E4M3, MAX", "INT8, BITWISE_XOR"})
  void longCallsAreRight(BuiltInType type, BuiltInOp op) {
    var random = new Random(type.ordinal());
    List<Trial> trials = new ArrayList<>();
    for (String algorithm : List.of("mesh", "ring")) {
      Options options = Options.builder().algorithm(algorithm).build();
      trials.add(
          Trial.random(CallKind.ALL_REDUCE, type, op, 2, options, random).withCount(150_016));
    }
    try (ThreadJob job = connect("aa", 1)) {
      job.run(comm -> perform(trials, comm));
    }
  }

  /** Random bits hold NaNs, infinities and overflows, which all ranks must store alike. */
  @Test
  void roundingOnTheWayGivesTheHostsBits() {
    try (ThreadJob job = connect("aab", 1)) {
      job.run(
          comm -> {
            for (BuiltInType narrow : BuiltInType.values()) {
              for (int variant = 0; narrow.isNarrowFloat() && variant < 6; variant++) {
                Options.Builder options =
                    Options.builder().scale(0.7).roundEachHop(variant % 3 == 1);
                options =
                    variant < 3
                        ? options.algorithm("ring")
                        : options.determinism(Determinism.STRICT);
                options = variant % 3 == 2 ? options.wireType(narrow) : options;
                DataType type = variant % 3 == 2 ? DataType.FLOAT32 : narrow;
                compareWithHost(comm.with(options.build()), comm, (BuiltInType) type);
              }
            }
          });
    }
  }

  @Tag("emulator")
  @ParameterizedTest
  @CsvSource({
    "2+1, JCCL_GPUDIRECT=force CUEMU_ARCH=80, proxy's slots are in device memory",
    "2+1, CUEMU_PEER_ACCESS=0 JCCL_NET=ucx, FIFOs lie in host memory",
  })
  void everyPathIsTaken(String nodes, String settings, String logged) throws IOException {
    ProcessJob job = new ProcessJob(nodes).settings(settings).environment("JCCL_DEBUG", "info");
    check(job, "some");
    assertThat(job.errors()).contains(logged);
  }

  @Tag("emulator")
  @Tag("full")
  @ParameterizedTest
  @CsvSource({
    "2+2, JCCL_GPUDIRECT=force",
    "2+1, CUEMU_RESIDENT_BLOCKS=1 JCCL_BUFFSIZE=8",
    "3, CUEMU_RESIDENT_BLOCKS=3 CUEMU_SMS=132 CUEMU_DEVICES=3 JCCL_BUFFSIZE=200",
    "2+1, CUEMU_ONE_QUEUE=1 CUEMU_QUEUE_DEPTH=8 CUEMU_SYNC_ALLOC=1",
    "2, CUEMU_BLOCK_THREADS=512 JCCL_BUFFSIZE=8",
    "4, CUEMU_BLOCK_THREADS=3",
    "1+1, JDK_JAVA_OPTIONS=-XX:ActiveProcessorCount=3",
    "2+1, CUEMU_FAIL=cuIpcGetMemHandle:CUDA_ERROR_NOT_SUPPORTED",
  })
  void noTraitOfTheGpuChangesTheResults(String nodes, String settings) throws IOException {
    check(new ProcessJob(nodes).environment("JCCL_BUFFSIZE", 1).settings(settings), "some");
  }

  @Tag("emulator")
  @Tag("full")
  @Test
  void processesMayTakeTurnsOnOneGpu(@TempDir Path folder) throws IOException {
    check(
        new ProcessJob("2")
            .settings("CUEMU_DEVICES=1 CUEMU_TIME_SLICES=" + folder.resolve("turns")),
        "some");
  }

  /** With 12 ranks a double ring's table outgrows the arguments; with 36, shared memory too. */
  @Tag("emulator")
  @Test
  void aLongTableGoesThroughPinnedMemory() throws Exception {
    assertThat(longTables(12, 4)).containsExactly("right");
  }

  @Tag("emulator")
  @Tag("full")
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  @Test
  void longTablesFillThatMemoryAgainAndAgain() throws Exception {
    assertThat(longTables(36, 120)).containsExactly("right");
  }

  private static List<String> longTables(int ranks, int calls) throws Exception {
    return Command.of(ProcessJob.java(ManyThreads.class, "" + ranks, "" + calls).toArray())
        .environment("CUEMU_DEVICES", "12")
        .environment("CUEMU_BLOCK_THREADS", "4")
        .within(550)
        .run()
        .lines();
  }

  private static void check(ProcessJob job, String which) throws IOException {
    job.environment("JCCL_CUDA_MODE", "kernel");
    assertThat(job.run(0, Rank.class, which)).isNotEmpty().containsOnly("right");
    assertThat(job.errors()).doesNotContain("UCX  ", "cuda emulator");
  }

  private static ThreadJob connect(String layout, int megabytes) {
    return ThreadJob.of(layout, config -> config.cudaMode("kernel").bufferMegabytes(megabytes));
  }

  private static List<Trial> everyAlgorithm(int size) {
    var random = new Random(size);
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind : Trial.KINDS) {
      for (String name : Plans.namesServing(kind.collective())) {
        trials.add(Trial.random(kind, size, Options.builder().algorithm(name).build(), random));
      }
    }
    return trials;
  }

  private static List<Trial> everyKind(int size) {
    var random = new Random(size);
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind : Trial.KINDS) {
      trials.add(Trial.random(kind, size, Trial.DEFAULTS, random));
      trials.add(
          Trial.random(kind, BuiltInType.INT64, BuiltInOp.SUM, size, Trial.DEFAULTS, random)
              .withCount(10_007));
    }
    return trials;
  }

  private static void perform(List<Trial> trials, Communicator comm) {
    try (DeviceStream stream = comm.device().newStream()) {
      comm.on(stream).barrier();
      for (Trial trial : trials) {
        Performance.of(trial, comm, stream);
        Performance.replaying(trial, comm, stream);
      }
    }
  }

  private static void compareWithHost(Collectives calls, Communicator comm, BuiltInType type) {
    int count = 2001;
    byte[] bytes = new byte[count * type.byteSize()];
    new Random(comm.rank()).nextBytes(bytes);
    Buffer onHost = Buffer.of(MemorySegment.ofArray(bytes), type);
    Buffer fetched = Buffer.of(MemorySegment.ofArray(new byte[bytes.length]), type);
    try (DeviceStream stream = comm.device().newStream();
        Buffer onDevice = comm.device().allocate(type, count)) {
      stream.copy(onHost, onDevice);
      calls.on(stream).allReduce(onDevice, ReduceOp.AVG);
      stream.copy(onDevice, fetched);
    }
    calls.allReduce(onHost, ReduceOp.AVG);
    for (int i = 0; i < count; i++) {
      long expected = Numbers.read(onHost.segment(), type, i);
      long actual = Numbers.read(fetched.segment(), type, i);
      if (!isNaN(type, expected) || !isNaN(type, actual)) {
        assertThat(actual).as("element %d of %s", i, type).isEqualTo(expected);
      }
    }
    onHost.segment().copyFrom(fetched.segment());
    comm.broadcast(onHost, 0);
    assertThat(fetched.segment().mismatch(onHost.segment()))
        .as("a difference from rank 0")
        .isNegative();
  }

  private static boolean isNaN(BuiltInType type, long bits) {
    return switch (type) {
      case FLOAT16 -> (bits & 0x7fff) > 0x7c00;
      case BFLOAT16 -> (bits & 0x7fff) > 0x7f80;
      case FLOAT8_E4M3 -> (bits & 0x7f) == 0x7f;
      case FLOAT8_E5M2 -> (bits & 0x7f) > 0x7c;
      default -> Float.isNaN(Float.intBitsToFloat((int) bits));
    };
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        perform(
            args[0].equals("every") ? everyAlgorithm(comm.size()) : everyKind(comm.size()), comm);
      }
      IO.println("right");
    }
  }

  /** A job of threads, each call of which has a table of its own. */
  static final class ManyThreads {
    static void main(String[] args) {
      int ranks = Integer.parseInt(args[0]);
      Options options = Options.builder().algorithm("double-ring").build();
      Trial trial =
          Trial.random(
              CallKind.ALL_REDUCE, BuiltInType.INT32, BuiltInOp.SUM, ranks, options, new Random(1));
      try (ThreadJob job = connect("a".repeat(ranks), 16)) {
        job.run(
            comm -> {
              DeviceStream stream = comm.device().newStream();
              for (int call = 0; call < Integer.parseInt(args[1]); call++) {
                Performance.of(trial.withCount(100 + call), comm, stream);
              }
              Performance.replaying(trial.withCount(333), comm, stream);
            });
      }
      IO.println("right");
    }
  }
}
