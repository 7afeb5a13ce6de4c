package io.jccl.djl;

import ai.djl.training.dataset.Batch;
import ai.djl.translate.Batchifier;
import io.jccl.djl.Position.Pass;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** One rank's pass over a dataset. Its end waits for the other ranks'. */
final class Batches implements Iterator<Batch> {
  private final TrainingLoop trainingLoop;
  private final Iterator<Batch> source;
  private final @Nullable SampleOrder order;
  private Pass place;
  private int handedOut;
  private int uncounted;
  private boolean trains;
  private boolean hasEnded;

  /** Takes no order, and no place, for a rank's own data. */
  Batches(
      TrainingLoop trainingLoop, Iterator<Batch> source, @Nullable SampleOrder order, Pass start) {
    this.trainingLoop = trainingLoop;
    this.source = source;
    this.order = order;
    this.place = start;
    this.trains = start.done() > 0;
  }

  @Override
  public boolean hasNext() {
    if (!hasEnded && !source.hasNext()) {
      hasEnded = true;
      if (order != null) {
        place = new Pass(place.firstStep(), place.size(), order.samples());
      }
      trainingLoop.end(this);
    }
    return !hasEnded;
  }

  @Override
  public Batch next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Batch batch = source.next();
    uncounted = batch.getSize();
    trainingLoop.enter(this);
    if (order == null) {
      return batch;
    }
    place = new Pass(place.firstStep(), place.size(), order.shares().get(handedOut++).done());
    // The progress is now that of all ranks. With one device, nothing asks the batchifiers.
    return new Batch(
        batch.getManager(),
        batch.getData(),
        batch.getLabels(),
        batch.getSize(),
        Batchifier.STACK,
        Batchifier.STACK,
        place.done(),
        order.samples(),
        batch.getIndices());
  }

  /** Returns the size of the present batch, the first time that it is asked for. */
  int takeSamples() {
    int samples = uncounted;
    uncounted = 0;
    return samples;
  }

  /** Notes that a step has been made, and returns where. */
  Pass step() {
    trains = true;
    return place;
  }

  boolean trains() {
    return trains;
  }

  /** Returns whether a later run could go on from the middle. */
  boolean isResumable() {
    return order != null;
  }
}
