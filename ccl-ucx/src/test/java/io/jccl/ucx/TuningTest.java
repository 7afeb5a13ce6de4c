package io.jccl.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.JcclException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuningTest {
  private static final Version OLD = new Version("1.13.1");
  private static final Devices ETHERNET = new Devices(false, "eth0", List.of());
  private static final Devices INFINIBAND = new Devices(false, "ib0", List.of("mlx5_0:1"));

  @Test
  void rdmaPortsAreOfferedBesideTheRanksInterfaceAndMayUseRendezvous() {
    assertThat(Tuning.of(INFINIBAND, OLD, Map.of()))
        .containsEntry("NET_DEVICES", "ib0,mlx5_0:1")
        .doesNotContainKey("RNDV_THRESH");
    assertThat(Tuning.of(ETHERNET, OLD, Map.of())).containsEntry("RNDV_THRESH", "131072");
  }

  @Test
  void theUsersSettingsAreLeftAlone() {
    Map<String, String> environment =
        Map.of("UCX_NET_DEVICES", "all", "UCX_RNDV_THRESH", "8k", "UCX_TCP_CONN_NB", "n");
    assertThat(Tuning.of(ETHERNET, OLD, environment)).containsOnlyKeys("TLS", "ZCOPY_THRESH");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {"'' ^sm,self", "^cuda ^cuda,sm,self", "^sm ^sm,self", "rc,sm rc,sm"})
  void sharedMemoryIsLeftOutUnlessAskedFor(String asked, String used) {
    assertThat(Tuning.of(ETHERNET, OLD, Map.of("UCX_TLS", asked))).containsEntry("TLS", used);
  }

  @Test
  void tcpIsConfiguredOnlyIfInUseAndByTheNameThatTheVersionKnows() {
    assertThat(Tuning.of(INFINIBAND, OLD, Map.of())).containsKey("CONN_NB");
    assertThat(Tuning.of(INFINIBAND, new Version("1.22.0"), Map.of())).containsKey("TCP_CONN_NB");
    assertThat(Tuning.of(INFINIBAND, OLD, Map.of("UCX_TLS", "rc"))).doesNotContainKey("CONN_NB");
    assertThat(Tuning.of(INFINIBAND, OLD, Map.of("UCX_TLS", "^tcp"))).doesNotContainKey("CONN_NB");
    assertThat(Tuning.of(INFINIBAND, OLD, Map.of("UCX_NET_DEVICES", "mlx5_0:1")))
        .doesNotContainKey("CONN_NB");
  }

  @Test
  void aGpuUsesItsNearestNicUnlessTheUserNamesDevices() {
    var all = new Devices(false, "ib0", List.of("mlx5_1:1", "mlx5_10:1", "mlx5_2:1"));
    Devices near = all.preferring(List.of("ib1", "mlx5_1"));
    assertThat(Tuning.ofGpu(near, false, OLD, Map.of()))
        .containsEntry("NET_DEVICES", "ib0,mlx5_1:1");
    assertThat(Tuning.ofGpu(near, false, OLD, Map.of("UCX_NET_DEVICES", "all")))
        .doesNotContainKey("NET_DEVICES");
    assertThat(all.preferring(List.of("eth7"))).isEqualTo(all);
  }

  @Test
  void gpuDirectLeavesUcxNoWayThatCallsTheDriver() {
    var devices = new Devices(false, "ib0", List.of("mlx5_1:1"));
    assertThat(Tuning.ofGpu(devices, true, OLD, Map.of()))
        .containsEntry("TLS", "^sm,cuda_ipc,gdr_copy,tcp,self");
    assertThat(Tuning.ofGpu(devices, false, OLD, Map.of()))
        .containsEntry("TLS", "^sm,cuda_ipc,self");
  }

  @Test
  void onlyActiveRdmaPortsCount(@TempDir Path sysfs) throws IOException {
    Map<String, String> states =
        Map.of("a/ports/1", "1: DOWN\n", "a/ports/2", "4: ACTIVE\n", "b/ports/1", "4: ACTIVE\n");
    for (var port : states.entrySet()) {
      Path folder = Files.createDirectories(sysfs.resolve(port.getKey()));
      Files.writeString(folder.resolve("state"), port.getValue());
    }
    assertThat(Devices.activeRdmaPorts(sysfs)).containsExactly("a:2", "b:1");
    assertThat(Devices.activeRdmaPorts(sysfs.resolve("absent"))).isEmpty();
  }

  @Test
  void anAddressOfAnotherHostIsRefused() {
    assertThatThrownBy(() -> Devices.of(InetAddress.ofLiteral("203.0.113.77")))
        .isInstanceOf(JcclException.class)
        .hasMessageContaining("203.0.113.77");
  }
}
