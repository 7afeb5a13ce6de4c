package io.jccl.runtime.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.control.Simulation.Fault;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No rank hangs, and no two that can reach each other get different answers. */
class SimulationTest {
  @Test
  void aFewHundredJobs() {
    run(0, 400);
  }

  @Test
  @Tag("full")
  @org.junit.jupiter.api.Timeout(1200)
  void tenThousandJobs() {
    run(1000, 10_000);
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void aJobOfThousands(long seed) {
    IO.println(Simulation.withFaults(seed, 4096));
  }

  private static void run(int firstSeed, int jobs) {
    Map<Fault, Integer> survived = new EnumMap<>(Fault.class);
    for (int seed = firstSeed; seed < firstSeed + jobs; seed++) {
      // Small jobs have the most ways to go wrong for their cost.
      int size = 3 + seed / 2 % (seed % 2 == 0 ? 62 : 8);
      Simulation.withFaults(seed, size).forEach(fault -> survived.merge(fault, 1, Integer::sum));
    }
    IO.println("Jobs that got through, by fault: " + survived);
    assertThat(survived).containsOnlyKeys(Fault.values());
    assertThat(survived.values()).allMatch(count -> count > jobs / 20);
  }
}
