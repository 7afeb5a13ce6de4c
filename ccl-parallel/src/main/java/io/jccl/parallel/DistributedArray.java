package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Grid;
import io.jccl.Window;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.HelperSupport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongConsumer;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * An array in host memory, of which each rank of a grid holds one block. Blocks are as even as can
 * be, and may be empty.
 *
 * <p>Collective methods are for one thread at a time; any thread may use the others. What a rank
 * writes to its {@link #local} memory is sure to be read by others only after {@link #sync}. A bad
 * argument is an {@link IllegalArgumentException}, in a collective method on all ranks.
 */
public final class DistributedArray implements AutoCloseable {
  private final Communicator comm;
  private final DataType type;
  private final Blocks blocks;
  private final Region block;
  private final Region stored;
  private final Window window;
  private final Halos halos;

  private DistributedArray(Communicator comm, DataType type, Blocks blocks) {
    this.comm = comm;
    this.type = type;
    this.blocks = blocks;
    this.block = blocks.of(comm.rank());
    this.stored = blocks.withHalo(comm.rank());
    this.window = comm.createWindow(DataType.INT8, stored.count() * type.byteSize());
    this.halos = new Halos(comm, blocks, type.byteSize());
  }

  /** Collectively makes an array of zeros, with no halo, over a balanced grid. */
  public static DistributedArray create(Communicator comm, DataType type, long... shape) {
    return create(Grid.balanced(comm, Math.max(1, shape.length)), type, 0, shape);
  }

  /**
   * Collectively makes an array of zeros, which the caller closes.
   *
   * @param grid with as many axes as the shape. Halos wrap round those that are periodic.
   * @param halo how many layers of elements a rank keeps around its block
   */
  public static DistributedArray create(Grid grid, DataType type, int halo, long... shape) {
    CollectiveCheck.requireSame(
        grid.communicator(), "create", () -> describe(grid, type, halo, shape));
    Communicator comm = grid.communicator();
    Communicator own = HelperSupport.of(comm).adopt(comm.duplicate(), "array");
    try {
      return new DistributedArray(own, type, new Blocks(grid, Region.of(shape), halo));
    } catch (RuntimeException e) {
      try (own) {
        throw e;
      }
    }
  }

  /** Returns the type of the elements. */
  public DataType type() {
    return type;
  }

  /** Returns all the indices. */
  public Region region() {
    return blocks.whole();
  }

  /** Returns this rank's block. */
  public Region block() {
    return block;
  }

  /** Returns a rank's block. */
  public Region blockOf(int rank) {
    return blocks.of(rank);
  }

  /**
   * Returns what {@link #local} holds: the block and its halo, which may reach beyond the array.
   */
  public Region localRegion() {
    return stored;
  }

  /** Returns this rank's memory, which lives as long as the array. */
  public Buffer local() {
    return Buffer.of(window.local().segment(), type);
  }

  /**
   * Collectively sets all elements. On each rank the function gets the block, and a buffer of just
   * that to write to, which is valid until it returns. If it throws on any rank, all ranks do.
   */
  public void fill(BiConsumer<Region, Buffer> function) {
    sync();
    CollectiveCheck.onAll(
        comm,
        "fill",
        () -> {
          withBlock(dense -> function.accept(block, dense));
          return "";
        });
    sync();
  }

  /** Collectively makes all ranks' writes so far visible, and waits for their reads. */
  public void sync() {
    window.fence();
  }

  /** Reads any region, whatever the other ranks are doing, into a host buffer of its size. */
  public void read(Region region, Buffer into) {
    requireFit(blocks.whole(), type, region, into);
    int width = type.byteSize();
    for (int rank = 0; rank < comm.size(); rank++) {
      var fetcher = new Fetcher(window, rank, into.segment());
      region
          .intersect(blocks.of(rank))
          .forEachRun(
              blocks.withHalo(rank),
              region,
              (from, to, count) -> fetcher.add(from * width, to * width, count * width));
      fetcher.finish();
    }
  }

  /** Collectively copies the whole array to a buffer on one rank; the others may pass null. */
  public void gather(@Nullable Buffer into, int root) {
    CollectiveCheck.requireSame(
        comm,
        "gather",
        () -> {
          require(root >= 0 && root < comm.size(), "there is no rank %s.", root);
          if (comm.rank() == root) {
            requireFit(blocks.whole(), type, blocks.whole(), into);
          }
          return "to rank " + root;
        });
    sync();
    if (into != null && comm.rank() == root) {
      read(blocks.whole(), into);
    }
    sync();
  }

  /**
   * Collectively fills the halos, corners too. Beyond an edge that does not wrap, they are left.
   */
  public void exchangeHalos() {
    halos.exchange(window.local().segment(), type.byteSize());
  }

  /**
   * Collectively folds an array of integers: each block from the identity on, then their results.
   */
  public long reduceLongs(long identity, LongBinaryOperator operator) {
    LongUnaryOperator element = Numbers.longs(local());
    long[] own = {identity};
    forEachOffset(offset -> own[0] = operator.applyAsLong(own[0], element.applyAsLong(offset)));
    long[] all = new long[comm.size()];
    comm.allGather(Buffer.of(own), Buffer.of(all));
    return Arrays.stream(all).reduce(identity, operator);
  }

  /** Does {@link #reduceLongs} for FLOAT32 or FLOAT64. All ranks get the same bits. */
  public double reduceDoubles(double identity, DoubleBinaryOperator operator) {
    LongToDoubleFunction element = Numbers.doubles(local());
    double[] own = {identity};
    forEachOffset(offset -> own[0] = operator.applyAsDouble(own[0], element.applyAsDouble(offset)));
    double[] all = new double[comm.size()];
    comm.allGather(Buffer.of(own), Buffer.of(all));
    return Arrays.stream(all).reduce(identity, operator);
  }

  /** Collectively writes the array to a new dataset of a file of the same ranks. */
  public void save(Hdf5File file, String name) {
    long[] shape = IntStream.range(0, block.axes()).mapToLong(blocks.whole()::extent).toArray();
    Dataset dataset = file.createDataset(name, type, shape);
    CollectiveCheck.onAll(
        comm,
        "save",
        () -> {
          withBlock(dense -> dataset.write(block, dense));
          return "";
        });
  }

  /** Collectively reads a dataset of the array's type and shape, whoever has saved it. */
  public void load(Dataset dataset) {
    require(
        dataset.type().equals(type) && dataset.region().equals(blocks.whole()),
        "load: %s does not fit %s.",
        dataset,
        this);
    fill(dataset::read);
  }

  /** Collectively frees the array. Closing twice is harmless. */
  @Override
  public void close() {
    try (comm) {
      window.close();
    }
  }

  @Override
  public String toString() {
    return "an array " + blocks.whole() + " of " + type;
  }

  static void requireFit(Region whole, DataType type, Region region, @Nullable Buffer buffer) {
    require(whole.contains(region), "The region %s is not inside %s.", region, whole);
    require(
        buffer != null
            && !buffer.isOnDevice()
            && buffer.type().equals(type)
            && buffer.count() == region.count(),
        "The region %s needs %s x %s on the host, not %s.",
        region,
        region.count(),
        type,
        String.valueOf(buffer));
  }

  /** Passes the block without its halo to an action, which may read or change it. */
  private void withBlock(Consumer<Buffer> action) {
    if (stored.equals(block)) {
      action.accept(local());
      return;
    }
    int width = type.byteSize();
    try (Arena arena = Arena.ofShared()) {
      MemorySegment dense = arena.allocate(block.count() * width, 64);
      block.copy(stored, window.local().segment(), block, dense, width);
      action.accept(Buffer.of(dense, type));
      block.copy(block, dense, stored, window.local().segment(), width);
    }
  }

  private void forEachOffset(LongConsumer action) {
    block.forEachRun(
        stored, block, (first, _, count) -> LongStream.range(first, first + count).forEach(action));
  }

  private static String describe(Grid grid, DataType type, int halo, long[] shape) {
    int axes = grid.extents().length;
    require(shape.length == axes, "the shape %s does not suit %s.", Arrays.toString(shape), grid);
    require(halo >= 0, "a halo cannot have %s layers.", halo);
    return "%s of %s with a halo of %s, on %s, periodic along %s"
        .formatted(
            Region.of(shape),
            type,
            halo,
            grid,
            IntStream.range(0, axes).filter(grid::isPeriodic).boxed().toList());
  }
}
