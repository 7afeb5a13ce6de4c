package io.jccl.runtime.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.runtime.settings.MeetingPoint.HostPort;
import io.jccl.spi.Setting;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private final Map<Setting, String> explicit = new EnumMap<>(Setting.class);
  private final Properties properties = new Properties();
  private final Map<String, String> environment =
      new HashMap<>(Map.of("JCCL_RANK", "1", "JCCL_SIZE", "2", "JCCL_RENDEZVOUS", "[::1]:29500"));
  private final Sources sources = new Sources(explicit, Optional.empty(), properties, environment);

  @Test
  void theBuilderOutranksAPropertyWhichOutranksAVariableWhichOutranksItsTwin() {
    assertThat(Settings.read(sources).callTimeout()).hasSeconds(1800);
    environment.put("HCCL_EXEC_TIMEOUT", "4");
    environment.put("JCCL_EXEC_TIMEOUT", " ");
    assertThat(Settings.read(sources).callTimeout()).hasSeconds(4);
    environment.put("JCCL_EXEC_TIMEOUT", "3");
    assertThat(Settings.read(sources).callTimeout()).hasSeconds(3);
    properties.put("jccl.exec.timeout", "2");
    assertThat(Settings.read(sources).callTimeout()).hasSeconds(2);
    explicit.put(Setting.EXEC_TIMEOUT, "0.5");
    assertThat(Settings.read(sources).callTimeout()).hasMillis(500);
  }

  @ParameterizedTest
  @CsvSource({
    "JCCL_RANK, 2, from 0 to 1",
    "JCCL_SIZE, two, a whole number",
    "JCCL_RENDEZVOUS, node-a, host:port",
    "JCCL_RENDEZVOUS, node-a:70000, host:port",
    "HCCL_BUFFSIZE, 0, from 1",
    "JCCL_CONNECT_TIMEOUT, 0, positive",
    "JCCL_EXEC_TIMEOUT, -1, 0 for none",
    "JCCL_EXEC_TIMEOUT, 5d, seconds",
    "JCCL_DETERMINISTIC, very, true or strict",
    "JCCL_IF_IP, node-a, IPv4 or IPv6",
    "JCCL_PORT_RANGE, 40000, 40000-40100",
    "JCCL_PORT_RANGE, 9-8, the last port",
    "JCCL_PORT_RANGE, 1-65536, the last port",
    "JCCL_SECRET_FILE, /no/such/file, cannot be read",
    "HCCL_ALGO, rnig, ring"
  })
  void aBadValueNamesItsVariableAndWhatItAccepts(String name, String value, String accepted) {
    environment.put(name, value);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.read(sources))
        .withMessageContainingAll(name, value, accepted);
  }

  @Test
  void aMissingRankPointsToTheLauncher() {
    environment.remove("JCCL_RANK");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.read(sources))
        .withMessageContainingAll("JCCL_RANK is not set", "jccl run");
  }

  @Test
  void anIpv6RendezvousAndHugeTimeoutsAreAccepted() {
    environment.put("JCCL_CONNECT_TIMEOUT", "1e30");
    Settings settings = Settings.read(sources);
    assertThat(settings.rendezvous()).contains(new HostPort("::1", 29500));
    assertThat(settings.connectTimeout()).isEqualTo(Settings.limit(Duration.ZERO));
  }

  @Test
  void aMisspeltNameGetsTheNearestKnownOne() {
    environment.put("JCCL_BUFSIZE", "1");
    properties.put("jccl.secert", "x");
    assertThat(sources.warnings())
        .satisfiesExactly(
            warning -> assertThat(warning).contains("JCCL_BUFSIZE", "JCCL_BUFFSIZE?"),
            warning -> assertThat(warning).contains("jccl.secert", "jccl.secret?"));
  }

  @Test
  void otherLibrariesVariablesApplyWhereOursAreUnset() {
    environment.putAll(
        Map.of(
            "NCCL_DEBUG",
            "INFO",
            "NCCL_SOCKET_IFNAME",
            "=lo",
            "HCCL_IF_BASE_PORT",
            "60000",
            "HCCL_DETERMINISTIC",
            "1"));
    Settings borrowed = Settings.read(sources);
    assertThat(borrowed.verbose()).isTrue();
    assertThat(borrowed.interfaces().filter()).contains("=lo");
    assertThat(borrowed.ports()).hasToString("60000-65535");
    assertThat(sources.warnings()).isEmpty();
    environment.putAll(Map.of("JCCL_DEBUG", "warn", "JCCL_PORT_RANGE", "7000 - 7009"));
    assertThat(Settings.read(sources).verbose()).isFalse();
    assertThat(Settings.read(sources).ports()).hasToString("7000-7009");
  }

  @ParameterizedTest
  @CsvSource({"NCCL_DEBUG", "NCCL_SOCKET_IFNAME", "NCCL_TOPO_FILE", "HCCL_IF_BASE_PORT"})
  void oneThatCannotApplyOnlyDrawsAWarning(String name) {
    Settings without = Settings.read(sources);
    environment.put(name, "nonsense");
    assertThat(Settings.read(sources))
        .extracting(
            Settings::verbose, Settings::interfaces, Settings::topologyFile, Settings::ports)
        .containsExactly(false, without.interfaces(), without.topologyFile(), without.ports());
    assertThat(sources.warnings()).singleElement().asString().startsWith(name + " is ignored");
  }

  @Test
  void aSecretFileIsReadAsEditorsSaveIt(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("secret");
    environment.put("JCCL_SECRET_FILE", file.toString());
    for (String text : List.of("sésame", "sésame\n", "\uFEFFsésame \r\n\r\n")) {
      Files.writeString(file, text);
      assertThat(Settings.read(sources).secret()).isEqualTo("sésame");
    }
    Files.writeString(file, "sésame", StandardCharsets.UTF_16);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.read(sources))
        .withMessageContaining("UTF-8");
    Files.writeString(file, "\n");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Settings.read(sources))
        .withMessageContaining("empty");
    environment.put("JCCL_SECRET", "given");
    assertThat(Settings.read(sources).secret()).isEqualTo("given");
  }

  @Test
  void theManualListsEverySettingWithItsDefaultAndTwin() throws IOException {
    List<String> documented =
        Files.readAllLines(Path.of("../docs/settings.md")).stream()
            .filter(line -> line.startsWith("| `JCCL_"))
            .map(line -> line.replace("`", "").split("\\|"))
            .map(cells -> cells[1].strip() + " " + cells[3].strip() + " " + cells[4].strip())
            .toList();
    assertThat(documented)
        .containsExactlyElementsOf(
            Arrays.stream(Setting.values())
                .map(
                    s ->
                        s.variable()
                            + " "
                            + s.defaultValue()
                            + " "
                            + s.hcclTwin().map(_ -> "yes").orElse(""))
                .toList());
  }
}
