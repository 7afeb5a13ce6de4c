package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.train.Experts;
import io.jccl.train.Routing;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

/** Times a mixture-of-experts exchange beside a plain copy of the rows that it delivers. */
public final class Dispatch {
  private static final int TOKENS = 4096;
  private static final int WIDTH = 7168;
  private static final int EXPERTS = 64;
  private static final int TOP_K = 8;

  private Dispatch() {}

  public static void main(String[] args) {
    try (Communicator comm = Communicator.connect();
        Experts experts = Experts.builder(comm, EXPERTS).topK(TOP_K).build();
        Arena arena = Arena.ofConfined()) {
      var random = new Random(comm.rank());
      int[] chosen =
          IntStream.range(0, TOKENS)
              .flatMap(_ -> random.ints(0, EXPERTS).distinct().limit(TOP_K))
              .toArray();
      Routing routing = experts.route(chosen);
      Buffer tokens = rowsIn(arena, TOKENS);
      Buffer output = rowsIn(arena, TOKENS);
      Buffer rows = rowsIn(arena, routing.rows());
      Buffer source = rowsIn(arena, routing.rows());
      Buffer weights = Buffer.of(new float[chosen.length]);

      List<String> names = List.of("copy", "route", "dispatch", "combine");
      double[] seconds =
          Rounds.medians(
              comm,
              () -> rows.segment().copyFrom(source.segment()),
              () -> experts.route(chosen),
              () -> routing.dispatch(WIDTH, tokens, rows),
              () -> routing.combine(WIDTH, rows, weights, output));
      for (int i = 0; comm.rank() == 0 && i < seconds.length; i++) {
        System.out.printf(
            Locale.ROOT,
            "%-8s %7.1f ms %5.2f x the copy%n",
            names.get(i),
            1e3 * seconds[i],
            seconds[i] / seconds[0]);
      }
    }
  }

  private static Buffer rowsIn(Arena arena, long rows) {
    return Buffer.of(arena.allocate(2 * rows * WIDTH, 4096).fill((byte) 0x3c), DataType.BFLOAT16);
  }
}
