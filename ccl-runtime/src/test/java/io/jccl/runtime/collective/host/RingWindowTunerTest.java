package io.jccl.runtime.collective.host;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(
    longs = {
      RingWindowTuner.LEAST_MESSAGE,
      RingWindowTuner.LEAST_PERIOD,
      4 * RingWindowTuner.LEAST_PERIOD
    })
class RingWindowTunerTest {
  private static final int FRAME = 16 * 1024;
  private static final int QUICK = 2_000;
  private static final int SLOW = 4_000;
  private static final int SECOND = 1_000_000_000;

  private final long message;
  private long now;
  private final RingWindowTuner ringWindow = new RingWindowTuner(() -> now);

  RingWindowTunerTest(long message) {
    this.message = message;
  }

  @Test
  void takesTheFasterWayButForTrials() {
    shortOnesAmong(2, QUICK, SLOW);
    assertThat(shortOnesAmong(RingWindowTuner.PERIODS_A_TRIAL, QUICK, SLOW))
        .isEqualTo(RingWindowTuner.PERIODS_A_TRIAL - 1);
  }

  @Test
  void followsAChangeOfWhichIsFaster() {
    shortOnesAmong(2, QUICK, SLOW);
    shortOnesAmong(RingWindowTuner.PERIODS_A_TRIAL, SLOW, QUICK);
    assertThat(shortOnesAmong(RingWindowTuner.PERIODS_A_TRIAL, SLOW, QUICK)).isOne();
  }

  @Test
  void oneStalledStintChangesNothing() {
    shortOnesAmong(2, QUICK, SLOW);
    assertThat(shortOnesAmong(1, 100 * SLOW, SLOW)).isOne();
    assertThat(shortOnesAmong(1, QUICK, SLOW)).isOne();
  }

  @Test
  void aMessageTooShortToTimeTakesTheWholeRing() {
    shortOnesAmong(2, QUICK, SLOW);
    ringWindow.beginMessage(RingWindowTuner.LEAST_MESSAGE - 1);
    assertThat(ringWindow.isShort()).isFalse();
  }

  /** What must not count is held against the short way: a slow start, and time between messages. */
  private int shortOnesAmong(int periods, int shortFrameNanos, int wholeFrameNanos) {
    int shortOnes = 0;
    for (int stint = 0; stint < periods; stint++) {
      for (long sent = 0; sent < Math.max(message, RingWindowTuner.LEAST_PERIOD); sent += FRAME) {
        if (sent % message == 0) {
          now += ringWindow.isShort() ? SECOND : 0;
          ringWindow.beginMessage(message);
        }
        now += !ringWindow.isShort() ? wholeFrameNanos : sent == 0 ? SECOND : shortFrameNanos;
        ringWindow.noteSent(FRAME);
      }
      shortOnes += ringWindow.isShort() ? 1 : 0;
    }
    return shortOnes;
  }
}
