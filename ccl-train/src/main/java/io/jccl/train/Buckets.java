package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.train.Span.Member;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the gradients lie. Buckets are filled from the last parameter back, as a backward pass
 * finishes them, and the first is small so that communication starts early.
 */
final class Buckets {
  /** A smaller gradient in the caller's memory is quicker to copy than to reduce by itself. */
  static final long LEAST_ALONE_BYTES = 16 * 1024;

  private static final long FIRST_BUCKET_BYTES = 1 << 20;
  private static final int ALIGNMENT_BYTES = 64;

  private final Communicator comm;
  private final GradientLayout layout;
  private final List<List<Span>> buckets = new ArrayList<>();
  private final int[] bucketOf;
  private final int[] owners;
  private final Buffer[] gradients;

  /** Allocates from a communicator, whose closing frees everything. */
  Buckets(Communicator comm, GradientLayout layout) {
    this.comm = comm;
    this.layout = layout;
    this.bucketOf = new int[layout.parameters().size()];
    this.owners = layout.owners(comm);
    this.gradients = new Buffer[bucketOf.length];
    List<Integer> open = new ArrayList<>();
    long bytes = 0;
    for (int parameter = bucketOf.length - 1; parameter >= 0; parameter--) {
      bucketOf[parameter] = buckets.size();
      // A tied gradient goes with its first parameter, whose bucket comes after the others'.
      if (owners[parameter] == parameter) {
        open.add(parameter);
        bytes += bytesOf(parameter);
      }
      long limit =
          buckets.isEmpty()
              ? Math.min(FIRST_BUCKET_BYTES, layout.bucketBytes())
              : layout.bucketBytes();
      if (bytes >= limit || parameter == 0) {
        buckets.add(spansOf(open));
        open.clear();
        bytes = 0;
      }
    }
    spans().forEach(span -> span.members().forEach(m -> gradients[m.parameter()] = m.visible()));
  }

  int count() {
    return buckets.size();
  }

  int parameters() {
    return bucketOf.length;
  }

  int bucketOf(int parameter) {
    return bucketOf[parameter];
  }

  Buffer gradient(int parameter) {
    return gradients[owners[parameter]];
  }

  /** Returns the first parameter that has the same gradient. */
  int ownerOf(int parameter) {
    return owners[parameter];
  }

  List<Span> spans(int bucket) {
    return buckets.get(bucket);
  }

  List<Span> spans() {
    return buckets.stream().flatMap(List::stream).toList();
  }

  private List<Span> spansOf(List<Integer> parameters) {
    List<Span> spans = new ArrayList<>();
    Map<DataType, List<Integer>> together = new LinkedHashMap<>();
    for (int parameter : parameters) {
      Buffer own = ownMemory(parameter);
      if (own != null && bytesOf(parameter) >= LEAST_ALONE_BYTES) {
        spans.add(span(own, List.of(new Member(parameter, 0, own, false))));
      } else {
        together.computeIfAbsent(typeOf(parameter), _ -> new ArrayList<>()).add(parameter);
      }
    }
    together.forEach((type, alike) -> spans.add(packed(type, alike)));
    return spans;
  }

  private Span packed(DataType type, List<Integer> parameters) {
    Buffer memory = allocate(type, parameters.stream().mapToLong(this::paddedCount).sum());
    List<Member> members = new ArrayList<>();
    long offset = 0;
    for (int parameter : parameters) {
      Buffer own = ownMemory(parameter);
      Buffer visible =
          own == null ? memory.slice(offset, layout.parameters().get(parameter).count()) : own;
      members.add(new Member(parameter, offset, visible, own != null));
      offset += paddedCount(parameter);
    }
    return span(memory, members);
  }

  private Span span(Buffer memory, List<Member> members) {
    boolean isRounded = layout.errorFeedback() && memory.type().equals(DataType.FLOAT32);
    return new Span(memory, members, isRounded ? allocate(DataType.FLOAT32, memory.count()) : null);
  }

  private Buffer allocate(DataType type, long count) {
    return Scratch.allocate(comm, layout.stream() != null, type, count);
  }

  private @Nullable Buffer ownMemory(int parameter) {
    return layout.parameters().get(parameter).memory();
  }

  private DataType typeOf(int parameter) {
    return layout.parameters().get(parameter).type();
  }

  private long bytesOf(int parameter) {
    return layout.parameters().get(parameter).count() * typeOf(parameter).byteSize();
  }

  private long paddedCount(int parameter) {
    return Math.ceilDiv(bytesOf(parameter), ALIGNMENT_BYTES)
        * ALIGNMENT_BYTES
        / typeOf(parameter).byteSize();
  }
}
