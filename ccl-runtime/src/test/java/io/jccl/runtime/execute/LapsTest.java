package io.jccl.runtime.execute;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LapsTest {
  private static final int FRAME = 32 * 1024;
  private static final int QUICK = 2_000;
  private static final int SLOW = 4_000;

  private long now;
  private final Laps laps = new Laps(() -> now);

  @Test
  void takesTheFasterWayButForTrials() {
    shortOnesAmong(2, QUICK, SLOW);
    assertThat(shortOnesAmong(Laps.MESSAGES_A_TRIAL, QUICK, SLOW))
        .isEqualTo(Laps.MESSAGES_A_TRIAL - 1);
  }

  @Test
  void followsAChangeOfWhichIsFaster() {
    shortOnesAmong(2, QUICK, SLOW);
    shortOnesAmong(Laps.MESSAGES_A_TRIAL, SLOW, QUICK);
    assertThat(shortOnesAmong(Laps.MESSAGES_A_TRIAL, SLOW, QUICK)).isOne();
  }

  @Test
  void oneStalledMessageChangesNothing() {
    shortOnesAmong(2, QUICK, SLOW);
    assertThat(shortOnesAmong(1, 100 * SLOW, SLOW)).isOne();
    assertThat(shortOnesAmong(1, QUICK, SLOW)).isOne();
  }

  @Test
  void aLateReceiverIsNotHeldAgainstAWay() {
    shortOnesAmong(1, QUICK, SLOW);
    laps.beginMessage(Laps.LEAST_MESSAGE);
    assertThat(laps.areShort()).isTrue();
    laps.noteSent(FRAME);
    now += 1_000_000_000;
    sendFrames(Laps.LEAST_MESSAGE - FRAME, QUICK);
    assertThat(shortOnesAmong(1, QUICK, SLOW)).isOne();
  }

  @Test
  void aMessageThatTheRingCouldSwallowTakesAllOfIt() {
    shortOnesAmong(2, QUICK, SLOW);
    laps.beginMessage(Laps.LEAST_MESSAGE - 1);
    assertThat(laps.areShort()).isFalse();
  }

  private int shortOnesAmong(int messages, int shortFrameNanos, int wholeFrameNanos) {
    int shortOnes = 0;
    for (int i = 0; i < messages; i++) {
      laps.beginMessage(Laps.LEAST_MESSAGE);
      shortOnes += laps.areShort() ? 1 : 0;
      sendFrames(Laps.LEAST_MESSAGE, laps.areShort() ? shortFrameNanos : wholeFrameNanos);
    }
    return shortOnes;
  }

  private void sendFrames(long bytes, int frameNanos) {
    for (long sent = 0; sent < bytes; sent += FRAME) {
      now += frameNanos;
      laps.noteSent(FRAME);
    }
  }
}
