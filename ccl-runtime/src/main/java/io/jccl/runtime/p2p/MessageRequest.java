package io.jccl.runtime.p2p;

import io.jccl.Messages;
import io.jccl.runtime.control.Timeout;
import io.jccl.spi.Attended;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or a receive. Its state is guarded by the engine's lock. */
abstract sealed class MessageRequest implements Attended, Wait permits Send, Receive {
  final Payload payload;
  final int peer;
  final int tag;

  /** The bytes that have gone or come. */
  long moved;

  final P2pEngine p2p;
  private final Timeout timeout;
  private Runnable onEnd = () -> {};
  private boolean ended;
  private @Nullable Supplier<RuntimeException> failure;

  MessageRequest(P2pEngine p2p, Payload payload, int peer, int tag, Timeout timeout) {
    this.p2p = p2p;
    this.payload = payload;
    this.peer = peer;
    this.tag = tag;
    this.timeout = timeout;
    this.ended = peer == Messages.NOBODY;
  }

  /** Joins the engine's work, once its payload is ready. */
  abstract void begin(P2pState state);

  /** Returns whether this thread can do {@link #begin} now. */
  boolean canBegin() {
    return payload.isAccessible() && payload.isReady();
  }

  /** Adds something to do, under the lock, when it ends. */
  final void onEnd(Runnable action) {
    Runnable earlier = onEnd;
    onEnd =
        () -> {
          earlier.run();
          action.run();
        };
  }

  /** Likewise, but ahead of what has been added so far. */
  final void beforeEnd(Runnable action) {
    Runnable later = onEnd;
    onEnd = action;
    onEnd(later);
  }

  final void succeed() {
    ended = true;
    onEnd.run();
  }

  /** The exception is made by the thread that throws it, for the sake of its stack trace. */
  final void fail(Supplier<RuntimeException> exception) {
    ended = true;
    failure = exception;
    onEnd.run();
  }

  final void failAsOrphan() {
    fail(() -> p2p.departure(this));
  }

  final boolean hasEnded() {
    return ended;
  }

  final boolean hasFailed() {
    return failure != null;
  }

  @Override
  public final boolean isOver(P2pState state) {
    return ended;
  }

  @Override
  public final int peer() {
    return peer;
  }

  @Override
  public final void await() {
    p2p.await(this, timeout);
    conclude();
  }

  /** Follows a wait for it. */
  final void conclude() {
    if (failure != null) {
      throw failure.get();
    }
  }

  @Override
  public final boolean isDone() {
    return p2p.test(this);
  }

  @Override
  public final CompletableFuture<@Nullable Void> toCompletableFuture() {
    return futureAfter(p2p.endOf(this, timeout));
  }

  @Override
  public final Runnable attend() {
    return p2p.attend(this, timeout);
  }

  /** Returns, for instance, "receive from any rank with tag 7". */
  static String describe(String action, int peer, int tag) {
    if (tag == Envelope.GROUP_TAG) {
      return "group, with rank " + peer;
    }
    return "%s %s with %s"
        .formatted(
            action,
            peer == Messages.ANY_SOURCE ? "any rank" : "rank " + peer,
            tag == Messages.ANY_TAG ? "any tag" : "tag " + tag);
  }
}
