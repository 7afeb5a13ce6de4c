package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Space;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks through this round's chunks of some blocks in this rank's memory. */
final class Cursor implements Source {
  private final Place[] places;
  private final Geometry geometry;
  private final Workspace work;
  private int index;
  private Space space = Space.INPUT;
  private long contiguous;
  private long offset;
  private int shift;

  Cursor(List<Place> places, Geometry geometry, Workspace work) {
    this.places = places.toArray(new Place[0]);
    this.geometry = geometry;
    this.work = work;
  }

  /** Goes to the start, and returns the elements ahead. */
  long rewind() {
    enter(0);
    long elements = contiguous;
    for (int i = index + 1; i < places.length; i++) {
      elements += geometry.length(places[i], work.round()) * work.precision().lanes();
    }
    return elements;
  }

  /** Returns the elements in all rounds. */
  long wholeLength() {
    long elements = 0;
    for (Place place : places) {
      elements += geometry.length(place);
    }
    return elements;
  }

  /** Returns the elements up to the end of the present chunk. */
  long contiguous() {
    return contiguous;
  }

  @Override
  public MemorySegment memory() {
    return work.memory(space);
  }

  @Override
  public long offset() {
    return offset;
  }

  @Override
  public @Nullable RecordType padded() {
    return work.padded(space);
  }

  @Override
  public boolean isCallersInput() {
    return space == Space.INPUT;
  }

  @Override
  public Form form() {
    return places[index].form();
  }

  @Override
  public BuiltInType type() {
    return work.precision().inMemory(form());
  }

  @Override
  public void skip(long elements) {
    offset += elements << shift;
    contiguous -= elements;
    if (contiguous == 0 && index + 1 < places.length) {
      enter(index + 1);
    }
  }

  /** Goes to the first chunk from the given one on that is not empty, or else to the last. */
  private void enter(int first) {
    long round = work.round();
    index = first;
    contiguous = geometry.length(places[first], round);
    while (contiguous == 0 && index + 1 < places.length) {
      contiguous = geometry.length(places[++index], round);
    }
    Place place = places[index];
    int lanes = work.precision().lanes();
    contiguous *= lanes;
    space = place.space();
    shift = type().shift();
    offset =
        place.space() == Space.SCRATCH
            ? place.slot() * work.slotBytes()
            : (geometry.offset(place, round) * lanes) << shift;
  }
}
