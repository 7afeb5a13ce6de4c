package io.jccl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Connects several ranks of one process, each on a thread that ends with the set-up. */
final class GpuRanks {
  private GpuRanks() {}

  static List<Communicator> alone(int gpus) {
    if (gpus < 1) {
      throw new IllegalArgumentException("A job needs a GPU, not " + gpus + ".");
    }
    Path rendezvous;
    try {
      rendezvous = Files.createTempDirectory("jccl-");
    } catch (IOException e) {
      throw new JcclException("The ranks have no directory to meet in: " + e, e);
    }
    Config.Builder config =
        Config.builder().size(gpus).rendezvous(rendezvous.toString()).interfaceAddress("127.0.0.1");
    try {
      return connect(
          IntStream.range(0, gpus).mapToObj(r -> config.rank(r).cudaDevice(r).build()).toList());
    } finally {
      var _ = rendezvous.toFile().delete();
    }
  }

  static List<Communicator> connect(List<Config> configs) {
    List<CompletableFuture<Communicator>> ranks =
        configs.stream()
            .map(
                config ->
                    CompletableFuture.supplyAsync(
                        () -> setUp(config), Thread.ofPlatform().daemon()::start))
            .toList();
    try {
      CompletableFuture.allOf(ranks.toArray(CompletableFuture<?>[]::new)).join();
      return ranks.stream().map(CompletableFuture::resultNow).toList();
    } catch (CompletionException e) {
      RuntimeException failure = e.getCause() instanceof RuntimeException cause ? cause : e;
      ranks.stream()
          .filter(rank -> rank.state() == Future.State.SUCCESS)
          .forEach(rank -> closeAfter(failure, rank.resultNow()));
      throw failure;
    }
  }

  private static Communicator setUp(Config config) {
    Communicator comm = Communicator.connect(config);
    try (DeviceStream stream = comm.device().newStream()) {
      comm.on(stream).barrier();
      stream.synchronize();
      return comm;
    } catch (RuntimeException e) {
      comm.abort(String.valueOf(e.getMessage()));
      closeAfter(e, comm);
      throw e;
    }
  }

  private static void closeAfter(RuntimeException failure, Communicator comm) {
    try {
      comm.close();
    } catch (JcclException e) {
      failure.addSuppressed(e);
    }
  }
}
