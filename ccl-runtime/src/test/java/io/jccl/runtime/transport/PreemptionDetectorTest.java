package io.jccl.runtime.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PreemptionDetectorTest {
  private static final long QUICK = 2_000;
  private static final long SLICE = 4_000_000;

  private final PreemptionDetector preemption = new PreemptionDetector(3);
  private long now;

  @Test
  void takesSoManyWaitsThatLoseASlice() {
    waitFor(SLICE);
    waitFor(QUICK, SLICE);
    assertThat(preemption.isOn(now)).isFalse();
    waitFor(SLICE);
    assertThat(preemption.isOn(now)).isTrue();
  }

  @Test
  void oneLateNeighbourIsNoPreemption() {
    waitFor(SLICE, SLICE, SLICE, SLICE, SLICE);
    assertThat(preemption.isOn(now)).isFalse();
  }

  @Test
  void aFewLuckyWaitsDoNotHideABusyThread() {
    lose(4, 5);
    assertThat(preemption.isOn(now)).isTrue();
  }

  @Test
  void rareLossesNeverAddUp() {
    for (int i = 0; i < 50; i++) {
      lose(1, 100);
      assertThat(preemption.isOn(now)).isFalse();
    }
  }

  @Test
  void burstsWithCalmBetweenThemNeverAddUp() {
    for (int i = 0; i < 50; i++) {
      lose(2, 0);
      assertThat(preemption.isOn(now)).isFalse();
      now += PreemptionDetector.STAY_NANOS;
    }
  }

  @Test
  void aKnownBusyThreadIsLookedForAgainAndThenFoundAtOnce() {
    lose(3, 0);
    now += PreemptionDetector.STAY_NANOS;
    assertThat(preemption.isOn(now)).isFalse();
    waitFor(SLICE);
    assertThat(preemption.isOn(now)).isTrue();
  }

  @Test
  void aBusyThreadThatHasGoneIsForgotten() {
    lose(1000, 0);
    now += PreemptionDetector.STAY_NANOS;
    lose(1, 100);
    assertThat(preemption.isOn(now)).isFalse();
  }

  private void lose(int slices, int quickWaitsBeforeEach) {
    for (int slice = 0; slice < slices; slice++) {
      for (int i = 0; i < quickWaitsBeforeEach; i++) {
        waitFor(QUICK);
      }
      waitFor(SLICE);
    }
  }

  private void waitFor(long... yields) {
    for (int i = 0; i < yields.length; i++) {
      preemption.noteYield(i == 0, now, now + yields[i]);
      now += yields[i];
    }
  }
}
