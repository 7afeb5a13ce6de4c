package io.jccl.cuda.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(architectures = "amd64")
class LoadingTest {
  private static final String LIBRARY = "libJCudaDriver-12.6.0-linux-x86_64.so";

  @TempDir Path folder;

  @Test
  void aMissingDriverIsNamedWithTheFix() throws Exception {
    assertThat(probe("describe", without("libcuda.so.1")))
        .contains("refused: CUDA cannot be used: libcuda.so.1 was not found. Install");
  }

  @Test
  void anotherArchitectureIsNamed() throws Exception {
    assertThat(probe("describe", Map.of(), "-Dos.arch=aarch64"))
        .contains("refused: CUDA cannot be used", "for Linux on x86-64", "aarch64");
  }

  @Test
  void aFolderThatOthersCanWriteIsNotUsed() throws Exception {
    Path usual = Natives.unpack(LIBRARY, folder);
    assertThat(Natives.unpack(LIBRARY, folder)).isEqualTo(usual);

    Files.setPosixFilePermissions(usual, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path other = Natives.unpack(LIBRARY, folder);

    assertThat(other).isNotEqualTo(usual);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(other)))
        .isEqualTo("rwx------");
    assertThat(other.resolve(LIBRARY)).hasSameBinaryContentAs(usual.resolve(LIBRARY));
  }

  @Test
  @Tag("gpu")
  void anUnwritableTemporaryFolderIsNamedWithTheFix() throws Exception {
    Path file = Files.createFile(folder.resolve("no-folder"));
    assertThat(probe("describe", Map.of(), "-Djava.io.tmpdir=" + file))
        .contains(
            "refused: CUDA cannot be used", "cannot be unpacked in " + file, "java.io.tmpdir");
  }

  @Test
  @Tag("gpu")
  void ranksStartTogetherBesideAHalfWrittenLibrary() throws Exception {
    Files.writeString(folder.resolve(LIBRARY), "half written");
    List<Probe> ranks = new ArrayList<>();
    for (int rank = 0; rank < 4; rank++) {
      ranks.add(Probe.start(folder, "describe", Map.of(), "-Djava.io.tmpdir=" + folder));
    }
    for (Probe rank : ranks) {
      assertThat(rank.said()).matches("CUDA \\d+\\.\\d driver, \\d+ x .+\n");
    }
  }

  @Test
  @Tag("gpu")
  void loadingSetsNoSystemProperty() throws Exception {
    assertThat(probe("properties", Map.of())).isEqualTo("[]\n");
  }

  @Test
  @Tag("gpu")
  void hidingEveryGpuIsNamed() throws Exception {
    assertThat(probe("describe", Map.of("CUDA_VISIBLE_DEVICES", "")))
        .contains("cuInit failed with CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES=''");
  }

  @Test
  @Tag("gpu")
  void reductionsDoWithoutCublas() throws Exception {
    Map<String, String> environment = without("libcublas.so.12");
    assertThat(probe("cublas", environment))
        .contains("refused: cuBLAS cannot be used: libcublas.so.12 was not found.");
    assertThat(probe("reduction", environment)).endsWith("false\n");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void visibleDevicesAreRenumberedUpToTheFirstBadEntry() throws Exception {
    assertThat(probe("list", Map.of("CUEMU_DEVICES", "4", "CUDA_VISIBLE_DEVICES", "3,GPU-01,9,0")))
        .isEqualTo("[0000:e3:00.0, 0000:e1:00.0]\n");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void peerAccessIsTheDrivers() throws Exception {
    assertThat(probe("peers", Map.of())).isEqualTo("true\n");
    assertThat(probe("peers", Map.of("CUEMU_PEER_ACCESS", "0"))).isEqualTo("false\n");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void aBrokenDriverIsNamed() throws Exception {
    assertThat(probe("describe", Map.of("CUEMU_FAIL", "cuInit:CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")))
        .contains("cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "nvidia-smi");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void theHostCannotTouchDeviceMemory() throws Exception {
    assertThat(probe("touch", Map.of())).contains("SIGSEGV");
  }

  private String probe(String task, Map<String, String> environment, String... options)
      throws Exception {
    return Probe.start(folder, task, environment, options).said();
  }

  /** The dynamic linker gives up at an empty file, wherever the real one is. */
  private Map<String, String> without(String library) throws Exception {
    Files.createFile(folder.resolve(library));
    String path = System.getenv().getOrDefault("LD_LIBRARY_PATH", "");
    return Map.of("LD_LIBRARY_PATH", folder + ":" + path);
  }
}
