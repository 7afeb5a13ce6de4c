package io.jccl.selector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.Collective;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OverridesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          level0:NA;level1:H-D_R             | level1:RHD
          level0:fullmesh                    | level0:mesh
          ring                               | ring
          alltoall=level0:NA;level1:pairwise | alltoall=level1:pairwise
          level2:nhr_v1;level0:double-ring   | level0:double-ring;level2:NHR
          ` LEVEL0 : Ring ; level 1 : nb ; ` | level0:ring;level1:NB
          "level0:NA;level1:ahc"             | level1:AHC
          'pipeline;'                        | pipeline
          gather=star;/ scatter = tree/      | gather=star/scatter=tree
          reduce=level0:tree;/broadcast=NA   | reduce=level0:tree
          level0:NA;level1:NA                | NA
          ``                                 | NA
          ""                                 | NA
          """)
  void readsValuesAsPeopleWriteThem(String value, String meaning) {
    assertThat(parse(value)).hasToString(meaning);
    assertThat(parse(meaning)).hasToString(meaning);
  }

  @Test
  void eachOperationHasItsOwnChoice() {
    Overrides both = parse("allreduce=level0:NA;level1:ring/allgather=level0:NA;level1:H-D_R");
    assertThat(both.overrideFor(Collective.ALL_REDUCE))
        .contains(new AlgorithmOverride(List.of("NA", "ring", "NA"), false));
    assertThat(both.overrideFor(Collective.ALL_GATHER))
        .contains(new AlgorithmOverride(List.of("NA", "RHD", "NA"), false));
    assertThat(both.overrideFor(Collective.REDUCE)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "NA",
        "ring",
        "double-ring",
        "RHD",
        "NHR",
        "NB",
        "AHC",
        "pipeline",
        "pairwise",
        "mesh",
        "star",
        "tree",
        "recursive-doubling",
        "bruck",
        "two-level"
      })
  void knowsEveryDocumentedName(String name) {
    assertThat(parse(name)).hasToString(name);
  }

  @Test
  void onlyACallsOwnOptionReachesBarrierAndScan() {
    for (Collective collective : List.of(Collective.BARRIER, Collective.SCAN)) {
      assertThat(parse("ring").overrideFor(collective)).isEmpty();
      assertThat(Overrides.parseOption("ring", "algorithm").overrideFor(collective))
          .contains(AlgorithmOverride.everywhere("ring"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          rnig                        |  1 | 'rnig' is not an algorithm; the nearest is 'ring'
          level0:NA;level1:HDR        | 18 | 'HDR' is not an algorithm; the nearest is 'RHD'
          level0:NA;levle1:ring       | 11 | 'levle1' is not a level; the nearest is 'level1'
          level3:ring                 |  1 | 'level3' is not a level
          alreduce=ring               |  1 | 'alreduce' is not an operation; the nearest is 'allreduce'
          level0:                     |  8 | an algorithm is missing
          level0:ring;level1          | 19 | ':' is missing
          level0:ring;level0:mesh     | 13 | level0 is given twice
          reduce=tree/ reduce=star    | 14 | reduce is given twice
          reduce=tree/gather          | 19 | '=' is missing
          ring/reduce=tree            |  5 | '/' is out of place
          ring;mesh                   |  6 | is out of place
          level0:ring,level1:NB       |  8 | 'ring,level1' is not an algorithm
          "ring                       |  1 | the nearest is 'ring'
          """)
  void pointsAtAMistake(String value, int place, String problem) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse(value))
        .withMessageStartingWith("JCCL_ALGO is malformed at character " + place + ": ")
        .withMessageContaining(problem)
        .withMessageEndingWith("\n    " + value + "\n    " + " ".repeat(place - 1) + "^");
  }

  @Test
  void refusesAHugeValueWithoutRepeatingIt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse("x".repeat(100_000)))
        .withMessage("JCCL_ALGO is 100000 characters long; the limit is 4096.");
  }

  @Test
  void anyJumbleIsRefusedOrReadsBackTheSame() {
    String[] words = {
      "ring", "NA", "level0", "level1", "reduce", ":", ";", "=", "/", " ", "\"", "é"
    };
    var random = new Random(3);
    for (int trial = 0; trial < 20_000; trial++) {
      var value = new StringBuilder();
      random.ints(random.nextInt(8), 0, words.length).forEach(i -> value.append(words[i]));
      String meaning;
      try {
        meaning = parse(value.toString()).toString();
      } catch (IllegalArgumentException e) {
        assertThat(e).hasMessageStartingWith("JCCL_ALGO is malformed");
        continue;
      }
      assertThat(parse(meaning)).hasToString(meaning);
    }
  }

  private static Overrides parse(String value) {
    return Overrides.parseSetting(value, "JCCL_ALGO");
  }
}
