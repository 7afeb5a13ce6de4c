package io.jccl.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CoresTest {
  private final Cores twoByTwo = new Cores(List.of(List.of(4, 6), List.of(5, 7)));

  @Test
  void readsTheKernelsLists() {
    assertThat(Cores.parse("\t0-2,5,8-9\n")).containsExactly(0, 1, 2, 5, 8, 9);
  }

  @Test
  void givesWholeCoresWhileThereAreEnough() {
    assertThat(cpus(2)).containsExactly("4,6", "5,7");
  }

  @Test
  void thenSpreadsOverThreadsBeforeDoublingUp() {
    assertThat(cpus(5)).containsExactly("4", "5", "6", "7", "4");
  }

  private List<String> cpus(int ranks) {
    return IntStream.range(0, ranks).mapToObj(rank -> twoByTwo.cpusOf(rank, ranks)).toList();
  }
}
