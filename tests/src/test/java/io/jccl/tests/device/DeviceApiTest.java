package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Device;
import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.Arena;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("gpu")
class DeviceApiTest {
  @Test
  void buffersStartZeroedAndCopyThroughStreamsInTheOrderOfEvents() {
    try (ThreadJob job = connect("a", "staged")) {
      Device device = job.rank(0).device();
      int[] values = IntStream.range(0, 1_200_000).toArray();
      int[] fetched = {-1, -1, -1};
      Buffer first = device.allocate(DataType.INT32, values.length);
      Buffer second = device.allocate(DataType.INT32, values.length);
      DeviceStream one = device.newStream();
      DeviceStream other = device.newStream();
      other.copy(second.slice(5, 3), Buffer.of(fetched));
      assertThat(fetched).containsOnly(0);

      one.copy(Buffer.of(values), first);
      one.copy(first, second);
      try (DeviceEvent copied = one.record()) {
        other.waitFor(copied);
        other.copy(second.slice(values.length - 3, 3), Buffer.of(fetched));
        assertThat(copied.isDone()).isTrue();
      }
      assertThat(fetched).containsExactly(1_199_997, 1_199_998, 1_199_999);
    }
  }

  @Test
  void badAddressesAndSizesAreRefused() {
    try (ThreadJob job = connect("a", "staged");
        Arena arena = Arena.ofConfined()) {
      Device device = job.rank(0).device();
      Buffer buffer = device.allocate(DataType.FLOAT32, 16);
      long address = device.addressOf(buffer);
      refuses(
          "not in device memory", () -> device.wrap(arena.allocate(8).address(), DataType.INT8, 8));
      refuses("not aligned", () -> device.wrap(address + 1, DataType.FLOAT32, 2));
      refuses("end of its allocation", () -> device.wrap(address, DataType.FLOAT32, 1 << 30));
      refuses("Cannot copy", () -> device.newStream().copy(buffer, Buffer.of(new float[15])));
      assertThatThrownBy(buffer::segment).isInstanceOf(UnsupportedOperationException.class);
      assertThatThrownBy(() -> device.allocate(DataType.INT8, 1L << 42))
          .isInstanceOf(JcclException.class)
          .hasMessageContaining("CUDA_ERROR_OUT_OF_MEMORY");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void aRefusedCallLeavesTheCommunicatorUsable(String mode) {
    try (ThreadJob job = connect("aa", mode)) {
      job.run(
          comm -> {
            Buffer data = comm.device().allocate(DataType.INT32, 4);
            Buffer freed = comm.device().allocate(DataType.INT32, 4);
            freed.close();
            DeviceStream stream = comm.device().newStream();
            DeviceStream closed = comm.device().newStream();
            closed.close();
            Buffer host = Buffer.of(new int[] {1, 2, 3, 4});
            refuses("input is in host memory", () -> comm.allReduce(host, data, ReduceOp.SUM));
            refuses("in host memory", () -> comm.on(stream).allReduce(host, ReduceOp.SUM));
            refuses("has been freed", () -> comm.allReduce(freed, ReduceOp.SUM));
            refuses("stream is closed", () -> comm.on(closed).allReduce(data, ReduceOp.SUM));
            refuses(
                "overlap", () -> comm.allReduce(data.slice(0, 2), data.slice(1, 2), ReduceOp.SUM));
            assertThat(summed(comm, stream, data)).containsExactly(2, 4, 6, 8);
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void ranksThatDisagreeAreToldAndTheirStreamsGoOn(String mode) {
    try (ThreadJob job = connect("aa", mode)) {
      job.run(
          comm -> {
            DeviceStream stream = comm.device().newStream();
            Buffer data = comm.device().allocate(DataType.INT32, 1000 + comm.rank());
            assertThatThrownBy(
                    () -> {
                      comm.on(stream).allReduce(data, ReduceOp.SUM);
                      stream.synchronize();
                    })
                .isInstanceOf(MismatchException.class)
                .hasMessageContainingAll("1000 x INT32", "1001 x INT32", "on the GPU");
          });
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHostCallDoesNotMeetADeviceCall(boolean setUpBefore) {
    try (ThreadJob job = connect("aa", "staged")) {
      job.run(
          comm -> {
            if (setUpBefore) {
              comm.broadcast(comm.device().allocate(DataType.INT32, 1), 0);
            }
            Buffer data =
                comm.rank() == 0
                    ? comm.device().allocate(DataType.INT32, 4)
                    : Buffer.of(new int[4]);
            assertThatThrownBy(() -> comm.allReduce(data, ReduceOp.SUM))
                .isInstanceOf(MismatchException.class)
                .hasMessageContaining("device buffers, or none");
          });
    }
  }

  @Test
  void explainPricesTheGpusLinksOnceTheyAreKnown() {
    try (ThreadJob job = connect("aa", "staged")) {
      job.run(
          comm -> {
            var view = comm.on(comm.device().newStream());
            assertThatIllegalStateException()
                .isThrownBy(() -> view.explain(Collective.ALL_REDUCE, DataType.FLOAT32, 1));
            view.barrier();
            assertThat(view.explain(Collective.ALL_REDUCE, DataType.FLOAT32, 1).estimatedSeconds())
                .isGreaterThan(
                    comm.explain(Collective.ALL_REDUCE, DataType.FLOAT32, 1).estimatedSeconds());
          });
    }
  }

  @Tag("emulator")
  @Test
  void ranksGoRoundTheGpusOfTheirNodeAndKeepThemWhenTheySplit() {
    try (ThreadJob job = connect("aaab", "staged")) {
      job.run(
          comm -> {
            int expected = comm.rank() == 1 ? 1 : 0;
            assertThat(comm.device().ordinal()).isEqualTo(expected);
            Buffer data = comm.device().allocate(DataType.INT32, 4);
            try (Communicator pair = comm.split(comm.rank() / 2, -comm.rank()).orElseThrow()) {
              assertThat(pair.device().ordinal()).isEqualTo(expected);
              assertThat(summed(pair, comm.device().newStream(), data)).containsExactly(2, 4, 6, 8);
            }
          });
    }
  }

  @Tag("emulator")
  @Test
  void whatBelongsToAnotherGpuIsRefused() {
    try (ThreadJob first = ThreadJob.of("a", config -> config.cudaDevice(0).bufferMegabytes(1));
        ThreadJob second = ThreadJob.of("a", config -> config.cudaDevice(1));
        ThreadJob third = ThreadJob.of("a", config -> config.cudaDevice(2))) {
      Communicator comm = first.rank(0);
      Device other = second.rank(0).device();
      Buffer foreign = other.allocate(DataType.INT32, 4);
      refuses("is on GPU 1", () -> comm.allReduce(foreign, ReduceOp.SUM));
      refuses("is on GPU 1", () -> comm.device().wrap(other.addressOf(foreign), DataType.INT32, 4));
      refuses("stream is on GPU 1", () -> comm.on(other.newStream()).barrier());
      assertThatThrownBy(third.rank(0)::device).hasMessageContaining("JCCL_CUDA_DEVICE is 2");
    }
  }

  private static int[] summed(Communicator comm, DeviceStream stream, Buffer data) {
    int[] values = {1, 2, 3, 4};
    stream.copy(Buffer.of(values), data);
    comm.on(stream).allReduce(data, ReduceOp.SUM);
    stream.copy(data, Buffer.of(values));
    return values;
  }

  private static ThreadJob connect(String layout, String mode) {
    return ThreadJob.of(layout, config -> config.cudaMode(mode).network("ucx").bufferMegabytes(1));
  }

  private static void refuses(String complaint, Runnable call) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(complaint);
  }
}
