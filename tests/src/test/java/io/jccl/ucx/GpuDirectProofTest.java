package io.jccl.ucx;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.JcclException;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.spi.DeviceNetwork.Range;
import io.jccl.spi.NetworkProvider.Member;
import java.net.InetAddress;
import java.util.List;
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
          .hasMessageContaining("no NIC can register");
    }
  }
}
