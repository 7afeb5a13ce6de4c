package io.jccl.runtime.control;

import io.jccl.runtime.control.Notice.Answer;
import io.jccl.runtime.control.Notice.Closing;
import io.jccl.runtime.control.Notice.Departed;
import io.jccl.runtime.control.Notice.Failed;
import io.jccl.runtime.control.Notice.Inquiry;
import io.jccl.runtime.control.Notice.Knock;
import io.jccl.runtime.control.Notice.Reached;
import io.jccl.runtime.control.Notice.Released;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rank 0's extra duty: it passes notices on, and compares the ranks' journals. */
final class Hub {
  /** How long a survey waits for answers, and how soon after it the next may start. */
  private static final long SURVEY_NANOS = 300_000_000;

  private static final long NO_CALL = Long.MAX_VALUE;

  private final List<String> names;
  private final Consumer<Notice> everyone;
  private final BiConsumer<Integer, Notice> one;
  private final BitSet closed = new BitSet();
  private final List<Integer> unannounced = new ArrayList<>();
  private long wanted = NO_CALL;
  private long lastStart = System.nanoTime() - SURVEY_NANOS;
  private @Nullable HangReport inquiry;
  private @Nullable HangReport farewell;
  private Closing earliest = new Closing(0, NO_CALL, Long.MAX_VALUE);
  private boolean released;

  /** Makes a hub whose notices to everyone, or to one rank, include rank 0 itself. */
  Hub(List<String> names, Consumer<Notice> everyone, BiConsumer<Integer, Notice> one) {
    this.names = names;
    this.everyone = everyone;
    this.one = one;
  }

  void receive(int from, Notice notice) {
    switch (notice) {
      case Inquiry(long call) -> wanted = Math.min(wanted, call);
      case Answer(long call, Status status) when inquiry != null -> inquiry.add(from, call, status);
      case Closing closing -> noteClosing(from, closing);
      case Reached(long call, Status status) when farewell != null ->
          farewell.add(from, call, status);
      case Knock(int peer, byte[] address) -> one.accept(peer, new Knock(from, address));
      default -> {}
    }
  }

  /** Starts and concludes surveys. */
  void tick(long now) {
    if (!unannounced.isEmpty()) {
      everyone.accept(new Departed(List.copyOf(unannounced)));
      unannounced.clear();
    }
    if (inquiry == null && wanted != NO_CALL && now - lastStart >= SURVEY_NANOS) {
      inquiry = new HangReport(wanted, names, this::mayBeGone);
      lastStart = now;
      wanted = NO_CALL;
      everyone.accept(new Inquiry(inquiry.call()));
    }
    if (inquiry != null && (inquiry.isComplete() || now - lastStart >= SURVEY_NANOS)) {
      conclude(inquiry, inquiry::report);
      inquiry = null;
    }
    if (farewell != null && !released && farewell.isComplete()) {
      released = true;
      conclude(farewell, Released::new);
    }
  }

  /** Returns whether a rank has closed, and nobody needs it any more. */
  boolean mayBeGone(int rank) {
    return released && closed.get(rank);
  }

  /** Returns the ranks that have not closed. */
  IntStream open() {
    return IntStream.range(0, names.size()).filter(rank -> !closed.get(rank));
  }

  private void noteClosing(int from, Closing closing) {
    closed.set(from);
    unannounced.add(from);
    if (closing.call() < earliest.call() || closing.blocks() < earliest.blocks()) {
      earliest =
          new Closing(
              from,
              Math.min(closing.call(), earliest.call()),
              Math.min(closing.blocks(), earliest.blocks()));
      farewell = new HangReport(earliest.call(), names, _ -> false);
      everyone.accept(earliest);
    }
  }

  private void conclude(HangReport survey, Supplier<Notice> ifAllAgree) {
    everyone.accept(survey.mismatch().<Notice>map(Failed::new).orElseGet(ifAllAgree));
  }
}
