package io.jccl.cuda.execute;

import static io.jccl.selector.CostModel.DEVICE_ROUNDS;

import io.jccl.JcclException;
import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.Space;
import io.jccl.cuda.execute.Batch.Location;
import io.jccl.cuda.execute.Batch.Message;
import io.jccl.cuda.execute.Batch.Move;
import io.jccl.cuda.execute.Batch.Step;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.collective.plan.ScheduleCache.Choice;
import io.jccl.spi.BuiltInType;
import java.util.ArrayList;
import java.util.List;

/** A call's schedule, in addresses and bytes. Immutable, so two threads can each follow it. */
final class DevicePlan {
  /** What kernels read and write at once. */
  private static final int ALIGNMENT = 16;

  private final Schedule schedule;
  private final Geometry geometry;
  private final Precision precision;
  private final Memory memory;
  private final long input;
  private final long output;
  private final long scratchSlotBytes;
  private final boolean privateCounts;

  /** An executor's scratch memory and message slots, as the GPU addresses them, and their size. */
  record Memory(long scratch, long slots, long bytesEach) {}

  DevicePlan(Call call, CallPlan plan, Memory memory) {
    Choice choice = plan.schedules().choose(call.bytes());
    this.schedule = choice.schedule(call);
    this.geometry = new Geometry(schedule.blocks());
    call.bind(geometry, choice.chunkLimit());
    this.precision = plan.precision();
    this.memory = memory;
    this.input = call.in().address();
    this.output = call.out().address();
    this.scratchSlotBytes = aligned(geometry.longestChunk() << precision.accumulator().shift());
    this.privateCounts = call.kind().counts() == CallKind.Counts.PRIVATE;
    long slots = Math.max(schedule.scratchSlots(), schedule.messageBlocks());
    if (slots * scratchSlotBytes * Math.min(DEVICE_ROUNDS, geometry.rounds()) > memory.bytesEach) {
      throw new JcclException("JCCL_BUFFSIZE is too small for the messages of so many ranks.");
    }
  }

  Precision precision() {
    return precision;
  }

  long batches() {
    return Math.ceilDiv(geometry.rounds(), DEVICE_ROUNDS);
  }

  /**
   * The rounds alternate step by step, so the GPU works on one while the other's message travels.
   */
  Batch batch(long index) {
    var builder = new BatchBuilder();
    long end = Math.min(geometry.rounds(), (index + 1) * DEVICE_ROUNDS);
    for (Operation operation : schedule.operations()) {
      for (long round = index * DEVICE_ROUNDS; round < end; round++) {
        builder.add(operation, round);
      }
    }
    return new Batch(builder.steps, builder.outgoing, builder.incoming);
  }

  private Location locationOf(Place place, long round) {
    BuiltInType type = precision.inMemory(place.form());
    long scratchSlot = round % DEVICE_ROUNDS * schedule.scratchSlots() + place.slot();
    long address =
        switch (place.space()) {
          case INPUT -> input + (geometry.offset(place, round) << type.shift());
          case OUTPUT -> output + (geometry.offset(place, round) << type.shift());
          case SCRATCH -> memory.scratch + scratchSlot * scratchSlotBytes;
        };
    int halvings = place.space() == Space.INPUT ? precision.halvings() : 0;
    return new Location(address, type, place.form(), halvings);
  }

  private static long aligned(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  /**
   * An operand's location for one of an operation's blocks, which has so many elements before it.
   */
  private interface Locator {
    Location at(int block, long before);
  }

  private final class BatchBuilder {
    final List<Step> steps = new ArrayList<>();
    final List<Message> outgoing = new ArrayList<>();
    final List<Message> incoming = new ArrayList<>();
    private long slotsUsed;

    void add(Operation operation, long round) {
      List<Place> places = operation.places();
      long[] counts = places.stream().mapToLong(place -> geometry.length(place, round)).toArray();
      long total = 0;
      for (long count : counts) {
        total += count;
      }
      if (total == 0 && round > 0) {
        return;
      }
      long privateCount = privateCounts ? places.stream().mapToLong(geometry::length).sum() : 0;
      var load = new Load(round, total, privateCount);
      Locator target = locator(operation.target(), load, outgoing);
      List<Locator> sources = new ArrayList<>();
      operation.sources().forEach(source -> sources.add(locator(source, load, incoming)));
      boolean packs = operation.target() instanceof Remote;
      steps.add(new Step(incoming.size(), moves(target, sources, counts), packs));
    }

    private record Load(long round, long elements, long privateCount) {}

    private Locator locator(Operand operand, Load load, List<Message> messages) {
      return switch (operand) {
        case Local(List<Place> places) -> (block, _) -> locationOf(places.get(block), load.round);
        case Remote(int peer, Form form) -> {
          BuiltInType wire = precision.onWire(form);
          int bytes = Math.toIntExact(load.elements << wire.shift());
          var slot = new Location(memory.slots + slotsUsed, wire, form, 0);
          messages.add(new Message(peer, slotsUsed, bytes, load.round == 0, load.privateCount));
          slotsUsed += aligned(bytes);
          yield (_, before) -> slot.after(before);
        }
      };
    }

    /** Blocks that lie side by side in every operand need only one launch. */
    private static List<Move> moves(Locator target, List<Locator> sources, long[] counts) {
      List<Move> moves = new ArrayList<>();
      long before = 0;
      for (int block = 0; block < counts.length; before += counts[block++]) {
        List<Location> locations = new ArrayList<>();
        for (Locator source : sources) {
          locations.add(source.at(block, before));
        }
        var move = new Move(target.at(block, before), locations, counts[block]);
        if (!moves.isEmpty() && moves.getLast().leadsTo(move)) {
          Move last = moves.removeLast();
          moves.add(new Move(last.target(), last.sources(), last.count() + move.count()));
        } else if (move.count() > 0) {
          moves.add(move);
        }
      }
      return moves;
    }
  }
}
