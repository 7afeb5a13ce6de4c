package io.jccl.cuda.interpreter;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Graph;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a communicator's kernels from overlapping: when the stream changes, the new one waits for
 * the last launch. Eager launches form one sequence, and those of each capture another.
 */
final class LaunchOrder {
  private final Context context;
  private final Sequence eager;
  private final Sequence captured;
  private long captureId;

  private static final class Sequence {
    final Event end;
    @Nullable Stream last;

    Sequence(Event end) {
      this.end = end;
    }

    @SuppressWarnings("ReferenceEquality") // A handle may have gone to a new stream.
    void append(Stream stream, Runnable launch) {
      if (last != null && (last != stream || stream.isPerThread())) {
        stream.waitFor(end);
      }
      launch.run();
      stream.record(end);
      last = stream;
    }
  }

  LaunchOrder(Context context, Resources resources) {
    this.context = context;
    this.eager = new Sequence(resources.add(Event.create(context), Event::close));
    this.captured = new Sequence(resources.add(Event.create(context), Event::close));
  }

  void appendEager(Stream stream, Runnable launch) {
    context.batch(() -> eager.append(stream, launch));
  }

  void appendCaptured(Stream stream, Runnable launch) {
    long id = Graph.captureId(stream);
    if (id != captureId) {
      captureId = id;
      captured.last = null;
    }
    context.batch(() -> captured.append(stream, launch));
  }

  /** Returns the event that follows the last eager launch. Any thread may ask it. */
  Event lastEager() {
    return eager.end;
  }
}
