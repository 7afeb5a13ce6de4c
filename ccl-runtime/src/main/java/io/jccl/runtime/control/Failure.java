package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.runtime.transport.socket.Message;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Why a communicator can go no further, in words that make sense on every rank.
 *
 * @param cause known only on the rank where it was thrown
 */
public record Failure(Kind kind, String reason, List<Integer> ranks, @Nullable Throwable cause) {
  /** Which exception it becomes. */
  public enum Kind {
    MISMATCH,
    RANK_FAILED,
    TIMEOUT
  }

  public static Failure mismatch(String reason) {
    return new Failure(Kind.MISMATCH, reason, List.of(), null);
  }

  public static Failure ofRank(int rank, String reason, @Nullable Throwable cause) {
    return new Failure(Kind.RANK_FAILED, reason, List.of(rank), cause);
  }

  static Failure timeout(String reason) {
    return new Failure(Kind.TIMEOUT, reason, List.of(), null);
  }

  static Failure read(Message.Reader in) {
    return new Failure(
        in.choice(Kind.values()), in.text(), in.list(Message.Reader::smallNumber), null);
  }

  void writeTo(Message out) {
    out.number(kind.ordinal()).text(reason).list(ranks, (_, rank) -> out.number(rank));
  }

  JcclException toException(String call) {
    String message = call + ": " + reason;
    JcclException exception =
        switch (kind) {
          case MISMATCH -> new MismatchException(message);
          case RANK_FAILED -> new RankFailedException(message, Set.copyOf(ranks));
          case TIMEOUT -> new JcclTimeoutException(message);
        };
    if (cause != null) {
      exception.initCause(cause);
    }
    return exception;
  }
}
