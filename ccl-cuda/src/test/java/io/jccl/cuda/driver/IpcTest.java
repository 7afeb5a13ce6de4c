package io.jccl.cuda.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.cuda.GpuTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The calls by which ranks map each other's memory. */
class IpcTest extends GpuTest {
  @Test
  void anotherProcessWritesIntoExportedMemory(@TempDir Path folder) throws Exception {
    DeviceMemory memory = device(4 << 20);
    Probe importer = startImporter(folder, memory);
    importer.process().getOutputStream().close();
    assertThat(importer.said()).isEqualTo("DEVICE\n");
    assertThat(stream.readLong(memory.address())).isEqualTo(0x070701);
  }

  @Tag("emulator")
  @Test
  void freeingWhatAnotherProcessHasOpenIsAnError(@TempDir Path folder) throws Exception {
    DeviceMemory memory = device(4 << 20);
    Probe importer = startImporter(folder, memory);
    Releases.await(() -> stream.readLong(memory.address()) != 1, Duration.ofSeconds(60));
    assertThatThrownBy(memory::close).hasMessageContaining("cuMemFree failed");
    importer.process().getOutputStream().close();
    assertThat(importer.said()).isEqualTo("DEVICE\n");
  }

  private Probe startImporter(Path folder, DeviceMemory memory) throws IOException {
    stream.writeLong(memory.address(), 1);
    return Probe.start(
        folder, "import", Map.of("HANDLE", HexFormat.of().formatHex(memory.export())));
  }

  /** The other process's part. It keeps the memory open until its input ends. */
  static Allocation.Kind fillImported(String hex) {
    try (Context context = Driver.gpus().getFirst().retainContext();
        Stream stream = Stream.create(context);
        var imported = new ImportedMemory(context, HexFormat.of().parseHex(hex))) {
      stream.fill(imported.address() + 1, (byte) 7, 2);
      stream.synchronize();
      System.in.readAllBytes();
      return Allocation.at(context, imported.address()).orElseThrow().kind();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
