package io.jccl.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HwlocFileTest {
  private final Hardware hardware = Fixtures.read(Fixtures.HWLOC);

  @Test
  void numaNodesKnowTheirPackagesCpusAndMemory() {
    assertThat(hardware.numaNodes())
        .containsExactly(
            new NumaNode(0, 0, "Smith & Sons 9000", CpuSet.range(0, 2), 1 << 30),
            new NumaNode(1, 1, "", CpuSet.range(2, 4), 1 << 30));
  }

  @Test
  void theBridgesOfASwitchsPortsAreOneSwitch() {
    assertThat(hardware.switches()).containsExactly(new Slot(1, Slot.ROOT, "0000:81:00.0", 16e9));
  }

  @Test
  void theServersConsoleIsNoGpu() {
    assertThat(hardware.gpus())
        .containsExactly(
            new Gpu(0, "Test GPU", new Slot(1, 0, "0000:83:00.0", 32e9)),
            new Gpu(1, "AMD", new Slot(1, 0, "0000:84:00.0", 32e9)));
  }

  @Test
  void anRdmaDriverMarksItsEthernetNic() {
    assertThat(hardware.nics())
        .extracting(Nic::link)
        .containsExactly(LinkClass.ETHERNET, LinkClass.RDMA_ETHERNET);
    assertThat(hardware.nics().getLast().names()).isEqualTo(List.of("mlx5_0", "ens1f0", "mlx5_1"));
  }

  @Test
  void aLidMarksInfiniBandWhateverThePciClass() {
    String connectX3 =
        Fixtures.HWLOC
            .replace("0200 [15b3:101d]", "0280 [15b3:1003]")
            .replace(
                "name=\"mlx5_0\" osdev_type=\"3\"/>",
                "name=\"mlx4_0\" osdev_type=\"3\"><info name=\"Port1LID\" value=\"0x1f\"/></object>");
    assertThat(Fixtures.read(connectX3).nics().getLast().link()).isEqualTo(LinkClass.INFINIBAND);
    assertThat(Fixtures.read(connectX3.replace("0x1f", "0x0")).nics().getLast().link())
        .isEqualTo(LinkClass.RDMA_ETHERNET);
  }

  @Test
  void theBandwidthMatrixGivesGpuLinks() {
    assertThat(hardware.gpuLinks()).containsExactly(new GpuLink(0, 1, LinkClass.XGMI, 100e9));
  }

  @Test
  void format3GivesTheSameFacts() {
    String format3 =
        Fixtures.HWLOC
            .replace("version=\"2.0\"", "version=\"3.0\"")
            .replace("osdev_type=\"1\"", "osdev_type=\"12\"")
            .replace("osdev_type=\"2\"", "osdev_type=\"16\"")
            .replace("osdev_type=\"3\"", "osdev_type=\"48\"");
    assertThat(Fixtures.facts(Fixtures.read(format3))).isEqualTo(Fixtures.facts(hardware));
  }

  @Test
  void readsWhatLstopoWrites(@TempDir Path folder) throws Exception {
    Fixtures.assumeHwloc();
    Path file = folder.resolve("made.xml");
    Process lstopo =
        new ProcessBuilder(
                "lstopo-no-graphics", "-i", "pack:2 numa:2 core:20 pu:2", file.toString())
            .start();
    assertThat(lstopo.waitFor(60, TimeUnit.SECONDS)).isTrue();
    assertThat(Hardware.read(file).numaNodes())
        .extracting(node -> node.cpuPackage() + ":" + node.cpus())
        .containsExactly("0:0-39", "0:40-79", "1:80-119", "1:120-159");
  }
}
