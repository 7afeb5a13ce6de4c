package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import io.jccl.LocalOperations;
import io.jccl.ReduceOp;
import io.jccl.train.Span.Member;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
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
  private final Scratch rounded;

  /**
   * The outcome of a step.
   *
   * @param used for each parameter, 1 if any rank with samples marked it, else 0
   */
  record Outcome(long samples, byte[] used) {}

  Reducer(Communicator comm, GradientLayout layout, Buckets buckets) {
    this.comm = comm;
    this.layout = layout;
    this.buckets = buckets;
    this.stream = layout.stream() == null ? null : comm.device().newStream();
    this.calls = (stream == null ? comm : comm.on(stream)).with(layout.options());
    this.local = calls.local();
    this.rounded = new Scratch(comm, stream != null);
    if (stream != null) {
      // Setting the GPU up may wait for all its streams, which a backward pass should not.
      calls.barrier();
      stream.synchronize();
    }
  }

  /**
   * Runs one step to its end.
   *
   * @param touched whether this rank has a gradient for a parameter, once its bucket is ready
   */
  Outcome run(long samples, Readiness readiness, IntPredicate touched)
      throws InterruptedException, ExecutionException {
    long[] all = new long[comm.size()];
    comm.allGather(Buffer.of(new long[] {samples}), Buffer.of(all));
    long total = Arrays.stream(all).sum();
    IntPredicate counts = parameter -> samples > 0 && touched.test(parameter);
    Weighting weighting =
        total == 0 ? null : Weighting.of(layout.type(), layout.options(), all, comm.rank());
    for (int bucket = 0; bucket < buckets.count(); bucket++) {
      follow(readiness.await(bucket));
      for (Span span : buckets.spans(bucket)) {
        gather(span, counts);
        if (weighting != null) {
          reduce(span, weighting);
        }
        span.members().stream()
            .filter(Member::mirrored)
            .forEach(m -> local.copy(span.sliceOf(m), m.visible()));
      }
    }
    byte[] used = new byte[buckets.parameters()];
    IntStream.range(0, used.length).filter(counts).forEach(parameter -> used[parameter] = 1);
    comm.allReduce(Buffer.of(used), ReduceOp.BITWISE_OR);
    if (stream != null) {
      stream.synchronize();
    }
    return new Outcome(total, used);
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

  private void reduce(Span span, Weighting weighting) {
    Buffer memory = span.memory();
    scale(memory, weighting.before());
    if (span.residual() != null) {
      feedBack(memory, span.residual());
    }
    if (layout.sharded()) {
      long[] counts = span.shardCounts(comm.size(), 0, memory.count());
      Buffer shard = span.shardOf(comm.rank(), comm.size());
      calls.reduceScatterV(memory, counts, shard, ReduceOp.AVG);
      scale(shard, weighting.after());
    } else {
      calls.allReduce(memory, ReduceOp.AVG);
      scale(memory, weighting.after());
    }
  }

  /** A weight of 0 belongs to gradients that have been cleared. */
  private void scale(Buffer memory, float weight) {
    if (weight != 1 && weight != 0) {
      local.scale(memory, weight, memory);
    }
  }

  /** Adds what earlier steps lost to rounding, and keeps what this one will lose. */
  private void feedBack(Buffer gradients, Buffer residual) {
    Buffer narrow = rounded.get(layout.options().wireType().orElseThrow(), gradients.count());
    local.add(residual, 1, gradients);
    local.scale(gradients, 1, narrow);
    local.copy(gradients, residual);
    local.add(narrow, -1, residual);
    // A step that overflows is skipped by its caller, and must not spoil those after it.
    if (!Double.isFinite(local.sumOfSquares(residual))) {
      local.clear(residual);
    }
  }
}
