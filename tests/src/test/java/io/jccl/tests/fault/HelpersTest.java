package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.Window;
import io.jccl.parallel.Codec;
import io.jccl.parallel.DistributedArray;
import io.jccl.parallel.RemoteCalls;
import io.jccl.parallel.RemoteFunction;
import io.jccl.tests.job.ThreadJob;
import io.jccl.train.Experts;
import io.jccl.train.Gradients;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a failure does to those who wait in a helper, and what a helper does to a failure. */
class HelpersTest {
  private static final RemoteFunction<String, String> ECHO =
      RemoteFunction.of("echo", Codec.STRING, Codec.STRING, text -> text);

  /** Something that is open, and a call on it that needs rank 1. */
  private record Helper(AutoCloseable resource, Runnable call) {}

  @ParameterizedTest
  @ValueSource(strings = {"gradients", "experts", "array", "remote call", "window", "send"})
  void anAbortWakesThePeers(String kind) {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            Helper helper = open(comm, kind);
            if (comm.rank() == 1) {
              Thread.sleep(100);
              comm.abort("a bad batch");
            } else {
              assertThatThrownBy(helper.call::run).hasStackTraceContaining("aborted: a bad batch");
            }
            assertThat(comm.agree(comm.rank() != 1)).isFalse();
            helper.resource.close();
          });
    }
  }

  /** Rank 1's clean-up waits for the others, who wait for rank 1. */
  @ParameterizedTest
  @ValueSource(strings = {"gradients", "experts", "array", "remote call", "window", "send"})
  void aProgramsOwnExceptionSurfacesAndThePeersThrow(String kind) {
    try (ThreadJob job = ThreadJob.of("aab")) {
      List<Throwable> failures =
          job.attempt(
              comm -> {
                Helper helper = open(comm, kind);
                try (comm;
                    AutoCloseable _ = helper.resource) {
                  if (comm.rank() == 1) {
                    throw new ArithmeticException("the program's own error");
                  }
                  comm.barrier();
                }
              });

      assertThat(failures.get(1)).isInstanceOf(ArithmeticException.class);
      assertThat(List.of(failures.get(0), failures.get(2)))
          .hasOnlyElementsOfType(JcclException.class)
          .noneMatch(e -> e.getMessage().contains("timed out"));
    }
  }

  @Test
  void countersHaveTheTrafficOfHelpersOpenOrClosed() {
    int count = 100_000;
    try (ThreadJob job = ThreadJob.of("ab")) {
      job.run(
          comm -> {
            long whileOpen;
            try (Gradients gradients =
                Gradients.builder(comm, DataType.FLOAT32).add(count).build()) {
              long calls = comm.counters().calls();
              for (int step = 0; step < 10; step++) {
                step(gradients);
              }
              whileOpen = comm.counters().bytesSentTo(1 - comm.rank());
              assertThat(whileOpen).isBetween(40L * count, 44L * count);
              assertThat(comm.counters().calls()).isGreaterThanOrEqualTo(calls + 10);
            }
            assertThat(comm.counters().bytesSentTo(1 - comm.rank()))
                .isBetween(whileOpen, 44L * count);
          });
    }
  }

  private static Helper open(Communicator comm, String kind) {
    return switch (kind) {
      case "gradients" -> {
        Gradients gradients = Gradients.builder(comm, DataType.FLOAT32).add(8).build();
        yield new Helper(gradients, () -> step(gradients));
      }
      case "experts" -> {
        Experts experts = Experts.builder(comm, 3).build();
        experts.route(new int[] {0, 1, 2});
        yield new Helper(experts, () -> experts.route(new int[] {1}));
      }
      case "array" -> {
        DistributedArray array = DistributedArray.create(comm, DataType.INT32, 30);
        yield new Helper(array, array::sync);
      }
      case "remote call" -> remoteCallThatNeverEnds(comm);
      case "window" -> {
        Window window = comm.createWindow(DataType.INT32, 1);
        yield new Helper(window, () -> window.awaitSignal(1));
      }
      default -> {
        if (comm.rank() == 1) {
          comm.async().send(Buffer.of(new int[100_000]), 0, 0);
        }
        yield new Helper(() -> {}, () -> comm.send(Buffer.of(new int[100_000]), 1, 0));
      }
    };
  }

  private static Helper remoteCallThatNeverEnds(Communicator comm) {
    var released = new CompletableFuture<String>();
    var slow = RemoteFunction.of("slow", Codec.STRING, Codec.STRING, _ -> released.join());
    RemoteCalls calls = RemoteCalls.open(comm, List.of(ECHO, slow));
    assertThat(calls.call(1, ECHO, "hello").join()).isEqualTo("hello");
    comm.barrier();
    return new Helper(
        () -> {
          released.complete("");
          calls.close();
        },
        () -> calls.call(1, slow, "").join());
  }

  private static void step(Gradients gradients) {
    gradients.start(1);
    gradients.markReady(0);
    gradients.finish();
  }
}
