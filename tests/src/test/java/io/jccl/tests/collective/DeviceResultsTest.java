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
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The host's trials, on device buffers. The least memory makes modest calls take many batches. */
@Tag("gpu")
class DeviceResultsTest {
  @ParameterizedTest
  @CsvSource({"kernel, 2", "direct, 1", "direct, 2", "staged, 1", "staged, 1+1"})
  void processesGetTheHostsResults(String mode, String nodes) throws IOException {
    check(new ProcessJob(nodes), mode);
  }

  @Tag("full")
  @ParameterizedTest
  @CsvSource({"kernel, 1", "kernel, 2+1", "direct, 2+2", "staged, 3"})
  void soDoMoreOfThem(String mode, String nodes) throws IOException {
    check(new ProcessJob(nodes), mode);
  }

  @Tag("emulator")
  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  @Tag("full")
  void oneShortQueueForAllStreamsChangesNothing(String mode) throws IOException {
    ProcessJob job =
        new ProcessJob("2+1")
            .environment("CUEMU_ONE_QUEUE", 1)
            .environment("CUEMU_QUEUE_DEPTH", 8)
            .environment("CUEMU_SYNC_ALLOC", 1);
    check(job, mode);
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void threadsMayShareAGpu(String mode) {
    var random = new Random(3);
    List<Trial> trials =
        Trial.KINDS.stream().map(kind -> Trial.random(kind, 3, Trial.DEFAULTS, random)).toList();
    try (ThreadJob job =
        ThreadJob.of(
            "aab",
            config -> config.cudaDevice(0).cudaMode(mode).network("ucx").bufferMegabytes(1))) {
      job.run(comm -> perform(trials, comm));
    }
  }

  private static void check(ProcessJob job, String mode) throws IOException {
    job.environment("JCCL_CUDA_MODE", mode).environment("JCCL_BUFFSIZE", 1);
    assertThat(job.run(0, Rank.class)).isNotEmpty().containsOnly("right");
    assertThat(job.errors()).doesNotContain("UCX", "cuda emulator");
  }

  private static void perform(List<Trial> trials, Communicator comm) {
    try (DeviceStream stream = comm.device().newStream()) {
      trials.forEach(trial -> Performance.of(trial, comm, stream));
    }
  }

  /** One rank's program. */
  static final class Rank {
    static void main() {
      try (Communicator comm = Communicator.connect()) {
        perform(trials(comm.size()), comm);
        for (DataType wire : List.of(DataType.BFLOAT16, DataType.FLOAT8_E4M3)) {
          compareWithHost(comm, Options.builder().wireType(wire).determinism(Determinism.STRICT));
        }
      }
      IO.println("right");
    }

    private static List<Trial> trials(int size) {
      var random = new Random(size);
      List<Trial> trials = new ArrayList<>();
      for (BuiltInType type : BuiltInType.values()) {
        for (BuiltInOp op : BuiltInOp.values()) {
          if (op.supports(type)) {
            trials.add(Trial.random(CallKind.ALL_REDUCE, type, op, size, Trial.DEFAULTS, random));
          }
        }
      }
      for (CallKind kind : Trial.KINDS) {
        trials.add(
            Trial.random(kind, BuiltInType.INT64, BuiltInOp.SUM, size, Trial.DEFAULTS, random)
                .withCount(40_007));
        for (String name : Plans.namesServing(kind.collective())) {
          trials.add(Trial.random(kind, size, Options.builder().algorithm(name).build(), random));
        }
      }
      trials.addAll(ResultsContract.strictTrials(size, Options.builder(), random));
      return trials;
    }

    /** The reference knows no wire types, so the host's executor stands in for it. */
    private static void compareWithHost(Communicator comm, Options.Builder options) {
      var random = new Random(comm.rank());
      float[] onHost = new float[1001];
      for (int i = 0; i < onHost.length; i++) {
        onHost[i] = random.nextFloat(-4, 4);
      }
      float[] fetched = new float[onHost.length];
      try (DeviceStream stream = comm.device().newStream();
          Buffer onDevice = comm.device().allocate(DataType.FLOAT32, onHost.length)) {
        stream.copy(Buffer.of(onHost), onDevice);
        Collectives view = comm.with(options.build());
        view.on(stream).allReduce(onDevice, ReduceOp.AVG);
        view.allReduce(Buffer.of(onHost), ReduceOp.AVG);
        stream.copy(onDevice, Buffer.of(fetched));
      }
      assertThat(fetched).isEqualTo(onHost);
    }
  }
}
