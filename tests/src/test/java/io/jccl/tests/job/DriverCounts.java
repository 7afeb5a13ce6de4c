package io.jccl.tests.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** The emulator's counts of driver calls, for a program whose first argument is its turns. */
public final class DriverCounts {
  private DriverCounts() {}

  /** Returns the sums over all ranks. */
  public static Map<String, Long> of(String nodes, Class<?> rank, String... arguments)
      throws IOException {
    ProcessJob job =
        new ProcessJob(nodes)
            .settings("JCCL_CUDA_MODE=kernel CUEMU_COUNTS=1 CUEMU_DEVICES=3 JCCL_NET=tcp");
    job.run(0, rank, arguments);
    Map<String, Long> counts = new TreeMap<>();
    job.errors()
        .lines()
        .filter(line -> line.startsWith("cuemu-count "))
        .map(line -> line.split(" "))
        .forEach(words -> counts.merge(words[1], Long.parseLong(words[2]), Long::sum));
    return counts;
  }

  /** Returns what one rank calls in a turn, but for its context and the watchdog's questions. */
  public static Map<String, Long> perTurn(String nodes, Class<?> rank, String detail)
      throws IOException {
    long ranks = Arrays.stream(nodes.split("\\+")).mapToLong(Long::parseLong).sum();
    Map<String, Long> extra = of(nodes, rank, "3", detail);
    of(nodes, rank, "1", detail).forEach((name, calls) -> extra.merge(name, -calls, Long::sum));
    extra.keySet().removeIf(name -> name.matches("cuCtx(Push|Pop)Current|cuEventQuery"));
    extra.values().removeIf(calls -> calls == 0);
    assertThat(extra.values()).as("%s", extra).allMatch(calls -> calls % (2 * ranks) == 0);
    extra.replaceAll((_, calls) -> calls / (2 * ranks));
    return extra;
  }
}
