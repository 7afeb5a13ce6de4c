package io.jccl.cli.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;
import picocli.CommandLine;

class ExplainCommandTest {
  private static final String CALL = "allreduce --bytes 64M --nodes 4 --per-node 2";

  @TempDir Path folder;
  private final Map<String, String> variables = new HashMap<>();
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void showsEveryCandidatesTermsAndEndsWithTheChoice() {
    List<String> lines = explain(CALL + " --all");
    assertThat(lines)
        .contains("allReduce of 67108864 bytes on 8 ranks in 4 nodes")
        .anyMatch(line -> line.matches("  candidate +alpha us +beta us +gamma us +total us"))
        .anyMatch(line -> line.matches("[ *] ring \\+ NHR( +\\d+\\.\\d\\d){4}"))
        .anyMatch(line -> line.startsWith("Ruled out, as it has no allReduce: pairwise"));
    assertThat(lines.getLast()).matches("chosen level0:[\\w-]+;level1:[\\w-]+");
  }

  @Test
  void withoutAllItShowsTheFiveCheapestAndCountsTheRest() {
    String row = ".*( +\\d+\\.\\d\\d){4}";
    List<String> all = explain(CALL + " --all").stream().filter(line -> line.matches(row)).toList();
    assertThat(explain(CALL))
        .contains("  and " + (all.size() - 5) + " more")
        .filteredOn(line -> line.matches(row))
        .map(line -> line.replace(" ", ""))
        .isEqualTo(all.stream().limit(5).map(line -> line.replace(" ", "")).toList());
  }

  @Test
  void aChoiceForAlltoallvAppliesUnlessAlltoallHasOne() {
    String call = "alltoallv --bytes 1K --nodes 4";
    variables.put("HCCL_DETERMINISTIC", "1");
    for (String name : List.of("pairwise", "mesh")) {
      for (String value : List.of("alltoallv=%s", "alltoallv=ring/alltoall=%s/alltoallvc=ring")) {
        variables.put("HCCL_ALGO", value.formatted(name));
        assertThat(explain(call).getLast()).endsWith("level1:" + name);
      }
    }
  }

  @Test
  void jcclAlgoComesBeforeItsHcclTwin() {
    variables.put("HCCL_ALGO", "level0:fullmesh;level1:H-D_R");
    assertThat(explain(CALL).getLast()).isEqualTo("chosen level0:mesh;level1:RHD");
    variables.put("JCCL_ALGO", "allreduce=NB");
    assertThat(explain(CALL).getLast()).isEqualTo("chosen level0:NB;level1:NB");
  }

  @Test
  void takesUnequalNodesAndPods() {
    assertThat(explain("allgather --bytes 1K --nodes 3,2,2,1 --per-pod 2"))
        .contains("allGather of 1024 bytes on 8 ranks in 4 nodes")
        .last()
        .asString()
        .contains(";level2:");
  }

  @Test
  void strictAndPrivateCountsRulePlansOut() {
    assertThat(explain(CALL + " --strict")).anyMatch(line -> line.contains("in rank order"));
    variables.put("HCCL_DETERMINISTIC", "STRICT");
    assertThat(explain(CALL)).anyMatch(line -> line.contains("in rank order"));
    assertThat(explain("alltoallv --bytes 1K --nodes 8"))
        .anyMatch(l -> l.contains("relays blocks"));
  }

  @Test
  void narrowFloatsCostMoreToReduce() {
    variables.put("JCCL_ALGO", "ring");
    String call = "allreduce --bytes 64M --nodes 4";
    assertThat(winnersColumn(explain(call + " -d half"), 1))
        .isCloseTo(2 * winnersColumn(explain(call), 1), withinPercentage(1));
  }

  @Test
  void usesTheTuningFile() throws IOException {
    Path profile = Files.writeString(folder.resolve("p"), "version = 1\nlevel1.alpha_us = 777");
    variables.put("JCCL_TUNING_FILE", profile.toString());
    assertThat(explain(CALL)).anyMatch(line -> line.startsWith("level1: 4 wide, alpha 777 us"));
  }

