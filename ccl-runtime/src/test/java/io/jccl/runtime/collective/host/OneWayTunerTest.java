package io.jccl.runtime.collective.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.collective.host.OneWayTuner.Way;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(
    longs = {OneWayTuner.LEAST_MESSAGE, OneWayTuner.LEAST_PERIOD, 4 * OneWayTuner.LEAST_PERIOD})
class OneWayTunerTest {
  private static final int FRAME = 16 * 1024;
  private static final int QUICK = 2_000;
  private static final int SLOW = 4_000;
  private static final int SECOND = 1_000_000_000;
  private static final int CYCLE = 2 * OneWayTuner.PERIODS_A_TRIAL;

  private final long message;
  private long now;
  private boolean canStream = true;
  private final OneWayTuner tuner = new OneWayTuner(() -> now, () -> canStream);

  OneWayTunerTest(long message) {
    this.message = message;
  }

  @ParameterizedTest
  @EnumSource
  void takesTheFastestWayButForATrialOfEachOther(Way fastest) {
    run(3, fastest, QUICK);
    List<Way> ways = run(CYCLE, fastest, QUICK);
    assertThat(ways).contains(Way.values()).filteredOn(fastest::equals).hasSize(CYCLE - 2);
  }

  @ParameterizedTest
  @EnumSource(names = {"WHOLE_RING", "STREAMING"})
  void followsAChangeOfWhichIsFastest(Way fastest) {
    run(3, Way.SHORT_WINDOW, QUICK);
    run(CYCLE, fastest, QUICK);
    assertThat(run(CYCLE, fastest, QUICK)).filteredOn(fastest::equals).hasSize(CYCLE - 2);
  }

  @Test
  void streamsOnlyIfItCan() {
    canStream = false;
    assertThat(run(CYCLE, Way.STREAMING, QUICK)).containsOnly(Way.WHOLE_RING, Way.SHORT_WINDOW);
  }

  @Test
  void oneStalledPeriodChangesNothing() {
    run(3, Way.SHORT_WINDOW, QUICK);
    assertThat(run(1, Way.SHORT_WINDOW, 100 * SLOW)).containsExactly(Way.SHORT_WINDOW);
    assertThat(run(1, Way.SHORT_WINDOW, QUICK)).containsExactly(Way.SHORT_WINDOW);
  }

  @Test
  void aMessageTooShortToTimeTakesTheWholeRing() {
    run(4, Way.SHORT_WINDOW, QUICK);
    tuner.beginMessage(OneWayTuner.LEAST_MESSAGE - 1);
    assertThat(tuner.way()).isEqualTo(Way.WHOLE_RING);
  }

  /**
   * Returns each period's way, where all but one are slow. What must not count is held against that
   * one: a slow start, and time between messages.
   */
  private List<Way> run(int periods, Way one, int frameNanos) {
    List<Way> ways = new ArrayList<>();
    while (ways.size() < periods) {
      for (long sent = 0; sent < Math.max(message, OneWayTuner.LEAST_PERIOD); sent += FRAME) {
        if (sent % message == 0) {
          now += tuner.way() == one ? SECOND : 0;
          tuner.beginMessage(message);
        }
        now += tuner.way() != one ? SLOW : sent == 0 ? SECOND : frameNanos;
        tuner.noteSent(FRAME);
      }
      ways.add(tuner.way());
    }
    return ways;
  }
}
