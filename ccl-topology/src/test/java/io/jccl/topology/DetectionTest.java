package io.jccl.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DetectionTest {
  @Test
  void sysfsGivesTheNumaNodes(@TempDir Path folder) throws IOException {
    Files.writeString(
        Files.createDirectory(folder.resolve("node2")).resolve("cpumap"), "01,00000000\n");
    Files.writeString(Files.createDirectory(folder.resolve("node0")).resolve("cpumap"), "0f\n");
    Files.writeString(folder.resolve("online"), "0,2\n");
    assertThat(NumaProbe.read(folder).numaNodes())
        .extracting(node -> node.id() + ":" + node.cpus())
        .containsExactly("0:0-3", "2:32");
    assertThat(NumaProbe.read(folder.resolve("absent")).isFlat()).isTrue();
  }

  @TempDir Path folder;

  @Test
  void hwlocFindsTheCpusOfThisProcess() {
    Fixtures.assumeHwloc();
    Hardware hardware = Hardware.detect();
    assertThat(hardware.source()).matches("hwloc \\d.*");
    CpuSet all =
        hardware.numaNodes().stream().map(NumaNode::cpus).reduce(CpuSet::union).orElseThrow();
    Site site = Site.of(hardware, 0, "");
    assertThat(site.cores()).isPositive();
    assertThat(all.containsAll(site.cpus())).isTrue();
  }

  @Test
  void withoutHwlocTheNodeIsFlatAndTheSourceGivesTheFix() {
    Hardware hardware = Lstopo.detect(folder.toString(), Duration.ofSeconds(60));
    assertThat(hardware.isFlat()).isTrue();
    assertThat(hardware.source()).contains("install the package hwloc");
    assertThat(hardware.numaNodes())
        .singleElement()
        .extracting(NumaNode::cpus)
        .isEqualTo(ThisProcess.cpus());
  }

  @ParameterizedTest
  @CsvSource({
    "exit 3, exit status 3",
    "echo Oops, not XML",
    "exec cat /dev/zero, more than 16 MiB"
  })
  void aFailingHwlocGivesAFlatNode(String script, String reason) throws IOException {
    Hardware hardware = detectWith(script, Duration.ofSeconds(60));
    assertThat(hardware.isFlat()).isTrue();
    assertThat(hardware.source()).contains(reason, "JCCL_TOPO_FILE").doesNotContain("\n");
  }

  @Test
  void aStuckHwlocIsKilledAtTheDeadline() throws Exception {
    assertThat(detectWith("exec sleep 600", Duration.ofMillis(200)).source())
        .contains("no answer within 200 ms");
    for (ProcessHandle child : ProcessHandle.current().children().toList()) {
      assertThat(child.onExit().get(60, TimeUnit.SECONDS).isAlive()).isFalse();
    }
  }

  @Test
  void hwlocRunsWithoutTheComponentThatConnectsToDisplays() throws IOException {
    Path xml = Files.writeString(folder.resolve("answer.xml"), Fixtures.HWLOC);
    String script = "case $HWLOC_COMPONENTS in *-gl*) cat '" + xml + "';; esac";
    assertThat(detectWith(script, Duration.ofSeconds(60)).source()).isEqualTo("hwloc 2.4.6");
  }

  @Test
  void linuxSuppliesTheSpeedAndStateOfPorts() throws IOException {
    write("net/eno1/operstate", "down\n");
    write("net/eno1/speed", "-1\n");
    write("infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    write("infiniband/mlx5_0/ports/1/rate", "200 Gb/sec (4X HDR)\n");
    write("infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
    write("infiniband/mlx5_1/ports/1/rate", "10 Gb/sec (4X SDR)\n");
    XmlElement topology = XmlParser.parse(Fixtures.HWLOC.getBytes(UTF_8));
    Hardware hardware = HwlocReader.read(topology, new PortProbe(folder)).finish("test");
    assertThat(hardware.nics()).extracting(Nic::down).containsExactly(true, false);
    assertThat(hardware.network()).isEqualTo(new Level(LinkClass.RDMA_ETHERNET, 25e9, false, 1));
  }

  private Hardware detectWith(String script, Duration deadline) throws IOException {
    Path program = write("lstopo", "#!/bin/sh\n" + script + "\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    return Lstopo.detect(folder.toString(), deadline);
  }

  private Path write(String name, String content) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), content);
  }
}