  @Test
  void aTopologyGivesTheLinksAndARankForEachGpu() throws IOException {
    String xml =
        """
        <system version="1"><cpu numaid="0">
          <pci busid="0000:02:00.0">
            <gpu dev="0" sm="80"><nvlink target="0000:03:00.0" count="2"/></gpu>
          </pci>
          <pci busid="0000:03:00.0"><gpu dev="1" sm="80"/></pci>
          <pci busid="0000:04:00.0" class="0x020700"><nic><net name="ib0" speed="200000"/></nic></pci>
        </cpu></system>
        """;
    Path file = Files.writeString(folder.resolve("node.xml"), xml);
    assertThat(explain("broadcast --bytes 1M --nodes 3 --topology " + file))
        .startsWith("Nodes of 2 ranks on NVLink, joined by InfiniBand");
  }

  @Test
  void theSimulatorsTimeStandsBesideTheFormulas() {
    List<String> lines = explain("allreduce --bytes 4M --nodes 8 --simulate 3");
    assertThat(lines).filteredOn(line -> line.matches(".*( +\\d+\\.\\d\\d){5}")).hasSize(3);
    assertThat(winnersColumn(lines, 0)).isCloseTo(winnersColumn(lines, 1), withinPercentage(25));
  }

  @Test
  void answersForSixteenThousandRanks() {
    assertThat(explain("allreduce --bytes 1G --nodes 2048 --per-node 8 --per-pod 64"))
        .contains("allReduce of 1073741824 bytes on 16384 ranks in 2048 nodes");
  }

  @Test
  void theMapIsWellFormedAndNamesItsWinners() throws Exception {
    Path file = folder.resolve("map.svg");
    assertThat(explain("allreduce --nodes 16 --svg " + file)).isEmpty();
    Document svg = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file.toFile());
    assertThat(svg.getDocumentElement().getTextContent().lines())
        .contains("ring", "RHD", "NHR", "12", "16", "1 KiB");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          allreduse --bytes 1                         |                         | OP is one of barrier,
          allreduce                                   |                         | such as --bytes 64M
          allreduce --bytes 1Q                        |                         | '1Q' is not a size
          allreduce --bytes 1 --nodes 0               |                         | not '0'
          allreduce --bytes 1 --nodes 3,2 --per-node 2 |                        | not both
          allreduce --bytes 1 --per-node 0            |                         | at least 1, not 0
          allreduce --bytes 1 --nodes 999999999       |                         | at most 32768 ranks
          allreduce --bytes 1 -d quad                 |                         | not 'quad'
          allreduce --bytes 1 --topology absent.xml   |                         | no such file
          allreduce --svg absent/map.svg              |                         | folder does not exist
          barrier                                     | HCCL_ALGO=rnig          | HCCL_ALGO is malformed
          barrier                                     | JCCL_TUNING_FILE=absent | JCCL_TUNING_FILE: The
          barrier                                     | JCCL_BUFFSIZE=0         | JCCL_BUFFSIZE takes
          barrier                                     | JCCL_DETERMINISTIC=yes  | true or strict
          """)
  void explainsAMistake(String line, String setting, String explanation) {
    if (setting != null) {
      variables.put(setting.split("=")[0], setting.split("=")[1]);
    }
    assertThat(execute(line)).isEqualTo(2);
    assertThat(err.toString()).startsWith("jccl: ").contains(explanation);
  }

  private static double winnersColumn(List<String> lines, int fromTheRight) {
    String row = lines.stream().filter(line -> line.startsWith("* ")).findFirst().orElseThrow();
    return Double.parseDouble(List.of(row.split(" +")).reversed().get(fromTheRight));
  }

  private List<String> explain(String line) {
    assertThat(execute(line)).as(err::toString).isZero();
    return out.toString().lines().toList();
  }

  private int execute(String line) {
    out.getBuffer().setLength(0);
    CommandLine jccl = Main.commandLine();
    ExplainCommand command = jccl.getSubcommands().get("explain").getCommand();
    command.environment = new Environment(variables);
    return jccl.setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(("explain " + line).split(" "));
  }
}
