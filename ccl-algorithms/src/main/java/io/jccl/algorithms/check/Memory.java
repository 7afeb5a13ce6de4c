package io.jccl.algorithms.check;

import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.InvalidScheduleException;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Space;
import java.util.HashMap;
import java.util.Map;

/** One rank's buffers, holding terms instead of numbers. */
final class Memory {
  private final Blocks blocks;
  private final Map<Cell, Term> cells = new HashMap<>();

  Memory(Blocks blocks) {
    this.blocks = blocks;
    for (int id : blocks.inputs()) {
      cells.put(
          Cell.of(Space.INPUT, blocks.inputIndex(id), blocks.inPlace()),
          Term.input(blocks.rank(), id, blocks.inputForm()));
    }
  }

  Term read(Place place) {
    Term term = read(Cell.of(place, blocks.inPlace()));
    if (term.form() != place.form()) {
      throw new InvalidScheduleException(
          "Rank %s reads block %s as %s, but it is %s."
              .formatted(blocks.rank(), term.block(), place.form(), term.form()));
    }
    return term;
  }

  Term output(int id) {
    return read(new Cell(Space.OUTPUT, blocks.outputIndex(id)));
  }

  void write(Place place, Term term) {
    int id = term.block();
    int index = place.space() == Space.OUTPUT ? blocks.outputIndex(id) : blocks.inputIndex(id);
    if (place.block() != index) {
      throw new InvalidScheduleException(
          "Rank %s puts block %s in the place of block %s."
              .formatted(blocks.rank(), index, place.block()));
    }
    cells.put(Cell.of(place, blocks.inPlace()), term);
  }

  private Term read(Cell cell) {
    Term term = cells.get(cell);
    if (term == null) {
      throw new InvalidScheduleException(
          "Rank %s needs %s, which nothing wrote.".formatted(blocks.rank(), cell));
    }
    return term;
  }
}
