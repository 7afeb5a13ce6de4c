package io.jccl.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileOverlayTest {
  /** As vendors write them: one GPU and the RDMA NIC under a made-up switch, with no names. */
  private static final String PARTIAL =
      """
      <system version="1"><cpu numaid="0" affinity="00000003">
        <pci busid="ffff:ff:01.0" class="0x060400" link_speed="16 GT/s" link_width="16">
          <pci busid="0000:84:00.0"/>
          <pci busid="0000:85:00.0" class="0x020700"/>
        </pci>
      </cpu></system>
      """;

  private final Hardware detected = Fixtures.read(Fixtures.HWLOC);

  @TempDir Path directory;

  @Test
  void theFileGivesPlacesAndDetectionTheRest() throws IOException {
    Hardware both = over(PARTIAL);
    assertThat(both.gpus())
        .containsExactly(
            new Gpu(0, "Test GPU", new Slot(1, 1, "0000:83:00.0", 32e9)),
            new Gpu(1, "AMD", new Slot(0, 0, "0000:84:00.0", 32e9)));
    assertThat(both.switches()).map(Slot::busId).containsExactly("ffff:ff:01.0", "0000:81:00.0");
    assertThat(both.gpuLinks()).isEqualTo(detected.gpuLinks()).isNotEmpty();
    assertThat(both.nics()).hasSize(2);
    assertThat(both.usableNics())
        .containsExactly(
            new Nic(
                1,
                List.of("mlx5_0", "ens1f0", "mlx5_1"),
                LinkClass.INFINIBAND,
                0,
                false,
                new Slot(0, 0, "0000:85:00.0", 32e9)));
    assertThat(both.numaNodes())
        .map(NumaNode::cpus)
        .containsExactly(CpuSet.range(0, 2), CpuSet.range(2, 4));
    assertThat(both.notes()).isEmpty();
  }

  @Test
  void whatOnlyTheFileHasStays() throws IOException {
    Hardware both = Hardware.readOver(write(Fixtures.NCCL), Hardware::flat);
    assertThat(Fixtures.facts(both)).isEqualTo(Fixtures.facts(Fixtures.read(Fixtures.NCCL)));
  }

  @Test
  void hwlocsFileIsWholeAndReplacesDetection() throws IOException {
    Hardware both = Hardware.readOver(write(Fixtures.HWLOC), () -> Fixtures.read(Fixtures.NCCL));
    assertThat(Fixtures.facts(both)).isEqualTo(Fixtures.facts(detected));
  }

  private Hardware over(String xml) throws IOException {
    return Hardware.readOver(write(xml), () -> detected);
  }

  private Path write(String xml) throws IOException {
    return Files.writeString(directory.resolve("node.xml"), xml);
  }
}
