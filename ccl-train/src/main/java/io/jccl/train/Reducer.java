package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.LocalOperations;
import io.jccl.ReduceOp;
import io.jccl.spi.OverflowGuard;
import io.jccl.train.Span.Member;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reduces the buckets of a step in their order, with a communicator and a stream of its own. */
final class Reducer {
  private final Communicator comm;
  private final GradientLayout layout;
  private final Buckets buckets;
  private final @Nullable DeviceStream stream;
  private final Collectives calls;
  private final LocalOperations local;
  private final @Nullable Buffer rounded;
  private final @Nullable Buffer overflowed;
  private final @Nullable UnusedGradients unused;
  private int spansDone;

  /**
   * The outcome of a step.
   *
   * @param used for each parameter, 1 if any rank with samples marked it, else 0
   */
  record Outcome(long samples, byte[] used) {}

  /**
   * A step that has begun.
   *
   * @param samples of all ranks
   * @param counts whether this rank's gradient for a parameter does
   * @param weighting of each type, if there are samples
   */
  record Pass(long samples, IntPredicate counts, Function<DataType, Weighting> weighting) {}

  Reducer(Communicator comm, GradientLayout layout, Buckets buckets) {
    this.comm = comm;
    this.layout = layout;
    this.buckets = buckets;
    this.stream = layout.stream() == null ? null : comm.device().newStream();
    this.calls = (stream == null ? comm : comm.on(stream)).with(layout.options());
    this.local = calls.local();
    // A graph keeps their addresses, and a capture allows no allocation.
    long longest =
        buckets.spans().stream().mapToLong(span -> span.memory().count()).max().orElse(0);
    DataType wire = layout.options().wireType().orElse(DataType.INT8);
    this.rounded =
        layout.errorFeedback() ? Scratch.allocate(comm, stream != null, wire, longest) : null;
    this.overflowed =
        layout.errorFeedback() ? Scratch.allocate(comm, stream != null, DataType.INT32, 1) : null;
    this.unused = layout.keepsUnused() ? new UnusedGradients(comm, local, buckets.spans()) : null;
    if (stream != null) {
      // Setting the GPU up may wait for all its streams, which a backward pass should not.
      calls.barrier();
      stream.synchronize();
    }
  }

  /**
   * Begins a step, and waits for all ranks to.
   *
   * @param touched whether this rank has a gradient for a parameter, once its bucket is ready
   */
  Pass begin(long samples, IntPredicate touched) {
    long[] all = new long[comm.size()];
    comm.allGather(Buffer.of(new long[] {samples}), Buffer.of(all));
    spansDone = 0;
    long total = Arrays.stream(all).sum();
    return new Pass(
        total,
        parameter -> samples > 0 && touched.test(parameter),
        type -> Weighting.of(type, layout.options(), all, comm.rank()));
  }

  /** Runs one step to its end. */
  Outcome run(long samples, Readiness readiness, IntPredicate touched, Progress progress)
      throws InterruptedException, ExecutionException {
    Pass pass = begin(samples, touched);
    for (int bucket = 0; bucket < buckets.count(); bucket++) {
      reduce(pass, bucket, readiness.await(bucket));
      progress.advance(bucket, Optional.ofNullable(stream).map(DeviceStream::record));
    }
    Outcome outcome = end(pass);
    if (stream != null) {
      stream.synchronize();
    }
    return outcome;
  }

  /** Reduces the next bucket or, on a GPU, enqueues that after an event. */
  void reduce(Pass pass, int bucket, Optional<DeviceEvent> computed) {
    follow(computed);
    List<Member> idle =
        unused == null ? List.of() : unused.among(buckets.spans(bucket), pass.counts);
    for (Span span : buckets.spans(bucket)) {
      List<Member> kept = idle.stream().filter(span.members()::contains).toList();
      if (unused == null) {
        reduce(pass, span, kept);
      } else if (kept.size() < span.members().size()) {
        unused.keepThrough(span, kept, () -> reduce(pass, span, kept));
      }
      spansDone++;
    }
  }

  Outcome end(Pass pass) {
    byte[] used = new byte[buckets.parameters()];
    IntStream.range(0, used.length).filter(pass.counts).forEach(parameter -> used[parameter] = 1);
    comm.allReduce(Buffer.of(used), ReduceOp.BITWISE_OR);
    return new Outcome(pass.samples, used);
  }

  /** Has the caller's stream follow the reductions so far. */
  void lead(DeviceStream callers) {
    try (DeviceEvent reduced = Objects.requireNonNull(stream).record()) {
      callers.waitFor(reduced);
    }
  }

  /** Likewise, and has it report their failures. */
  void joinInto(DeviceStream callers) {
    lead(callers);
    comm.on(callers).barrier();
  }

  private void follow(Optional<DeviceEvent> computed) {
    if (stream != null) {
      try (DeviceEvent event = computed.orElseThrow()) {
        stream.waitFor(event);
      }
    }
  }

  private void gather(Span span, IntPredicate counts) {
    for (Member member : span.members()) {
      if (!counts.test(member.parameter())) {
        local.clear(span.sliceOf(member));
      } else if (member.mirrored()) {
        local.copy(member.visible(), span.sliceOf(member));
      }
    }
  }

  private void reduce(Pass pass, Span span, List<Member> kept) {
    gather(span, pass.counts);
    if (pass.samples > 0) {
      average(span, pass.weighting.apply(span.memory().type()));
    }
    span.members().stream()
        .filter(member -> member.mirrored() && !kept.contains(member))
        .forEach(member -> local.copy(span.sliceOf(member), member.visible()));
  }

  private void average(Span span, Weighting weighting) {
    Buffer memory = span.memory();
    scale(memory, weighting.before());
    if (span.residual() != null) {
      feedBack(memory, span.residual());
    }
    Buffer result = layout.sharded() ? span.shardOf(comm.rank(), comm.size()) : memory;
    if (layout.hook() != null) {
      run(layout.hook(), memory);
    } else if (layout.sharded()) {
      long[] counts = span.shardCounts(comm.size(), 0, memory.count());
      calls.reduceScatterV(memory, counts, result, ReduceOp.AVG);
    } else {
      calls.allReduce(memory, ReduceOp.AVG);
    }
    scale(result, weighting.after());
  }

  private void run(BucketHook hook, Buffer gradients) {
    try {
      hook.reduce(calls, gradients, spansDone);
    } catch (RuntimeException | Error e) {
      if (!(e instanceof JcclException) || comm.failure().isEmpty()) {
        comm.abort("its bucket hook threw " + e);
      }
      throw e;
    }
  }

  /** A weight of 0 belongs to gradients that have been cleared. */
  private void scale(Buffer memory, double weight) {
    if (weight != 1 && weight != 0) {
      local.scale(memory, weight);
    }
  }

  /** Adds what earlier steps lost to rounding, and keeps what this one will lose. */
  private void feedBack(Buffer gradients, Buffer residual) {
    Buffer narrow = Objects.requireNonNull(rounded).slice(0, gradients.count());
    local.add(residual, 1, gradients);
    local.scale(gradients, 1, narrow);
    local.copy(gradients, residual);
    local.add(narrow, -1, residual);
    // A step that overflows is skipped by its caller, and must not spoil those after it.
    if (local instanceof OverflowGuard guard) {
      guard.clearUnlessFinite(residual, Objects.requireNonNull(overflowed));
    } else if (!Double.isFinite(local.sumOfSquares(residual))) {
      local.clear(residual);
    }
  }
}
