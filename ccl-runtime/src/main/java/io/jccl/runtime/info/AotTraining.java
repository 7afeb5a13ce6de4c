package io.jccl.runtime.info;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A short job of two threads, on which a JVM can train an AOT cache of all that connecting and the
 * first calls load and link. It stays on loopback.
 */
public final class AotTraining {
  private static final int CALLS = 300;

  private AotTraining() {}

  /** Runs it. */
  public static void main(String[] args) throws IOException {
    Path rendezvous = Files.createTempDirectory("jccl-training");
    try {
      CompletableFuture<Void> other =
          CompletableFuture.runAsync(() -> run(1, rendezvous), Thread.ofPlatform().daemon()::start);
      run(0, rendezvous);
      other.join();
    } finally {
      Files.delete(rendezvous);
    }
  }

  private static void run(int rank, Path rendezvous) {
    Config config =
        Config.builder()
            .rank(rank)
            .size(2)
            .rendezvous(rendezvous.toString())
            .interfaceAddress("127.0.0.1")
            .build();
    try (Communicator world = Communicator.connect(config);
        Communicator comm = world.duplicate()) {
      for (DataType type :
          List.of(DataType.FLOAT32, DataType.FLOAT64, DataType.BFLOAT16, DataType.INT32)) {
        for (int count : new int[] {2, 1 << 15}) {
          try (Buffer data = comm.allocate(type, count)) {
            for (int call = 0; call < CALLS / Math.max(1, count >> 10); call++) {
              comm.allReduce(data, ReduceOp.SUM);
            }
            comm.broadcast(data, 0);
            comm.async().allReduce(data, ReduceOp.MAX).await();
            comm.sendReceive(data, 1 - rank, 1 - rank, 0);
          }
        }
      }
      comm.allGather(Buffer.of(new float[1 << 12]), Buffer.of(new float[2 << 12]));
      comm.barrier();
    }
  }
}
