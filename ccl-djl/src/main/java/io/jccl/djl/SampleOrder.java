package io.jccl.djl;

import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.dataset.Sampler;
import ai.djl.util.RandomUtils;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import io.jccl.djl.Shares.Share;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** One rank's shares of the batches that a dataset's own sampler makes on rank 0. */
record SampleOrder(List<Share> shares, long samples) implements Sampler {
  /**
   * Collectively draws an order.
   *
   * @param done how many of its samples to leave out
   */
  static SampleOrder draw(Communicator comm, RandomAccessDataset dataset, long seed, long done) {
    Sampler sampler = (Sampler) Fields.get(RandomAccessDataset.class, "sampler", dataset);
    requireShareable(comm, dataset.size(), sampler.getBatchSize());
    List<List<Long>> batches = new ArrayList<>();
    AllRanks.attempt(
        comm,
        "The dataset's sampler failed",
        () -> {
          if (comm.rank() == 0) {
            RandomUtils.RANDOM.setSeed(seed);
            sampler.sample(dataset).forEachRemaining(batches::add);
          }
        });
    long[] order = batches.stream().flatMap(List::stream).mapToLong(index -> index).toArray();
    int[] lengths = {order.length, batches.size()};
    comm.broadcast(Buffer.of(lengths), 0);
    order = comm.rank() == 0 ? order : new long[lengths[0]];
    int[] ends = new int[lengths[1]];
    for (int i = 0; i < batches.size(); i++) {
      ends[i] = (i == 0 ? 0 : ends[i - 1]) + batches.get(i).size();
    }
    comm.broadcast(Buffer.of(order), 0);
    comm.broadcast(Buffer.of(ends), 0);
    return new SampleOrder(Shares.of(order, ends, done, comm.rank(), comm.size()), order.length);
  }

  @Override
  public Iterator<List<Long>> sample(RandomAccessDataset dataset) {
    return shares.stream().map(Share::indices).iterator();
  }

  @Override
  public int getBatchSize() {
    return shares.isEmpty() ? 0 : shares.getFirst().indices().size();
  }

  private static void requireShareable(Communicator comm, long size, int batchSize) {
    long[] highest = {size, -size, -batchSize};
    comm.allReduce(Buffer.of(highest), ReduceOp.MAX);
    if (highest[0] != -highest[1]) {
      throw new MismatchException(
          ("The ranks' datasets have from %s to %s samples. Give all the same, or wrap each one's own"
                  + " in DistributedTrainer.ownData.")
              .formatted(-highest[1], highest[0]));
    }
    // A sampler whose batches vary in size gives -1.
    if (-highest[2] > 0 && -highest[2] < comm.size()) {
      throw new IllegalArgumentException(
          "A batch of %s cannot be divided among %s ranks. The dataset's batch size is that of all ranks together."
              .formatted(-highest[2], comm.size()));
    }
  }
}
