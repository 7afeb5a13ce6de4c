package io.jccl.spi;

import io.jccl.Buffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the host's {@link io.jccl.LocalOperations} can do for helpers, beyond the public calls. */
public interface RowSums {
  /**
   * Does {@link io.jccl.LocalOperations#sumRows} on rows of one type that lie in several buffers.
   *
   * @param sources for each row number, which of those it is in
   */
  void sumRows(
      long width,
      List<Buffer> from,
      int[] sources,
      int[] rows,
      int terms,
      @Nullable Buffer weights,
      Buffer to);
}
