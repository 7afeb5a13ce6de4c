package io.jccl.tests.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.spi.Link;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.transport.Footprint;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What communicators and buffers cost, when there are many. */
class ManyCommunicatorsTest {
  private static final String FOUR_RANKS =
      """
      mount -t tmpfs -o size=64m none /dev/shm
      export JCCL_SIZE=4 JCCL_RENDEZVOUS=/run/meeting JCCL_IF_IP=127.0.0.1
      for rank in 0 1 2 3; do JCCL_RANK=$rank "$@" & done; finish
      """;

  @Test
  void twoHundredAddNoThreadOrDescriptorAndFitLittleSharedMemory() throws Exception {
    var outcome = Hosts.script(1, FOUR_RANKS, ProcessJob.java(Communicators.class, "0")).run();

    assertThat(outcome.lines()).hasSize(4).containsOnly("0 threads, 0 descriptors");
    assertThat(outcome.err()).doesNotContain("/dev/shm");
  }

  @Test
  @Tag("full")
  void twoHundredIdleOnesLeaveTheCoresAlone() throws Exception {
    List<String> lines =
        Hosts.script(1, FOUR_RANKS, ProcessJob.java(Communicators.class, "20")).run().lines();

    IO.println(lines);
    assertThat(lines.stream().filter(line -> line.endsWith("of a core")))
        .hasSize(4)
        .allMatch(line -> Double.parseDouble(line.split("%")[0]) < 1);
  }

  @Test
  void thousandsOfSharedBuffersNeedNoDescriptorEach() throws IOException {
    ProcessJob job = new ProcessJob("2").ulimit("-n 256");

    assertThat(job.run(0, Buffers.class)).containsExactly("2000 right", "2000 right");
    assertThat(job.errors()).doesNotContain("private memory");
  }

  static final class Communicators {
    static void main(String[] args) throws Exception {
      try (Communicator world = Communicator.connect()) {
        use(world);
        Footprint before = Footprint.now();
        int threads = Thread.activeCount();
        List<Communicator> all = Stream.generate(world::duplicate).limit(200).toList();
        all.forEach(Communicators::use);
        IO.println(
            "%d threads, %d descriptors"
                .formatted(
                    Thread.activeCount() - threads, Footprint.now().minus(before).descriptors()));
        idle(Duration.ofSeconds(Integer.parseInt(args[0])));
        world.barrier();
        all.forEach(Communicator::close);
      }
    }

    private static void use(Communicator comm) {
      int[] value = {comm.rank()};
      comm.sendReceive(Buffer.of(value), (comm.rank() + 1) % 4, (comm.rank() + 3) % 4, 0);
      comm.allReduce(Buffer.of(value), ReduceOp.SUM);
      assertThat(value).containsExactly(6);
    }

    private static void idle(Duration time) throws InterruptedException {
      if (time.isPositive()) {
        Thread.sleep(time.dividedBy(4));
        Duration before = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
        Thread.sleep(time);
        Duration used =
            ProcessHandle.current().info().totalCpuDuration().orElseThrow().minus(before);
        IO.println(100.0 * used.toNanos() / time.toNanos() + "% of a core");
      }
    }
  }

  static final class Buffers {
    static void main() {
      try (Communicator comm = Communicator.connect()) {
        List<Buffer> all =
            Stream.generate(() -> comm.allocate(DataType.INT8, Link.LEAST_ZERO_COPY))
                .limit(2000)
                .toList();
        int right = 0;
        for (Buffer each : all) {
          each.segment().fill((byte) (comm.rank() == 0 ? right : -1));
          comm.broadcast(each, 0);
          right += each.segment().get(JAVA_BYTE, each.count() - 1) == (byte) right ? 1 : 0;
        }
        IO.println(right + " right");
      }
    }
  }
}
