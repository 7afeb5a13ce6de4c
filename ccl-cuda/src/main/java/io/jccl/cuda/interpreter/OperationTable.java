package io.jccl.cuda.interpreter;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Space;
import io.jccl.algorithms.schedule.Stage;
import io.jccl.algorithms.schedule.Stage.Move;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.BuiltInType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A call's stages and counts, in the records of table.cuh. It holds no address, so calls that
 * differ only in their buffers share it. Immutable.
 */
final class OperationTable {
  private static final int NO_LOCAL_SOURCE = 0xffff;
  private static final int NOWHERE = 3;
  private static final int TARGET_SPACE_SHIFT = 2;
  private static final int SOURCE_HALVINGS_SHIFT = 16;
  private static final int SOURCE_WIDE = 1 << 4;
  private static final int SOURCE_ROUNDED = 1 << 5;
  private static final int TARGET_WIDE = 1 << 6;
  private static final int TARGET_ROUNDED = 1 << 7;
  private static final int RECEIVES_WIDE = 1 << 8;
  private static final int SENDS_WIDE = 1 << 9;
  private static final int FINISHES = 1 << 10;
  private static final int COPIES = 1 << 11;

  private final Chunking chunking;
  private final int rounds;
  private final long[] words;
  private final List<Traffic> traffic = new ArrayList<>();

  /** One message, over all rounds. */
  record Traffic(int peer, boolean isSent, long bytes) {}

  /** Encodes stages, whose geometry is bound to the call. */
  OperationTable(
      List<Stage> stages,
      Geometry geometry,
      Chunking chunking,
      Precision precision,
      boolean privateCounts) {
    this.chunking = chunking;
    this.rounds = Math.toIntExact(geometry.rounds());
    var encoder = new Encoder(geometry, precision, privateCounts);
    stages.forEach(encoder::add);
    this.words = encoder.out.build().toArray();
  }

  Chunking chunking() {
    return chunking;
  }

  int rounds() {
    return rounds;
  }

  /** Returns the records, as two words each. The caller must not change them. */
  long[] words() {
    return words;
  }

  List<Traffic> traffic() {
    return traffic;
  }

  void addTo(TrafficCounters counters) {
    for (Traffic message : traffic) {
      if (message.isSent) {
        counters.addSent(message.peer, message.bytes);
      } else {
        counters.addReceived(message.peer, message.bytes);
      }
    }
  }

  private final class Encoder {
    private final LongStream.Builder out = LongStream.builder();
    private final Geometry geometry;
    private final Precision precision;
    private final boolean privateCounts;
    private final long scratchSlotBytes;

    Encoder(Geometry geometry, Precision precision, boolean privateCounts) {
      this.geometry = geometry;
      this.precision = precision;
      this.privateCounts = privateCounts;
      long chunkBytes = geometry.longestChunk() << precision.accumulator().shift();
      this.scratchSlotBytes =
          Math.ceilDiv(chunkBytes, Chunking.ACCESS_BYTES) * Chunking.ACCESS_BYTES;
    }

    void add(Stage stage) {
      int receives = stage.receives().size();
      out.add(pair(receives, stage.sends().size())).add(stage.moves().size());
      stage.moves().forEach(move -> move.receives().forEach(from -> addMessage(from, false, move)));
      stage.moves().forEach(move -> move.sends().forEach(to -> addMessage(to, true, move)));
      int firstReceive = 0;
      int firstSend = receives;
      for (Move move : stage.moves()) {
        addMove(move, firstReceive, firstSend);
        firstReceive += move.receives().size();
        firstSend += move.sends().size();
      }
    }

    /** Even an empty message is sent in the first round, to show the fingerprint. */
    private void addMessage(Remote message, boolean isSent, Move move) {
      long elements = 0;
      long usedRounds = 1;
      for (Place place : move.places()) {
        elements += geometry.length(place);
        usedRounds = Math.max(usedRounds, Math.ceilDiv(geometry.length(place), chunkOf(place)));
      }
      out.add(pair(message.peer(), usedRounds)).add(privateCounts ? elements : 0);
      traffic.add(
          new Traffic(
              message.peer(), isSent, elements << precision.onWire(message.form()).shift()));
    }

    private void addMove(Move move, int firstReceive, int firstSend) {
      List<Operand> sources = move.sources();
      int position = 0;
      while (position < sources.size() && sources.get(position) instanceof Remote) {
        position++;
      }
      Local source = position < sources.size() ? (Local) sources.get(position) : null;
      List<Place> places = move.places();
      out.add(
              pair(
                  firstReceive | move.receives().size() << 16,
                  firstSend | move.sends().size() << 16))
          .add(
              pair(
                  (source == null ? NO_LOCAL_SOURCE : position) | sources.size() << 16,
                  places.size()));
      for (int i = 0; i < places.size(); i++) {
        Place from = source == null ? null : source.places().get(i);
        Place to = move.local() == null ? null : move.local().places().get(i);
        out.add(pair(flagsOf(move, from, to), chunkOf(places.get(i))))
            .add(geometry.length(places.get(i)))
            .add(offsetOf(from))
            .add(offsetOf(to));
      }
    }

    /** Gives the bits that the host's arithmetic gives. */
    private int flagsOf(Move move, @Nullable Place from, @Nullable Place to) {
      List<Remote> receives = move.receives();
      Form first = from == null ? receives.getFirst().form() : from.form();
      boolean ends = to != null && to.form() == Form.RESULT && first != Form.RESULT;
      int halvings = from != null && from.space() == Space.INPUT ? precision.halvings() : 0;
      boolean computes = ends || move.sources().size() > 1 || halvings > 0;
      int flags = spaceOf(from) | spaceOf(to) << TARGET_SPACE_SHIFT;
      flags |= halvings > 0 ? halvings << SOURCE_HALVINGS_SHIFT | SOURCE_ROUNDED : 0;
      if (from != null && isWide(precision.inMemory(from.form()))) {
        flags |= SOURCE_WIDE | (computes && precision.roundsEachHop() ? SOURCE_ROUNDED : 0);
      }
      if (to != null && isWide(precision.inMemory(to.form()))) {
        flags |= TARGET_WIDE | (ends ? TARGET_ROUNDED : 0);
      }
      flags |= travelsWide(receives) ? RECEIVES_WIDE : 0;
      flags |= travelsWide(move.sends()) ? SENDS_WIDE : 0;
      flags |= ends && (precision.divisor() != 1 || precision.factor() != 1) ? FINISHES : 0;
      boolean widens = (flags & (SOURCE_WIDE | TARGET_WIDE | RECEIVES_WIDE | SENDS_WIDE)) != 0;
      return computes || widens ? flags : flags | COPIES;
    }

    private boolean travelsWide(List<Remote> messages) {
      return !messages.isEmpty() && isWide(precision.onWire(messages.getFirst().form()));
    }

    private boolean isWide(BuiltInType type) {
      return type != precision.narrow();
    }

    private long chunkOf(Place place) {
      return Math.max(1, geometry.length(place, 0));
    }

    private long offsetOf(@Nullable Place place) {
      if (place == null) {
        return 0;
      }
      return place.space() == Space.SCRATCH
          ? place.slot() * scratchSlotBytes
          : geometry.offset(place, 0) << precision.inMemory(place.form()).shift();
    }
  }

  private static int spaceOf(@Nullable Place place) {
    return place == null ? NOWHERE : place.space().ordinal();
  }

  private static long pair(int low, long high) {
    return Integer.toUnsignedLong(low) | high << Integer.SIZE;
  }
}
