package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.train.GradientLayout.Parameter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Finds the parameters that share a gradient's memory, as tied weights do. */
final class TiedGradients {
  /** Stands in for the array of memory that is in none. */
  private static final Object NO_ARRAY = new Object();

  private TiedGradients() {}

  private record Range(int parameter, long start, long end, DataType type) {}

  /**
   * Returns, for each parameter, the first one that has the same memory.
   *
   * @throws IllegalArgumentException if two gradients overlap, and are not the same
   */
  static int[] owners(List<Parameter> parameters, ToLongFunction<Buffer> deviceAddress) {
    var byArray = new IdentityHashMap<Object, List<Range>>();
    for (int i = 0; i < parameters.size(); i++) {
      Buffer memory = parameters.get(i).memory();
      if (memory != null && memory.count() > 0) {
        boolean onDevice = memory.isOnDevice();
        Object array = onDevice ? NO_ARRAY : memory.segment().heapBase().orElse(NO_ARRAY);
        long start = onDevice ? deviceAddress.applyAsLong(memory) : memory.segment().address();
        byArray
            .computeIfAbsent(array, _ -> new ArrayList<>())
            .add(
                new Range(
                    i, start, start + memory.count() * memory.type().byteSize(), memory.type()));
      }
    }
    int[] owners = IntStream.range(0, parameters.size()).toArray();
    byArray.values().forEach(ranges -> tie(ranges, owners));
    return owners;
  }

  private static void tie(List<Range> ranges, int[] owners) {
    ranges.sort(Comparator.comparingLong(Range::start));
    for (int i = 1; i < ranges.size(); i++) {
      Range before = ranges.get(i - 1);
      Range range = ranges.get(i);
      if (range.start < before.end) {
        require(
            range.start == before.start
                && range.end == before.end
                && range.type.equals(before.type),
            "gradients %s and %s overlap, and are not the same memory.",
            before.parameter,
            range.parameter);
        owners[range.parameter] = owners[before.parameter];
      }
    }
  }
}
