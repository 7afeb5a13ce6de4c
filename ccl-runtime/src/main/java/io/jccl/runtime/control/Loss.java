package io.jccl.runtime.control;

import io.jccl.runtime.transport.socket.Message;
import java.util.function.IntFunction;

/**
 * That a rank is no longer part of the job, and why. Ranks are the job's.
 *
 * @param witness the rank that found it
 * @param detail the witness's words
 */
public record Loss(int rank, Cause cause, int witness, String detail) {
  /** How a rank was lost. */
  public enum Cause {
    /** It has closed its last communicator. */
    LEFT,
    /** It refuses connections, and no rank has said why. */
    REFUSED,
    /** A connection to it has closed without a word. */
    DIED,
    /** The others have excluded it. It may still be running. */
    SILENT,
    /** It has found that it cannot go on. */
    GAVE_UP;

    /** Returns whether it may have been an orderly end. */
    public boolean mayBeOrderly() {
      return this == LEFT || this == REFUSED;
    }
  }

  static Loss read(Message.Reader in) {
    return new Loss(in.smallNumber(), in.choice(Cause.values()), in.smallNumber(), in.text());
  }

  void writeTo(Message out) {
    out.number(rank).number(cause.ordinal()).number(witness).text(detail);
  }

  /** Returns a sentence, given the names of the job's ranks. */
  public String describe(IntFunction<String> nameOf) {
    String name = nameOf.apply(rank);
    return switch (cause) {
      case LEFT -> name + " has closed.";
      case REFUSED, DIED ->
          "%s died, or exited without closing its communicator (%s).".formatted(name, detail);
      case SILENT ->
          "%s has heard nothing from %s for %s s (JCCL_LIVENESS_TIMEOUT)."
              .formatted(nameOf.apply(witness), name, detail);
      case GAVE_UP -> name + " gave up: " + detail;
    };
  }
}
