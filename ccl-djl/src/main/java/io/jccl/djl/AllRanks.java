package io.jccl.djl;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.parallel.Codec;
import io.jccl.parallel.Values;
import java.io.IOException;
import java.util.List;

/** Local work whose failure on one rank is thrown on all, which can then go on. */
final class AllRanks {
  private AllRanks() {}

  interface Step {
    void run() throws IOException;
  }

  /**
   * Collectively does each rank's work.
   *
   * @param failure begins the message
   */
  static void attempt(Communicator comm, String failure, Step work) {
    Exception own = null;
    try {
      work.run();
    } catch (IOException | RuntimeException e) {
      own = e;
    }
    int[] failed = {own == null ? 0 : 1};
    comm.allReduce(Buffer.of(failed), ReduceOp.MAX);
    if (failed[0] == 0) {
      return;
    }
    String told =
        own == null ? "" : own instanceof JcclException ? own.getMessage() : own.toString();
    List<String> troubles = Values.of(comm, Codec.STRING).allGather(String.valueOf(told));
    for (int rank = 0; rank < troubles.size(); rank++) {
      if (!troubles.get(rank).isEmpty()) {
        var thrown =
            new JcclException("%s on rank %s: %s".formatted(failure, rank, troubles.get(rank)));
        if (own != null) {
          thrown.addSuppressed(own);
        }
        throw thrown;
      }
    }
  }
}
