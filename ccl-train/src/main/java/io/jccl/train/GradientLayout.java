package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.Options;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Gradients.Builder} has collected.
 *
 * @param stream on which gradients are computed; null on the host
 */
record GradientLayout(
    List<Parameter> parameters,
    long bucketBytes,
    Options options,
    boolean errorFeedback,
    boolean sharded,
    boolean keepsUnused,
    @Nullable BucketHook hook,
    @Nullable DeviceStream stream) {
  /**
   * One gradient.
   *
   * @param memory the caller's own, or null for a view into a bucket
   */
  record Parameter(long count, DataType type, @Nullable Buffer memory) {}

  /** Checks it, and returns what must be the same on all ranks. */
  String describe(Communicator comm) {
    require(bucketBytes > 0, "a bucket cannot have %s bytes.", bucketBytes);
    require(
        !errorFeedback
            || (parameters.stream().anyMatch(parameter -> parameter.type.equals(DataType.FLOAT32))
                && options.wireType().isPresent()),
        "error feedback is for FLOAT32 gradients whose options have a wire type.");
    List<String> lines = new ArrayList<>();
    lines.add(stream == null ? "gradients on the host" : "gradients on the GPU");
    lines.add("buckets of " + bucketBytes + " bytes");
    lines.add(errorFeedback ? "error feedback" : "no error feedback");
    lines.add(sharded ? "shards" : "no shards");
    lines.add(keepsUnused ? "unused gradients kept" : "unused gradients cleared");
    lines.add(hook == null ? "no hook" : "a hook");
    for (int i = 0; i < parameters.size(); i++) {
      Parameter parameter = parameters.get(i);
      require(parameter.count >= 0, "parameter %s has %s elements.", i, parameter.count);
      require(
          parameter.type.isFloatingPoint() && DataType.builtIn().contains(parameter.type),
          "gradients are floats, but that of parameter %s is %s.",
          i,
          parameter.type);
      if (parameter.memory != null) {
        requireUsable(comm, i, parameter.memory);
      }
      lines.add(
          "%s elements of %s in %s for parameter %s"
              .formatted(
                  parameter.count,
                  parameter.type,
                  parameter.memory == null ? "a bucket" : "its own memory",
                  i));
    }
    int[] owners = owners(comm);
    for (int i = 0; i < owners.length; i++) {
      if (owners[i] != i) {
        lines.add("one gradient for parameters %s and %s".formatted(owners[i], i));
      }
    }
    return String.join("\n", lines);
  }

  /** Returns, for each parameter, the first one that has the same gradient. */
  int[] owners(Communicator comm) {
    return TiedGradients.owners(parameters, memory -> comm.device().addressOf(memory));
  }

  private void requireUsable(Communicator comm, int parameter, Buffer memory) {
    require(
        memory.isOnDevice() == (stream != null),
        "gradient %s is %s, but gradients are on the GPU if, and only if, there is a stream.",
        parameter,
        memory);
    require(
        memory.isOnDevice()
            || memory.segment().isAccessibleBy(Thread.ofVirtual().unstarted(() -> {})),
        "gradient %s is in a confined arena, but another thread reduces it.",
        parameter);
    // An empty operation checks that it is live and may be written.
    comm.local().clear(memory.slice(0, 0));
  }
}
