package io.jccl.topology;

import static io.jccl.topology.Fixtures.HWLOC;
import static io.jccl.topology.Fixtures.NCCL;
import static io.jccl.topology.Fixtures.facts;
import static io.jccl.topology.Fixtures.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class XmlTest {
  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void encodingAndByteOrderMarkChangeNothing(String encoding) {
    for (String xml : List.of(NCCL, HWLOC)) {
      for (String mark : List.of("", "\uFEFF")) {
        assertThat(facts(read((mark + xml).getBytes(Charset.forName(encoding)))))
            .isEqualTo(facts(read(xml)));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-32LE", "windows-1252"})
  void aStaleDeclarationAndAForeignCommentChangeNothing(String encoding) {
    String saved = "\n<?xml version='1.0' encoding='UTF-8'?><!-- Zoë’s node — Xeon™ -->\n" + NCCL;
    assertThat(facts(read(saved.getBytes(Charset.forName(encoding))))).isEqualTo(facts(read(NCCL)));
  }

  @Test
  void lineEndsCommentsAndQuotesChangeNothing() {
    for (String xml : List.of(NCCL, HWLOC)) {
      assertThat(
              List.of(
                  xml.replace("\n", "\r\n"),
                  xml.replace("\n", "\r"),
                  xml.replace("\n", "\n<!-- <cpu numaid='9'/> -- & -->"),
                  xml.replace("  ", "\u00A0 "),
                  xml.replace('"', '\''),
                  xml.replace("=\"", " =\n\""),
                  xml.replace("0000:", "&#48;&#x30;00:"),
                  xml.replace("20 21 ", "20 <![CDATA[21]]>")))
          .allSatisfy(variant -> assertThat(facts(read(variant))).isEqualTo(facts(read(xml))));
    }
  }

  static Stream<Arguments> faults() {
    String gpus =
        IntStream.range(0, 257).mapToObj(i -> Fixtures.gpu(i, "")).collect(Collectors.joining());
    String attributes =
        IntStream.range(0, 65).mapToObj(i -> " a" + i + "=''").collect(Collectors.joining());
    return Stream.of(
        arguments("line 1: The file holds no XML element", ""),
        arguments("line 1: This is not XML", "{\"gpus\": 8}"),
        arguments("line 1: The root element is <graphs>", "<graphs/>"),
        arguments("line 1: <system> has no <cpu>", "<system/>"),
        arguments(
            "line 2: XML document structures must start and end", "<system>\n<cpu numaid='0'>"),
        arguments(
            "line 3: The element type \"cpu\" must be terminated",
            "<system>\r\n<cpu>\r\n</system>"),
        arguments("line 3: XML document structures must start and end", "<system>\n<!-- \n"),
        arguments("line 2: The value of attribute \"a\"", "<system a='1>\n<cpu b='2'/>"),
        arguments("line 1: Attribute \"a\" was already specified", "<system a='1' a='2'/>"),
        arguments("following the root element", NCCL + NCCL),
        arguments(
            "line 3: <cpu> has numaid=\"first\"", NCCL.replace("numaid=\"0\"", "numaid=\"first\"")),
        arguments("line 3: <cpu> has affinity=\"0-3\"", NCCL.replace("00000001,0000000f", "0-3")),
        arguments("line 4: <pci> has link_speed=\"NaN\"", NCCL.replace("8.0 GT/s PCIe", "NaN")),
        arguments("line 4: <pci> has no busid", NCCL.replace("busid=\"0000:10:00.0\"", "")),
        arguments("line 3: This is hwloc's format 1", HWLOC.replace(" version=\"2.0\"", "")),
        arguments("needs 2.x or 3.x", HWLOC.replace("version=\"2.0\"", "version=\"4.0\"")),
        arguments("has 3 values for 2 objects", HWLOC.replace("1000000 100000 ", "1 ")),
        arguments("exceeds the limit \"100\"", "<system>" + "<pci>".repeat(100_000)),
        arguments("more than \"64\" attributes", "<system" + attributes + "/>"),
        arguments("\"x\"", "<system a='&x;'/>"),
        arguments("more than 200000 elements", "<system>" + "<a/>".repeat(200_000) + "</system>"),
        arguments("more than 256 GPUs", "<system><cpu numaid='0'>" + gpus + "</cpu></system>"),
        arguments(
            "more than 10000 NUMA", "<system>" + "<cpu numaid='0'/>".repeat(10_001) + "</system>"),
        arguments("larger than the limit of 16 MiB", NCCL + " ".repeat(16 << 20)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("faults")
  void aFaultIsRefusedWithItsFileLineAndCause(String message, String xml) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(xml))
        .withMessageContainingAll(".xml", message);
  }

  @Test
  void aMissingFileIsNamed(@TempDir Path folder) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Hardware.read(folder.resolve("absent.xml")))
        .withMessageContainingAll("absent.xml", "no such file");
  }

  @Test
  void entitiesAreRefusedRatherThanLoaded(@TempDir Path folder) throws IOException {
    Path other = Files.writeString(folder.resolve("other.xml"), "<cpu numaid='0'/>");
    String xml =
        "<!DOCTYPE system [<!ENTITY other SYSTEM '"
            + other.toUri()
            + "'>]><system>&other;</system>";
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(xml))
        .withMessageContaining("entity \"other\" is refused");
  }

  @Test
  void aDtdHasNoEffect(@TempDir Path folder) throws IOException {
    Path dtd = Files.writeString(folder.resolve("a.dtd"), "<!ATTLIST cpu arch CDATA 'from-dtd'>");
    String xml = "<!DOCTYPE system SYSTEM '" + dtd.toUri() + "'><system><cpu numaid='0'/></system>";
    assertThat(read(xml).numaNodes().getFirst().cpuModel()).isEmpty();
  }

  @Test
  void aDamagedFileGivesAWholeRingOrARefusal() {
    Random random = new Random(1);
    String noise = "<>/\"'=&-09fx ,.:";
    for (int round = 0; round < 1000; round++) {
      StringBuilder xml = new StringBuilder(round % 2 == 0 ? NCCL : HWLOC);
      int at = random.nextInt(xml.length());
      xml.replace(at, at + random.nextInt(4), "" + noise.charAt(random.nextInt(noise.length())));
      Hardware hardware;
      try {
        hardware = read(xml.toString());
      } catch (IllegalArgumentException refusal) {
        assertThat(refusal).hasMessageMatching("Cannot read the topology file .*, line \\d+: .*");
        continue;
      }
      assertThat(Topology.uniform(new int[] {4}, 0, hardware).ranks()[0][0])
          .containsExactlyInAnyOrder(0, 1, 2, 3);
    }
  }
}
