package io.jccl.parallel;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * One rank's part in filling all halos. It works with regions, not neighbours, so corners need no
 * care, and a halo may be wider than the blocks beside it.
 */
final class Halos {
  private final Region stored;
  private final Batch batch;
  private final List<Piece> outgoing = new ArrayList<>();
  private final List<Piece> incoming = new ArrayList<>();

  private record Piece(Region region, MemorySegment packed) {}

  /** Takes a communicator that has no other messages. */
  Halos(Communicator comm, Blocks blocks, int width) {
    this.stored = blocks.withHalo(comm.rank());
    this.batch = comm.batch();
    Region own = blocks.of(comm.rank());
    for (long[] image : imagesOf(blocks)) {
      long[] back = LongStream.of(image).map(shift -> -shift).toArray();
      boolean original = LongStream.of(image).allMatch(shift -> shift == 0);
      for (int peer = 0; peer < comm.size(); peer++) {
        if (!original || peer != comm.rank()) {
          Region sent = own.intersect(blocks.withHalo(peer).shift(back));
          Region received = stored.intersect(blocks.of(peer).shift(image));
          if (sent.count() > 0) {
            batch.send(add(outgoing, sent, width), peer, 0);
          }
          if (received.count() > 0) {
            batch.receive(add(incoming, received, width), peer, 0);
          }
        }
      }
    }
  }

  void exchange(MemorySegment memory, int width) {
    outgoing.forEach(piece -> piece.region.copy(stored, memory, piece.region, piece.packed, width));
    batch.run();
    incoming.forEach(piece -> piece.region.copy(piece.region, piece.packed, stored, memory, width));
  }

  private static Buffer add(List<Piece> pieces, Region region, int width) {
    long bytes = region.count() * width;
    long[] words = new long[Math.toIntExact(Math.ceilDiv(bytes, Long.BYTES))];
    pieces.add(new Piece(region, MemorySegment.ofArray(words).asSlice(0, bytes)));
    return Buffer.of(pieces.getLast().packed, DataType.INT8);
  }

  /** Returns the shifts by which the array repeats along periodic axes, as far as halos reach. */
  private static List<long[]> imagesOf(Blocks blocks) {
    List<long[]> images = List.of(new long[blocks.whole().axes()]);
    for (int axis = 0; axis < blocks.whole().axes(); axis++) {
      long extent = blocks.whole().extent(axis);
      boolean repeats = blocks.grid().isPeriodic(axis) && extent > 0;
      long reach = repeats ? Math.ceilDiv(blocks.halo(), extent) : 0;
      List<long[]> more = new ArrayList<>();
      for (long[] image : images) {
        for (long period = -reach; period <= reach; period++) {
          more.add(image.clone());
          more.getLast()[axis] = period * extent;
        }
      }
      images = more;
    }
    return images;
  }
}
