package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which links device calls take, and are priced on. */
@Tag("gpu")
@Tag("emulator")
class DeviceLinksTest {
  /** The emulator's two GPUs, joined by 12 NVLinks of 25 GB/s. */
  private static final String BRIDGED =
      """
      <system version="1"><cpu numaid="0">
        <pci busid="0000:e0:00.0" class="0x030200"><gpu dev="0" sm="80">
          <nvlink target="0000:e1:00.0" count="12" tclass="0x030200"/></gpu></pci>
        <pci busid="0000:e1:00.0" class="0x030200"><gpu dev="1" sm="80">
          <nvlink target="0000:e0:00.0" count="12" tclass="0x030200"/></gpu></pci>
      </cpu></system>
      """;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"auto, 1, 0.00392", "auto, 0, 0.0800", "staged, 1, 0.0800"})
  void nvlinkCountsOnlyWhereDataTakesIt(String mode, int peerAccess, String beta)
      throws IOException {
    List<String> lines =
        new ProcessJob("2")
            .environment("JCCL_TOPO_FILE", Files.writeString(directory.resolve("node"), BRIDGED))
            .environment("JCCL_CUDA_MODE", mode)
            .environment("CUEMU_PEER_ACCESS", peerAccess)
            .run(0, Rank.class);
    assertThat(lines).filteredOn(line -> line.contains("beta " + beta + " ns/B")).hasSize(2);
  }

  /** Each GPU has 12 links of 25 GB/s, of which the model counts 85%. */
  @ParameterizedTest
  @CsvSource({"switch, 2, 0.00392", "mesh, 3, 0.00784", "pairs, 3, 0.0800"})
  void withoutAFileNvmlGivesTheLinks(String wiring, int gpus, String beta) throws IOException {
    List<String> lines =
        new ProcessJob("" + gpus)
            .environment("CUEMU_NVLINK", wiring)
            .environment("CUEMU_DEVICES", gpus)
            .run(0, Rank.class);
    assertThat(lines).filteredOn(line -> line.contains("beta " + beta + " ns/B")).hasSize(gpus);
  }

  @Test
  void aVendorsFileThatListsNoLinkLeavesThemToNvml() throws IOException {
    Path file = Files.writeString(directory.resolve("node"), BRIDGED.replaceAll("<nvlink.*?>", ""));
    ProcessJob job =
        new ProcessJob("2").environment("NCCL_TOPO_FILE", file).settings("CUEMU_NVLINK=switch");
    assertThat(job.run(0, Rank.class)).filteredOn(line -> line.contains("beta 0.00392")).hasSize(2);
    assertThat(job.errors()).doesNotContain("is ignored");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      2   | CUEMU_DEVICES=2                    | mode is kernel | mode is kernel
      2   | CUEMU_DEVICES=1 CUEMU_MPS=1        | mode is kernel | up to 4 channels
      2   | CUEMU_DEVICES=1                    | mode is direct | rank 0 shares its GPU
      3   | CUEMU_PEER_ACCESS=0                | mode is staged | cannot map the GPU memory
      1+1 | CUEMU_DEVICES=1                    | mode is staged | no active RDMA port
      1+1 | JCCL_GPUDIRECT=force               | mode is direct | rank 0 shares its GPU
      """)
  void autoTakesOnlyWhatTheSetUpHasProved(String nodes, String settings, String mode, String reason)
      throws IOException {
    ProcessJob job = new ProcessJob(nodes).settings(settings).environment("JCCL_DEBUG", "info");
    job.run(0, Rank.class);
    assertThat(job.errors()).contains(mode, reason).doesNotContain("cuda emulator");
  }

  /** Left to its IPC transport, UCX would take 512 MiB here in mid-call. */
  @Test
  void directWorksWithoutPeerAccessOrSpareMemory() throws IOException {
    ProcessJob job =
        new ProcessJob("2")
            .settings(
                "JCCL_CUDA_MODE=direct CUEMU_PEER_ACCESS=0 CUEMU_MEMORY_MB=240 UCX_PROTO_INFO=y");
    job.run(0, Rank.class);
    assertThat(job.errors()).contains("cuda").doesNotContain("cuda_ipc", "ERROR");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct"})
  void memoryIsNotFreedWhileANeighbourThatClosesLaterMapsIt(String mode) throws IOException {
    ProcessJob job = new ProcessJob("3").environment("JCCL_CUDA_MODE", mode);
    assertThat(job.run(0, LateCloser.class)).containsExactly("freed", "freed", "freed");
    assertThat(job.errors()).doesNotContain("cuda emulator");
  }

  /** Alone in their communicators, the two threads would take the mode kernel. */
  @Test
  void threadsThatShareAGpuAreKnownToDoSoAfterASplit() {
    try (ThreadJob job = ThreadJob.of("aa", config -> config.cudaDevice(0).bufferMegabytes(1))) {
      job.run(
          comm -> {
            try (Communicator alone = comm.split(comm.rank(), 0).orElseThrow()) {
              var gpu = OnGpu.of(alone, 1);
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> gpu.capture(gpu::sum))
                  .withMessageContaining("only the CUDA mode kernel");
            }
          });
    }
  }

  @Test
  void aMessageGetsPastAStagedRequestInOneHardwareQueue() throws IOException {
    ProcessJob job =
        new ProcessJob("2")
            .settings("JCCL_CUDA_MODE=staged CUEMU_ONE_QUEUE=1 JCCL_EXEC_TIMEOUT=20");
    assertThat(job.run(0, MessageFirst.class)).containsExactly("7 14", "7 14");
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "allreduce",
        "reduce",
        "broadcast",
        "allgather",
        "reducescatter",
        "gather",
        "scatter",
        "alltoall",
        "scan",
        "barrier"
      })
  void perfChecksCallsThatAGraphReplays(String operation) throws Exception {
    String line = " --np 5 --nodes 3,2 -G 3 -n 15 -b 400 -e 200K -f 20 --jit-warmup 0 --csv";
    Command perf = Command.jccl((Object[]) ("perf " + operation + line).split(" "));
    List<String> rows = perf.environment("JCCL_CUDA_MODE", "kernel").within(170).run().lines();
    assertThat(rows.subList(1, rows.size()))
        .isNotEmpty()
        .allMatch(row -> row.contains(",0,level0:"));
  }

  @Test
  @Tag("full")
  void perfChecksDeviceBuffersOnTheModulePath() throws Exception {
    String line =
        "perf broadcast --np 3 --nodes 2,1 --buffers device -b 12 -e 1M -f 64 -n 1 --jit-warmup 0 --csv";
    List<String> rows = Command.jccl((Object[]) line.split(" ")).run().lines();
    assertThat(rows.subList(1, rows.size())).hasSize(3).allMatch(row -> row.contains(",0,level0:"));
  }

  /** Makes a call, and explains it. */
  static final class Rank {
    static void main() {
      try (Communicator comm = Communicator.connect()) {
        Collectives view = comm.on(comm.device().newStream());
        view.broadcast(comm.device().allocate(DataType.INT8, 1 << 20), 0);
        comm.barrier();
        IO.println(view.explain(Collective.BROADCAST, DataType.INT8, 1 << 20));
      }
    }
  }

  /** Rank 2 closes a communicator long after the others, whose next allocation then frees. */
  static final class LateCloser {
    static void main() throws InterruptedException {
      try (Communicator world = Communicator.connect();
          Context context = Driver.gpus().get(world.device().ordinal()).retainContext()) {
        long before = context.freeBytes();
        try (Communicator comm = world.duplicate()) {
          OnGpu.of(comm, 1);
          Thread.sleep(comm.rank() == 2 ? 1000 : 0);
        }
        world.barrier();
        world.device().allocate(DataType.INT8, 1).close();
        IO.println(context.freeBytes() == before ? "freed" : "kept");
      }
    }
  }

  /** Rank 1 joins a call only once it has a message that rank 0 sends after starting the call. */
  static final class MessageFirst {
    static void main() {
      try (Communicator comm = Communicator.connect()) {
        var reduced = OnGpu.of(comm, 1);
        var sent = OnGpu.of(comm, 1);
        reduced.fill(7);
        sent.fill(comm.rank() == 0 ? 7 : 0);
        if (comm.rank() == 1) {
          sent.calls().receive(sent.data(), 0, 0);
        }
        Request sum = reduced.calls().async().allReduce(reduced.data(), ReduceOp.SUM);
        if (comm.rank() == 0) {
          sent.calls().send(sent.data(), 1, 0);
        }
        sum.await();
        reduced.sum();
        IO.println(sent.values()[0] + " " + reduced.values()[0] / 2);
      }
    }
  }
}
