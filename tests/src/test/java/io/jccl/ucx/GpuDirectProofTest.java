package io.jccl.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.JcclException;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.spi.DeviceNetwork.Range;
import io.jccl.spi.NetworkProvider.Member;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gpu")
@Tag("emulator")
class GpuDirectProofTest {
  @Test
  void aPortIsNoProofUnlessANicRegistersTheMemory() {
    var member = new Member(0, 2, InetAddress.getLoopbackAddress(), "secret");
    var claimed = new Devices(true, "lo", List.of("absent_0:1"));
    try (var context = Driver.gpus().getFirst().retainContext();
        var memory = new DeviceMemory(context, 2 << 20);
        var _ = context.enter()) {
      var range = new Range(memory.address(), memory.byteSize());
      assertThatThrownBy(
              () -> new UcxDeviceNetwork(member, range, claimed, true, Library.require()))
          .isInstanceOf(JcclException.class)
          .hasMessageContainingAll("absent_0:1", "No such device");
      // TCP moves device memory too, through the host, and its key must not pass for a NIC's.
      var overTcp = new Context(Tuning.ofGpu(claimed, false, Library.require(), Map.of()), 2, true);
      try {
        var region = overTcp.adoptCudaMemory(range.address(), range.bytes());
        byte[] key = RemoteMemory.keyOf(overTcp, region.registration(), range.address());
        assertThat(RemoteMemory.grantsAccess(key)).isFalse();
      } finally {
        overTcp.close();
      }
    }
  }
}
