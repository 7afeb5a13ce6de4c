package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.transport.NeedsUcx;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs {@link Chaos}, and prints its figures. */
class ChaosTest {
  @Test
  void aFewTrialsOfEachKind() throws Exception {
    run(0, 10, "host");
  }

  @Test
  @Tag("full")
  @Timeout(value = 60, unit = TimeUnit.MINUTES)
  void aThousandTrials() throws Exception {
    run(100, 1000, "host");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void aFewOnTheDevice() throws Exception {
    run(0, 7, "device");
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  @Tag("full")
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void aHundredAndTwentyOnTheDevice() throws Exception {
    run(100, 120, "device");
  }

  private static void run(int seed, int trials, String place) throws Exception {
    NeedsUcx.check();
    List<String> chaos = ProcessJob.java(Chaos.class, "" + seed, "" + trials, place);
    var outcome = Hosts.script(2, "\"$@\"; exit", chaos).within(120 + 8 * trials).run();
    List<String> lines = outcome.lines();
    assertThat(outcome.err()).doesNotContain("cuda emulator");
    lines.forEach(IO::println);
    assertThat(lines.getFirst())
        .contains("KILL", "MISMATCH", "THROW", "PAUSE", "SUSPEND", "STOP", "CUT");
    assertThat(lines).anyMatch(line -> line.matches("[1-9]\\d* joiners"));
  }
}
