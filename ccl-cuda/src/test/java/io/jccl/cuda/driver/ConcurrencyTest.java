package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The emulator runs threads and blocks as a GPU may. A kernel's first word is its result. */
@Tag("gpu")
@Tag("emulator")
class ConcurrencyTest {
  /** Thread t adds what thread 31 - t has put into shared memory. */
  private static final String EXCHANGE =
      """
      .shared .align 4 .b8 cells[128];
      mad.lo.u32 %own, %tid.x, 4, cells; st.shared.u32 [%own], %tid.x;
      bar.sync 0;
      sub.u32 %t, 31, %tid.x; mad.lo.u32 %other, %t, 4, cells; ld.shared.u32 %v, [%other];
      atom.global.add.u32 %old, [%p], %v;
      """;

  /** Every block waits until all four have come. */
  private static final String MEETING =
      """
      atom.global.inc.u32 %old, [%p], 100;
      SPIN: nanosleep.u32 100; ld.relaxed.gpu.global.u32 %v, [%p]; setp.lt.u32 %few, %v, 4; @%few bra SPIN;
      """;

  @TempDir Path folder;

  @Test
  void aBarrierOrdersSharedMemoryAndNothingElseDoes() throws Exception {
    assertThat(run(EXCHANGE, 1, 32, Map.of())).isEqualTo("496\n");
    assertThat(run(EXCHANGE.replace("bar.sync 0;", ""), 1, 32, Map.of()))
        .matches("-?\\d+\n")
        .isNotEqualTo("496\n");
  }

  @Test
  void threadsThatDisagreeOnABarrierFault() throws Exception {
    String body =
        "setp.eq.u32 %first, %tid.x, 0; @%first bra END; bar.sync 0; ret; END: bar.sync 0;";
    assertThat(run(body, 1, 2, Map.of())).contains("is at another", "CUDA_ERROR_LAUNCH_FAILED");
  }

  @Test
  void blocksThatNeedMoreThanAreResidentSpinForEverAndAreNamed() throws Exception {
    assertThat(run(MEETING, 4, 1, Map.of("CUEMU_RESIDENT_BLOCKS", "4"))).isEqualTo("4\n");
    assertThat(run(MEETING, 4, 1, Map.of("CUEMU_RESIDENT_BLOCKS", "3", "CUEMU_STALL_SECONDS", "1")))
        .contains("thread 0: spins on 0x", "1 blocks wait to become resident")
        .endsWith("still running\n");
  }

  @Test
  void anotherGpusMemoryNeedsPeerAccess() throws Exception {
    String body = "st.global.u32 [%p], 5;";
    assertThat(run(body, 1, 1, Map.of("PEER", "enabled"))).isEqualTo("5\n");
    assertThat(run(body, 1, 1, Map.of("PEER", "not enabled")))
        .contains("CUDA_ERROR_ILLEGAL_ADDRESS");
  }

  private String run(String body, int blocks, int threads, Map<String, String> environment)
      throws Exception {
    String[] options = {"-Dbody=" + body, "-Dblocks=" + blocks, "-Dthreads=" + threads};
    return Probe.start(folder, "kernel", environment, options).said();
  }

  /** The other process's part. */
  static Object launch() {
    Context context = Driver.gpus().getFirst().retainContext();
    String peer = System.getenv("PEER");
    Context owner = peer == null ? context : Driver.gpus().getLast().retainContext();
    if ("enabled".equals(peer)) {
      context.enablePeerAccess(owner);
    }
    long address = new DeviceMemory(owner, Long.BYTES).address();
    Stream stream = Stream.create(context);
    stream.writeLong(address, 0);
    String ptx =
        ".entry k(.param .u64 p) { ld.param.u64 %p, [p]; " + System.getProperty("body") + " }";
    var parameter = Arena.global().allocateFrom(JAVA_LONG, address);
    new PtxModule(context, ptx)
        .kernel("k")
        .launch(
            stream,
            Integer.getInteger("blocks"),
            Integer.getInteger("threads"),
            Arena.global().allocateFrom(JAVA_LONG, parameter.address()));
    Releases.await(
        stream::isIdle, Duration.ofSeconds(System.getenv("CUEMU_STALL_SECONDS") == null ? 50 : 3));
    return stream.isIdle() ? (int) stream.readLong(address) : "still running";
  }
}
